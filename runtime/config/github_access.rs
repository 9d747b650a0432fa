//! Finds GitHub's address, and the token or the App to use there.

use std::path::Path;

use anyhow::Result;

use super::variables::Variables;
use crate::failure::FailureKind;
use crate::github::{App, GitHubAccess};
use crate::input;
use crate::secret::Redactor;

pub const PUBLIC_GITHUB_URL: &str = "https://github.com";
const PUBLIC_API_URL: &str = "https://api.github.com";
const ENTERPRISE_API_PATH: &str = "/api/v3";

/// Reads the variables for GitHub. A relative path to an App's key starts at `folder`.
pub fn github_access(
    variables: &Variables,
    folder: &Path,
    redactor: &Redactor,
) -> Result<GitHubAccess> {
    let given_api_url = variables.url("GITHUB_API_URL")?;
    let given_server_url = variables.url("GITHUB_SERVER_URL")?;
    // A missing URL follows from the other, so that a token for one server never goes to github.com.
    let server_url = given_server_url
        .or(given_api_url.as_deref().map(server_url_for))
        .unwrap_or(PUBLIC_GITHUB_URL.into());
    let api_url = given_api_url.unwrap_or_else(|| api_url_for(&server_url));

    let mut access = GitHubAccess {
        api_url,
        server_url,
        token: None,
        app: None,
    };
    match variables.github_app_id() {
        Some(id) => access.app = Some(read_app(id, variables, folder, redactor)?),
        None => access.token = variables.github_token()?,
    }
    Ok(access)
}

fn server_url_for(api_url: &str) -> String {
    match api_url.strip_suffix(ENTERPRISE_API_PATH) {
        Some(server_url) => server_url.to_owned(),
        None => api_url.replacen("://api.", "://", 1),
    }
}

fn api_url_for(server_url: &str) -> String {
    if server_url == PUBLIC_GITHUB_URL {
        PUBLIC_API_URL.to_owned()
    } else if server_url.ends_with(".ghe.com") {
        // GitHub hosts these sites itself, and gives their API a host of its own.
        server_url.replacen("://", "://api.", 1)
    } else {
        format!("{server_url}{ENTERPRISE_API_PATH}")
    }
}

fn read_app(id: &str, variables: &Variables, folder: &Path, redactor: &Redactor) -> Result<App> {
    const HINT: &str = "Set GITHUB_PRIVATE_KEY_PATH to the .pem file from the App's settings.";

    let Some(key_path) = variables.get("GITHUB_PRIVATE_KEY_PATH") else {
        return Err(
            FailureKind::Usage.error("GITHUB_APP_ID is set, but the App's key is not", HINT)
        );
    };
    let key_path = folder.join(key_path);
    let installation_id = variables.number("GITHUB_INSTALLATION_ID", 1)?;

    let unusable_key = |problem: String| {
        let message = format!("cannot use {}: {problem}", key_path.display());
        FailureKind::Usage.error(message, HINT)
    };
    let key = input::read_text(&key_path).map_err(unusable_key)?;
    App::new(id, &key, installation_id.map(u64::from), redactor).map_err(unusable_key)
}
