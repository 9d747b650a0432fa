//! The settings of `serve`: `[server]` in config.toml, and its credentials.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::variables::Variables;
use crate::failure::FailureKind;
use crate::secret::Secret;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub workers: NonZeroU32,
    pub max_queued: NonZeroU32,
    /// In USD.
    pub daily_spend: f64,
    pub label: String,
    /// Whether every run waits for a yes before it publishes.
    pub approval: bool,
    /// Patterns such as `owner/*`. With none, any repository.
    pub repositories: Vec<String>,
    pub roots: Vec<PathBuf>,
    /// GitHub logins, Google addresses, and `@domain`.
    pub allow: Vec<String>,
    pub public_url: Option<String>,
    pub google_issuer: String,
    #[serde(skip)]
    pub credentials: ServerCredentials,
}

#[derive(Clone, Default)]
pub struct ServerCredentials {
    pub api_token: Option<Secret>,
    pub webhook_secret: Option<Secret>,
    pub github: Option<OAuthClient>,
    pub google: Option<OAuthClient>,
}

#[derive(Clone)]
pub struct OAuthClient {
    pub id: String,
    pub secret: Secret,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            workers: NonZeroU32::MIN.saturating_add(1),
            max_queued: NonZeroU32::MIN.saturating_add(999),
            daily_spend: 50.0,
            label: "generate-pr".into(),
            approval: false,
            repositories: Vec::new(),
            roots: Vec::new(),
            allow: Vec::new(),
            public_url: None,
            google_issuer: "https://accounts.google.com".into(),
            credentials: ServerCredentials::default(),
        }
    }
}

impl ServerSettings {
    pub(super) fn with(self, variables: &Variables) -> Result<Self> {
        let client = |id: &str, secret: &str| match (variables.get(id), variables.get(secret)) {
            (Some(id), Some(secret)) => Ok(Some(OAuthClient {
                id: id.to_owned(),
                secret: Secret::new(secret),
            })),
            (None, None) => Ok(None),
            _ => Err(FailureKind::Usage.error(
                format!("only one of {id} and {secret} is set"),
                "Set both, or neither.",
            )),
        };
        let credentials = ServerCredentials {
            api_token: variables.secret("PATCHPROOF_API_TOKEN")?,
            webhook_secret: variables.get("GITHUB_WEBHOOK_SECRET").map(Secret::new),
            github: client("GITHUB_CLIENT", "GITHUB_SECRET")?,
            google: client("GOOGLE_OAUTH_CLIENT_ID", "GOOGLE_OAUTH_CLIENT_SECRET")?,
        };
        Ok(Self {
            credentials,
            ..self
        })
    }
}
