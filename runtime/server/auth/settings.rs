//! Refuses settings that would leave the server open to strangers, or closed to everyone.

use std::net::SocketAddr;

use anyhow::{Result, bail};

use crate::config::ServerSettings;
use crate::failure::FailureKind;

const MIN_TOKEN_LENGTH: usize = 16;

pub const SET_UP_LOGIN_HINT: &str =
    "Set PATCHPROOF_API_TOKEN, or set up login by GitHub or Google as docs/server.md describes.";

/// Whether any way to log in is set up. If one is, every user must log in.
pub fn has_login(settings: &ServerSettings) -> bool {
    settings.credentials.api_token.is_some() || has_oauth(settings)
}

fn has_oauth(settings: &ServerSettings) -> bool {
    settings.credentials.github.is_some() || settings.credentials.google.is_some()
}

/// Checks that the ways to log in suit a server that listens on `address`.
pub fn check_settings(settings: &ServerSettings, address: SocketAddr) -> Result<()> {
    let credentials = &settings.credentials;
    let is_exposed = !address.ip().is_loopback() || settings.public_url.is_some();

    if is_exposed && !has_login(settings) {
        bail!(FailureKind::Usage.error(
            "anyone who can reach this server could use it",
            SET_UP_LOGIN_HINT,
        ));
    }
    if credentials.webhook_secret.is_some() && !has_login(settings) {
        tracing::warn!(
            "There is no login, so let a tunnel or a proxy pass on /webhook alone. \
             {SET_UP_LOGIN_HINT}"
        );
    }
    if has_oauth(settings) && settings.allowed_users.is_empty() {
        bail!(FailureKind::Usage.error(
            "nobody is allowed to log in",
            "Name them with --allow, or `allow` under [server].",
        ));
    }
    if is_exposed
        && let Some(token) = &credentials.api_token
        && token.expose().len() < MIN_TOKEN_LENGTH
    {
        bail!(FailureKind::Usage.error(
            "PATCHPROOF_API_TOKEN could be guessed",
            "Use at least 16 characters, as from `openssl rand -hex 32`.",
        ));
    }
    Ok(())
}
