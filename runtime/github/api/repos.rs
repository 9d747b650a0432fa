//! Reading a repository and the permissions on it, and forking it.

use anyhow::Result;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::client::GitHub;
use crate::github::repo_name::RepoName;
use crate::github::repository::Repository;
use crate::workspace::Remote;

/// What GitHub says of a user's access to a repository.
pub(super) enum Access {
    Write,
    /// The user may at most read and triage.
    Read,
    NotListed,
    /// GitHub answers only a token that can push.
    Hidden,
}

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
        Ok(match self.access_of(repo, login)? {
            Access::Write => true,
            Access::Read | Access::NotListed => false,
            // Only the owner's access is certain then.
            Access::Hidden => repo.owner().eq_ignore_ascii_case(login),
        })
    }

    pub(super) fn access_of(&self, repo: &RepoName, login: &str) -> Result<Access> {
        if !is_valid_login(login) {
            return Ok(Access::NotListed);
        }
        let response = self.get(&format!("/repos/{repo}/collaborators/{login}/permission"))?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(Access::NotListed);
        }
        if response.status == StatusCode::FORBIDDEN && !response.is_rate_limited() {
            return Ok(Access::Hidden);
        }

        let answer: Value = response.parse(&format!("check {login}'s access"))?;
        Ok(match answer["permission"].as_str() {
            Some("admin" | "write") => Access::Write,
            Some("read" | "none") => Access::Read,
            _ => Access::NotListed,
        })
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
