//! Reading a repository and the permissions on it, and forking it.

use anyhow::Result;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::client::GitHub;
use crate::github::repo_name::RepoName;
use crate::github::repository::Repository;
use crate::workspace::Remote;

impl GitHub {
    /// Reads a repository. That also proves the token without a call to `/user`, which the tokens
    /// of workflows and Apps may not make.
    pub fn get_repository(&self, repo: &RepoName) -> Result<Repository> {
        self.get(&format!("/repos/{repo}"))?
            .parse(&format!("read the repository {repo}"))
    }

    /// Returns the git remote of `repo`, with the current token. An App's token expires, so call
    /// this again after a long wait.
    pub fn remote(&self, repo: &RepoName) -> Result<Remote> {
        Ok(Remote {
            url: format!("{}/{repo}.git", self.access.server_url),
            token: self.token()?,
            network: self.transport.network.clone(),
        })
    }

    /// Returns whether the user `login` is known to have write access to `repo`.
    pub fn has_write_access(&self, repo: &RepoName, login: &str) -> Result<bool> {
        if !is_valid_login(login) {
            return Ok(false);
        }
        let response = self.get(&format!("/repos/{repo}/collaborators/{login}/permission"))?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(false);
        }
        // GitHub answers this only if we can push. Otherwise we can be sure only of the owner.
        if response.status == StatusCode::FORBIDDEN && !response.is_rate_limited() {
            return Ok(repo.owner().eq_ignore_ascii_case(login));
        }

        let answer: Value = response.parse(&format!("check {login}'s access"))?;
        let permission = answer["permission"].as_str();
        Ok(matches!(permission, Some("admin" | "write")))
    }

    /// Forks `repo`, unless we have a fork already, and returns the fork's name. GitHub copies the
    /// git data in the background, so a new fork may still be empty.
    pub fn fork(&self, repo: &RepoName) -> Result<RepoName> {
        let path = format!("/repos/{repo}/forks");
        let mut response = self
            .transport
            .retry_idempotent(|| self.send(&Method::POST, &path, Some(&json!({}))))?;

        // If the fork exists, github.com answers with it, but some other servers refuse.
        if response.status == StatusCode::UNPROCESSABLE_ENTITY
            && let Some(login) = self.login()?
        {
            let our_repository = self.get(&format!("/repos/{login}/{}", repo.name()))?;
            if our_repository.body["fork"] == true {
                response = our_repository;
            }
        }

        let fork: Repository = response.parse(&format!("fork {repo}"))?;
        Ok(fork.full_name)
    }
}

/// Returns whether `login` can be a person's, and is therefore safe to put into a URL.
fn is_valid_login(login: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    !login.is_empty() && login.chars().all(is_allowed)
}
