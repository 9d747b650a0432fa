//! Writes and reads signed cookies.
//!
//! A cookie has the form `NAME=TEXT.EXPIRY.SIGNATURE`. The text and the signature are in base64,
//! and the expiry is in seconds since 1970. The signature covers everything before the last dot.

use anyhow::Result;
use axum::http::HeaderMap;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use sha2::Sha256;

use super::crypto::{hmac_sha256, random_secret};
use crate::config::ServerSettings;
use crate::server::request::header_text;
use crate::store::ledger::Ledger;

/// Returns the key that signs cookies.
///
/// Its first part is stored in the ledger, so that logins survive a restart. Its second part is the
/// API token, so that a new token ends every login.
pub fn cookie_key(settings: &ServerSettings, ledger: &Ledger) -> Result<String> {
    let mut key = ledger.get_or_insert_key("cookies", &random_secret()?)?;
    if let Some(token) = &settings.credentials.api_token {
        key.push_str(token.expose());
    }
    Ok(key)
}

/// Makes cookies that nobody can forge or prolong without the key.
pub struct CookieSigner {
    key: String,
    is_https_only: bool,
}

impl CookieSigner {
    pub fn new(key: String, is_https_only: bool) -> Self {
        Self { key, is_https_only }
    }

    /// Returns a value for `Set-Cookie` that stores `text` for `lifetime_seconds`.
    pub fn write(&self, name: &str, text: &str, lifetime_seconds: i64) -> String {
        let encoded_text = BASE64_URL_SAFE_NO_PAD.encode(text);
        let expiry = Timestamp::now().as_second() + lifetime_seconds;
        let signed_part = format!("{name}={encoded_text}.{expiry}");
        let signature = self.hmac(&signed_part).finalize().into_bytes();
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signature);

        let secure = if self.is_https_only { "; Secure" } else { "" };
        let attributes = format!("Max-Age={lifetime_seconds}; Path=/; HttpOnly; SameSite=Lax");
        format!("{signed_part}.{signature}; {attributes}{secure}")
    }

    /// Returns the text of the cookie `name`, unless it is missing, forged or expired.
    pub fn read(&self, headers: &HeaderMap, name: &str) -> Option<String> {
        let cookie = header_text(headers, "cookie")?
            .split(';')
            .map(str::trim)
            .find(|cookie| cookie.split('=').next() == Some(name))?;

        let (signed_part, signature) = cookie.rsplit_once('.')?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        self.hmac(signed_part).verify_slice(&signature).ok()?;

        let (_name, value) = signed_part.split_once('=')?;
        let (encoded_text, expiry) = value.split_once('.')?;
        let expiry: i64 = expiry.parse().ok()?;
        if expiry <= Timestamp::now().as_second() {
            return None;
        }
        let text = BASE64_URL_SAFE_NO_PAD.decode(encoded_text).ok()?;
        String::from_utf8(text).ok()
    }

    /// Returns the HMAC of `text` under the signing key.
    pub(super) fn hmac(&self, text: &str) -> Hmac<Sha256> {
        hmac_sha256(&self.key, text.as_bytes())
    }
}
