//! A repository's facts, its git remote, and forking it.

use anyhow::Result;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GitHub, RepoName};
use crate::failure::Kind;
use crate::workspace::Remote;

#[derive(Clone, Deserialize)]
pub struct Repository {
    /// The name it has now, if it was moved.
    pub full_name: RepoName,
    pub default_branch: String,
    archived: Option<bool>,
    has_pull_requests: Option<bool>,
    pull_request_creation_policy: Option<String>,
}

impl Repository {
    /// Why nobody can open a pull request here.
    pub fn refusal(&self) -> Option<&'static str> {
        let archived = (self.archived == Some(true)).then_some("it is archived");
        archived
            .or((self.has_pull_requests == Some(false))
                .then_some("it has pull requests turned off"))
    }

    pub fn takes_strangers_pull_requests(&self) -> bool {
        self.pull_request_creation_policy.as_deref() != Some("collaborators_only")
    }
}

impl GitHub {
    /// Also proves the token, without `/user`, which Actions' and Apps' tokens may not call.
    pub fn repository(&self, name: &RepoName) -> Result<Repository> {
        self.get(&format!("/repos/{name}"))?
            .parse(&format!("read the repository {name}"))
    }

    /// Proves the token by a call that every kind of token may make.
    pub fn check(&self) -> Result<String> {
        if let Some(app) = &self.access.app {
            self.as_app(app, &Method::GET, "/app")?
                .parse::<Value>("use the App's key")?;
            return Ok(format!("{} accepts the App's key", self.access.api_url));
        } else if self.access.token.is_none() {
            return Err(Kind::Usage.error(
                "there is no token",
                "Set GITHUB_TOKEN, or run `gh auth login`.",
            ));
        }
        let response = self.get("/rate_limit")?;
        // Enterprise Server answers so when it has no limits.
        if response.status != StatusCode::NOT_FOUND {
            response.parse::<Value>("use the token")?;
        }
        Ok(format!("{} accepts the token", self.access.api_url))
    }

    /// With the token that holds now, so ask again after a long wait.
    pub fn remote(&self, name: &RepoName) -> Result<Remote> {
        let url = format!("{}/{name}.git", self.access.server_url);
        Ok(Remote {
            url,
            token: self.token()?,
            network: self.network.clone(),
        })
    }

    pub fn may_write(&self, repo: &RepoName, login: &str) -> Result<bool> {
        if login.is_empty()
            || !login
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        {
            return Ok(false);
        }
        let response = self.get(&format!("/repos/{repo}/collaborators/{login}/permission"))?;
        Ok(match response.status {
            StatusCode::NOT_FOUND => false,
            // Only those who can push may ask. To anyone else, only the owner's right is certain.
            StatusCode::FORBIDDEN if response.rate_limit_wait(0).is_none() => {
                repo.owner().eq_ignore_ascii_case(login)
            }
            _ => {
                let answer: Value = response.parse(&format!("check {login}'s access"))?;
                matches!(answer["permission"].as_str(), Some("admin" | "write"))
            }
        })
    }

    /// Makes our fork of `repo`, or finds it. Its git data may come later.
    pub fn fork(&self, repo: &RepoName) -> Result<RepoName> {
        let path = format!("/repos/{repo}/forks");
        let mut response =
            self.persistently(|| self.send(&Method::POST, &path, Some(&json!({}))))?;
        // GitHub answers with the fork that exists, where some servers refuse.
        if response.status == StatusCode::UNPROCESSABLE_ENTITY
            && let Some(login) = self.login()?
        {
            let existing = self.get(&format!("/repos/{login}/{}", repo.name()))?;
            if existing.body["fork"] == true {
                response = existing;
            }
        }
        Ok(response
            .parse::<Repository>(&format!("fork {repo}"))?
            .full_name)
    }
}
