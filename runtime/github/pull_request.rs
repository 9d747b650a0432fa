//! Pull requests, both those that exist and one that is about to be opened.

use serde::Deserialize;
use serde_json::Value;

use super::repo_name::RepoName;

/// The name of every branch that Patchproof makes starts with this.
pub const BRANCH_PREFIX: &str = "patchproof/";

/// A pull request that is to be opened.
pub struct NewPullRequest {
    pub title: String,
    pub body: String,
    /// This repository holds `branch`, and may be a fork.
    pub head_repo: RepoName,
    pub branch: String,
    /// `body` must contain this id, because that is how the pull request is found again.
    pub run_id: String,
    /// This is the branch to merge into.
    pub base: String,
    pub is_draft: bool,
}

/// A pull request as the REST API describes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    pub html_url: String,
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    state: String,
    #[serde(rename = "user")]
    pub(super) author: Value,
    /// This branch has the proposed changes.
    pub head: Side,
    /// This is the branch to merge into.
    pub base: Side,
}

impl PullRequest {
    /// Returns whether it has been merged, or closed without that.
    pub fn is_closed(&self) -> bool {
        self.state == "closed"
    }
}

/// One of the two branches of a pull request.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    repo: Value,
}

impl Side {
    /// Returns the repository that holds the branch, or `None` if that was a fork and is deleted.
    pub fn repo(&self) -> Option<RepoName> {
        self.repo["full_name"].as_str()?.parse().ok()
    }
}
