//! A repository's facts, and its git remote.

use anyhow::Result;
use serde::Deserialize;

use super::{GitHub, RepoName};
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

    pub fn remote(&self, name: &RepoName) -> Remote {
        let url = format!("{}/{name}.git", self.access.server_url);
        Remote { url, token: self.access.token.clone(), network: self.network.clone() }
    }
}
