//! A repository's facts, and its git remote.

use anyhow::Result;
use serde::Deserialize;

use super::{GitHub, RepoName};
use crate::failure::Kind;
use crate::workspace::Remote;

#[derive(Deserialize)]
pub struct Repository {
    /// The name it has now, if it was moved.
    pub full_name: RepoName,
    pub default_branch: String,
}

impl GitHub {
    /// Also proves the token, without `/user`, which Actions' and Apps' tokens may not call.
    pub fn repository(&self, name: &RepoName) -> Result<Repository> {
        self.get(&format!("/repos/{name}"))?.parse(&format!("read the repository {name}"))
    }

    /// Proves the token by a call that every kind of token may make.
    pub fn check(&self) -> Result<String> {
        if self.access.token.is_none() {
            return Err(Kind::Usage.error("there is no token", "Set GITHUB_TOKEN, or run `gh auth login`."));
        }
        let response = self.get("/rate_limit")?;
        // Enterprise Server answers so when it has no limits.
        if response.status != http::StatusCode::NOT_FOUND {
            response.parse::<serde_json::Value>("use the token")?;
        }
        Ok(format!("{} accepts the token", self.access.api_url))
    }

    pub fn remote(&self, name: &RepoName) -> Remote {
        let url = format!("{}/{name}.git", self.access.server_url);
        Remote { url, token: self.access.token.clone(), network: self.network.clone() }
    }
}
