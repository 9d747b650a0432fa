//! The settings of `serve`: `[server]` in config.toml, and its credentials.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::variables::Variables;
use crate::failure::FailureKind;
use crate::secret::Secret;

const DEFAULT_WORKERS: NonZeroU32 = NonZeroU32::new(2).unwrap();
const DEFAULT_MAX_QUEUED: NonZeroU32 = NonZeroU32::new(1000).unwrap();
const DEFAULT_DAILY_SPEND_USD: f64 = 50.0;

/// The settings of the server. `cli` applies the flags of `serve` on top of them.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// This many runs may be under way at once.
    pub workers: NonZeroU32,
    /// This many runs may wait for a worker.
    pub max_queued: NonZeroU32,
    /// All runs together may spend this many USD in a day, counted from midnight UTC.
    pub daily_spend: f64,
    /// Putting this label on an issue starts a run.
    pub label: String,
    /// Whether every run waits for approval before it publishes.
    pub approval: bool,
    /// Only repositories that match one of these patterns, such as `owner/*`, are served. If there
    /// are no patterns, all are.
    pub repositories: Vec<String>,
    /// A request's `path` must lie under one of these folders.
    pub roots: Vec<PathBuf>,
    /// These may log in. Each is a GitHub login, a Google address or `@domain`.
    #[serde(rename = "allow")]
    pub allowed_users: Vec<String>,
    /// Others reach the server at this address. Links and logins use it.
    pub public_url: Option<String>,
    /// Changing this puts another OpenID provider in Google's place.
    pub google_issuer: String,
    #[serde(skip)]
    pub credentials: ServerCredentials,
}

/// The server's credentials, which come from variables and never from config.toml.
#[derive(Clone, Default)]
pub struct ServerCredentials {
    pub api_token: Option<Secret>,
    pub webhook_secret: Option<Secret>,
    pub github: Option<OAuthClient>,
    pub google: Option<OAuthClient>,
}

/// The server's registration with a service that logs users in.
#[derive(Clone)]
pub struct OAuthClient {
    pub id: String,
    pub secret: Secret,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            workers: DEFAULT_WORKERS,
            max_queued: DEFAULT_MAX_QUEUED,
            daily_spend: DEFAULT_DAILY_SPEND_USD,
            label: "generate-pr".into(),
            approval: false,
            repositories: Vec::new(),
            roots: Vec::new(),
            allowed_users: Vec::new(),
            public_url: None,
            google_issuer: "https://accounts.google.com".into(),
            credentials: ServerCredentials::default(),
        }
    }
}

impl ServerSettings {
    pub(super) fn with_credentials(self, variables: &Variables) -> Result<Self> {
        let credentials = ServerCredentials {
            api_token: variables.secret("PATCHPROOF_API_TOKEN")?,
            webhook_secret: variables.get("GITHUB_WEBHOOK_SECRET").map(Secret::new),
            github: oauth_client(variables, "GITHUB_CLIENT", "GITHUB_SECRET")?,
            google: oauth_client(
                variables,
                "GOOGLE_OAUTH_CLIENT_ID",
                "GOOGLE_OAUTH_CLIENT_SECRET",
            )?,
        };
        Ok(Self {
            credentials,
            ..self
        })
    }
}

fn oauth_client(
    variables: &Variables,
    id_variable: &str,
    secret_variable: &str,
) -> Result<Option<OAuthClient>> {
    match (variables.get(id_variable), variables.get(secret_variable)) {
        (Some(id), Some(secret)) => Ok(Some(OAuthClient {
            id: id.to_owned(),
            secret: Secret::new(secret),
        })),
        (None, None) => Ok(None),
        _ => Err(FailureKind::Usage.error(
            format!("only one of {id_variable} and {secret_variable} is set"),
            "Set both, or neither.",
        )),
    }
}
