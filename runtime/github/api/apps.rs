//! The requests that a GitHub App makes with its JWT, mainly to get a token for an installation.

use anyhow::{Context, Result};
use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::response::Response;
use super::transport::Transport;
use crate::failure::FailureKind;
use crate::github::app::{App, InstallationToken};
use crate::secret::Secret;

/// GitHub's answer when it has issued a token.
#[derive(Deserialize)]
struct Issued {
    token: String,
    expires_at: Timestamp,
}

/// Checks that GitHub accepts the App's id and private key.
pub fn check_key(transport: &Transport, app: &App) -> Result<()> {
    send_with_jwt(transport, app, &Method::GET, "/app")?.ensure_success("use the App's key")
}

/// Asks GitHub for a new token for the App's installation.
pub fn request_token(transport: &Transport, app: &App) -> Result<InstallationToken> {
    let installation_id = match app.installation_id {
        Some(id) => id,
        None => find_installation_id(transport, app)?,
    };
    let path = format!("/app/installations/{installation_id}/access_tokens");
    let response = send_with_jwt(transport, app, &Method::POST, &path)?;
    let Issued { token, expires_at } = response.parse("get a token for the App")?;
    Ok(InstallationToken {
        secret: Secret::new(&token),
        expires_at,
    })
}

fn find_installation_id(transport: &Transport, app: &App) -> Result<u64> {
    let repo = app
        .repo
        .as_ref()
        .context("the App has no repository to work on")?;
    let path = format!("/repos/{repo}/installation");
    let response = send_with_jwt(transport, app, &Method::GET, &path)?;
    if response.status == StatusCode::NOT_FOUND {
        return Err(FailureKind::External.error(
            format!("the App {} is not installed on {repo}", app.id),
            "Check the name, and install the App there.",
        ));
    }

    let installation: Value = response.parse("find the App's installation")?;
    installation["id"]
        .as_u64()
        .context("the installation has no id")
}

fn send_with_jwt(
    transport: &Transport,
    app: &App,
    method: &Method,
    path: &str,
) -> Result<Response> {
    let body = (method == Method::POST).then(|| json!({}));
    transport.retry_idempotent(|| {
        let jwt = app.sign_jwt()?;
        transport.send(Some(&jwt), method, path, body.as_ref())
    })
}
