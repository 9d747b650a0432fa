//! Finding and opening pull requests.

use anyhow::Result;
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{GitHub, RepoName};
use crate::network::backoff;

const RETRIES: u32 = 2;

#[derive(Serialize)]
pub struct NewPullRequest {
    pub title: String,
    pub body: String,
    pub head: String,
    pub base: String,
    pub draft: bool,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub html_url: String,
    #[serde(default)]
    head: Value,
    #[serde(default)]
    base: Value,
}

impl PullRequest {
    pub fn base_branch(&self) -> String {
        self.base["ref"].as_str().unwrap_or_default().to_owned()
    }
}

impl GitHub {
    pub fn pull_request(&self, repo: &RepoName, number: u64) -> Result<PullRequest> {
        self.get(&format!("/repos/{repo}/pulls/{number}"))?.parse(&format!("read the pull request {repo}#{number}"))
    }

    /// An open pull request from one of `repo`'s own branches whose name `matches`.
    pub fn open_pull_request(&self, repo: &RepoName, matches: impl Fn(&str) -> bool) -> Result<Option<PullRequest>> {
        let open = self.get_all(&format!("/repos/{repo}/pulls?state=open&per_page=100"), "list the pull requests")?;
        Ok(open.into_iter().find(|PullRequest { head, .. }| {
            let source = head["repo"]["full_name"].as_str().and_then(|name| name.parse::<RepoName>().ok());
            head["ref"].as_str().is_some_and(&matches) && source.is_none_or(|source| source.is(repo))
        }))
    }

    /// Never opens two: after an answer that leaves doubt, it looks before it asks again.
    pub fn create_pull_request(&self, repo: &RepoName, mut new: NewPullRequest) -> Result<PullRequest> {
        let mut attempt = 0;
        loop {
            let answer = self.send(&Method::POST, &format!("/repos/{repo}/pulls"), Some(&serde_json::to_value(&new)?));
            match &answer {
                Ok(response) if new.draft && response.says("draft pull requests are not supported") => {
                    (new.draft, new.title) = (false, format!("[Unverified] {}", new.title));
                    continue;
                }
                Ok(response) if !response.status.is_server_error() && !response.says("already exists") => {}
                _ => {
                    self.network.sleep(backoff(attempt))?;
                    if let Some(opened) = self.open_pull_request(repo, |branch| branch == new.head)? {
                        return Ok(opened);
                    }
                    attempt += 1;
                    if attempt <= RETRIES {
                        continue;
                    }
                }
            }
            return answer?.parse("open the pull request");
        }
    }
}
