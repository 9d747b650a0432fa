//! The credentials of a GitHub App.
//!
//! The App's private key signs a JWT. GitHub exchanges that for a token for one installation of the
//! App, which lasts an hour. The requests for that are in `api/apps.rs`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{Signer, SigningKey};
use serde_json::json;

use super::repo_name::RepoName;
use crate::secret::{Redactor, Secret};

/// A token with less time left is renewed, so that it outlasts a slow push.
const MIN_TOKEN_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// GitHub refuses a JWT that expires further in the future.
const MAX_JWT_LIFETIME_SECONDS: i64 = 600;
/// A JWT's times allow for a clock that is off by this much in either direction.
const MAX_CLOCK_SKEW_SECONDS: i64 = 60;
/// This is the length of a full line of key material in a PEM file.
const PEM_LINE_BYTES: usize = 64;

/// A GitHub App as which Patchproof acts. Clones share the cached token.
#[derive(Clone)]
pub struct App {
    /// This is either the App's numeric id or its client id.
    pub(super) id: String,
    /// If the user has not set this, the installation on `repo` is looked up.
    pub(super) installation_id: Option<u64>,
    pub(super) repo: Option<RepoName>,
    private_key: Arc<dyn SigningKey>,
    redactor: Redactor,
    cached_token: Arc<Mutex<Option<InstallationToken>>>,
}

/// A token that acts as one installation of an App.
pub struct InstallationToken {
    pub secret: Secret,
    pub expires_at: Timestamp,
}

impl App {
    /// Loads an App's private key from `pem`. The error says what is wrong with it.
    ///
    /// The key, and every JWT and token that comes from it, is added to `redactor`.
    pub fn new(
        id: &str,
        pem: &str,
        installation_id: Option<u64>,
        redactor: &Redactor,
    ) -> Result<Self, String> {
        let private_key = parse_rsa_key(pem).ok_or("it holds no RSA private key in PEM form")?;
        for line in pem.lines().filter(|line| line.len() >= PEM_LINE_BYTES) {
            redactor.add(&Secret::new(line));
        }
        Ok(Self {
            id: id.to_owned(),
            installation_id,
            repo: None,
            private_key,
            redactor: redactor.clone(),
            cached_token: Arc::default(),
        })
    }

    /// Chooses the repository to get tokens for. This stops sharing a token with earlier clones,
    /// which may belong to another installation.
    pub(super) fn set_repo(&mut self, repo: &RepoName) {
        self.repo = Some(repo.clone());
        self.cached_token = Arc::default();
    }

    /// Signs a new JWT, which identifies the App itself for a few minutes.
    pub(super) fn sign_jwt(&self) -> Result<Secret> {
        let now = Timestamp::now().as_second();
        let issuer = match self.id.parse::<u64>() {
            Ok(numeric_id) => json!(numeric_id),
            Err(_) => json!(self.id),
        };
        let header = json!({"alg": "RS256", "typ": "JWT"});
        let claims = json!({
            "iss": issuer,
            "iat": now - MAX_CLOCK_SKEW_SECONDS,
            "exp": now + MAX_JWT_LIFETIME_SECONDS - MAX_CLOCK_SKEW_SECONDS,
        });
        let message = format!(
            "{}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(header.to_string()),
            BASE64_URL_SAFE_NO_PAD.encode(claims.to_string())
        );

        let signer = rs256_signer(&*self.private_key).context("the key cannot sign")?;
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signer.sign(message.as_bytes())?);
        let jwt = Secret::new(&format!("{message}.{signature}"));
        self.redactor.add(&jwt);
        Ok(jwt)
    }

    /// Returns the cached token, or calls `request_token` if there is none or it expires soon.
    pub(super) fn cached_token_or_else(
        &self,
        request_token: impl FnOnce() -> Result<InstallationToken>,
    ) -> Result<Secret> {
        // The lock is held during the request, so that several threads do not each make one.
        let mut cached_token = self.lock_cached_token();
        if let Some(token) = &*cached_token
            && token.expires_at.duration_since(Timestamp::now()) >= MIN_TOKEN_LIFETIME
        {
            return Ok(token.secret.clone());
        }

        let token = request_token()?;
        let secret = token.secret.clone();
        self.redactor.add(&secret);
        *cached_token = Some(token);
        Ok(secret)
    }

    /// Drops the cached token, so that the next request gets a new one.
    pub(super) fn forget_token(&self) {
        *self.lock_cached_token() = None;
    }

    fn lock_cached_token(&self) -> MutexGuard<'_, Option<InstallationToken>> {
        self.cached_token
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse_rsa_key(pem: &str) -> Option<Arc<dyn SigningKey>> {
    let der = PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()?;
    let key = rustls::crypto::ring::sign::any_supported_type(&der).ok()?;
    let is_rsa = rs256_signer(&*key).is_some();
    is_rsa.then_some(key)
}

fn rs256_signer(key: &dyn SigningKey) -> Option<Box<dyn Signer>> {
    key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256])
}
