//! Acting as a GitHub App: its key signs a JWT, which buys a token that lasts an hour.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{Signer, SigningKey};
use serde::Deserialize;
use serde_json::{Value, json};

use super::response::Response;
use super::{GitHub, RepoName};
use crate::failure::Kind;
use crate::secret::{Redactor, Secret};

/// A token with less time left is renewed, so that it outlasts a slow push.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone)]
pub struct App {
    id: String,
    key: Arc<dyn SigningKey>,
    installation: Option<u64>,
    redactor: Redactor,
    /// Where to look for the installation.
    repo: Option<RepoName>,
    token: Arc<Mutex<Option<(Secret, Timestamp)>>>,
}

impl App {
    pub fn new(
        id: &str,
        pem: &str,
        installation: Option<u64>,
        redactor: &Redactor,
    ) -> Result<Self, String> {
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok();
        let key = key.and_then(|key| rustls::crypto::ring::sign::any_supported_type(&key).ok());
        let key = key
            .filter(|key| signer(&**key).is_some())
            .ok_or("it holds no RSA private key in PEM form")?;
        pem.lines()
            .filter(|line| line.len() >= 64)
            .for_each(|line| redactor.add(&Secret::new(line)));
        Ok(Self {
            id: id.to_owned(),
            key,
            installation,
            redactor: redactor.clone(),
            repo: None,
            token: Arc::default(),
        })
    }

    fn jwt(&self) -> Result<Secret> {
        // A minute's room on both sides for a clock that is off. Ten minutes ahead is the most allowed.
        let now = Timestamp::now().as_second();
        let issuer = self
            .id
            .parse::<u64>()
            .map_or_else(|_| json!(self.id), Value::from);
        let parts = [
            json!({"alg": "RS256", "typ": "JWT"}),
            json!({"iss": issuer, "iat": now - 60, "exp": now + 540}),
        ];
        let claims = parts
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let signature = signer(&*self.key)
            .context("the key cannot sign")?
            .sign(claims.as_bytes())?;
        let jwt = Secret::new(&format!(
            "{claims}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(signature)
        ));
        self.redactor.add(&jwt);
        Ok(jwt)
    }

    fn held(&self) -> MutexGuard<'_, Option<(Secret, Timestamp)>> {
        self.token.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn forget_token(&self) {
        *self.held() = None;
    }
}

fn signer(key: &dyn SigningKey) -> Option<Box<dyn Signer>> {
    key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256])
}

impl GitHub {
    /// An App gets its tokens from the installation that has `repo`.
    pub fn working_on(mut self, repo: &RepoName) -> Self {
        if let Some(app) = &mut self.access.app {
            (app.repo, app.token) = (Some(repo.clone()), Arc::default());
        }
        self
    }

    pub(super) fn token(&self) -> Result<Option<Secret>> {
        #[derive(Deserialize)]
        struct Issued {
            token: String,
            expires_at: Timestamp,
        }
        let Some(app) = &self.access.app else {
            return Ok(self.access.token.clone());
        };
        let mut held = app.held();
        if held
            .as_ref()
            .is_none_or(|(_, expiry)| expiry.duration_since(Timestamp::now()) < MARGIN)
        {
            let path = format!(
                "/app/installations/{}/access_tokens",
                self.installation(app)?
            );
            let issued: Issued = self
                .as_app(app, &Method::POST, &path)?
                .parse("get a token for the App")?;
            let token = Secret::new(&issued.token);
            app.redactor.add(&token);
            *held = Some((token, issued.expires_at));
        }
        Ok(held.as_ref().map(|(token, _)| token.clone()))
    }

    pub(super) fn as_app(&self, app: &App, method: &Method, path: &str) -> Result<Response> {
        let body = (method == Method::POST).then(|| json!({}));
        self.persistently(|| self.send_as(Some(&app.jwt()?), method, path, body.as_ref()))
    }

    fn installation(&self, app: &App) -> Result<u64> {
        if let Some(id) = app.installation {
            return Ok(id);
        }
        let repo = app
            .repo
            .as_ref()
            .context("the App has no repository to work on")?;
        let response = self.as_app(app, &Method::GET, &format!("/repos/{repo}/installation"))?;
        if response.status == StatusCode::NOT_FOUND {
            let hint = "Check the name, and install the App there.";
            return Err(Kind::Outside.error(
                format!("the App {} is not installed on {repo}", app.id),
                hint,
            ));
        }
        response.parse::<Value>("find the App's installation")?["id"]
            .as_u64()
            .context("the installation has no id")
    }
}
