//! The fake GitHub's credentials: a fixed token, and an App that issues tokens which expire.
//!
//! OpenSSL checks the signatures that the product makes, so that its cryptography is not compared
//! with itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::responses::{error, ok};
use crate::support::http_server::{Request, Response};
use crate::support::machine::stdout_of;

/// The access token that the fake GitHub accepts. An App's tokens start with it too, so a search
/// for this text finds a leak of any of them.
pub const TOKEN: &str = "ghs_1_canary.GitHub-token";

const APP_ID: u64 = 7;
const INSTALLATION_ID: u64 = 100;
const MAX_JWT_LIFETIME_SECONDS: i64 = 600;
const APP_ROUTES: [&str; 3] = [
    "GET /api/v3/app",
    "GET /installation",
    "POST /api/v3/app/installations/100/access_tokens",
];

/// A GitHub App with the id 7, which is installed on `octo/calc`.
pub struct App {
    key_path: PathBuf,
    /// This counts the tokens issued so far. Only the newest is valid, so a test can raise the
    /// count to revoke the token that the product holds.
    pub tokens_issued: u32,
    /// Each new token is said to expire after this long.
    pub token_lifetime: SignedDuration,
}

impl App {
    /// Creates an App, and writes its new private key to `key_path`.
    pub fn new(key_path: &Path) -> Self {
        let mut openssl = Command::new("openssl");
        openssl
            .args(["genrsa", "-traditional", "-out"])
            .arg(key_path)
            .arg("2048");
        stdout_of(&mut openssl);

        // The App keeps a copy, so that a test can change the file that the product reads.
        let copy_path = key_path.with_extension("copy");
        fs::copy(key_path, &copy_path).unwrap();
        Self {
            key_path: copy_path,
            tokens_issued: 0,
            token_lifetime: SignedDuration::from_hours(1),
        }
    }

    /// Returns the newest installation token.
    pub fn token(&self) -> String {
        format!("{TOKEN}.{}", self.tokens_issued)
    }

    /// Answers a request, or returns `None` if the route is not one of the App's.
    pub fn handle(&mut self, route: &str, request: &Request) -> Option<Response> {
        if !APP_ROUTES.contains(&route) {
            return None;
        }
        if self.verify_jwt(request.header("authorization")).is_none() {
            return Some(error(401, "A JSON web token could not be decoded"));
        }
        if request.method == "GET" {
            return Some(ok(&json!({"id": INSTALLATION_ID})));
        }

        self.tokens_issued += 1;
        let body =
            json!({"token": self.token(), "expires_at": Timestamp::now() + self.token_lifetime});
        Some(Response::json(201, &body))
    }

    /// Returns `None` unless the header holds a current JSON web token that this App has signed.
    fn verify_jwt(&self, authorization: &str) -> Option<()> {
        let jwt = authorization.strip_prefix("Bearer ")?;
        let (signed_part, signature) = jwt.rsplit_once('.')?;
        let (_header, claims) = signed_part.split_once('.')?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        let claims = BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?;
        let claims: Value = serde_json::from_slice(&claims).ok()?;

        let now = Timestamp::now().as_second();
        let issued_at = claims["iat"].as_i64()?;
        let expires_at = claims["exp"].as_i64()?;
        let is_current =
            issued_at < now && (now..=now + MAX_JWT_LIFETIME_SECONDS).contains(&expires_at);
        let is_from_this_app = claims["iss"] == APP_ID;
        (is_current && is_from_this_app && self.has_signed(signed_part, &signature)).then_some(())
    }

    fn has_signed(&self, data: &str, signature: &[u8]) -> bool {
        let data_path = self.key_path.with_extension("data");
        let signature_path = self.key_path.with_extension("signature");
        fs::write(&data_path, data).unwrap();
        fs::write(&signature_path, signature).unwrap();

        let verification = Command::new("openssl")
            .args(["dgst", "-sha256", "-prverify"])
            .arg(&self.key_path)
            .arg("-signature")
            .arg(signature_path)
            .arg(data_path)
            .output()
            .unwrap();
        verification.status.success()
    }
}
