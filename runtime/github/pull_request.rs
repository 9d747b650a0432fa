//! Pull requests, both those that exist and one that is about to be opened.

use serde::Deserialize;
use serde_json::Value;

use super::repo_name::RepoName;

/// The name of a branch that Patchproof makes starts with this, where the repository allows it.
pub const BRANCH_PREFIX: &str = "patchproof/";
/// Any other name has this instead, perhaps after a prefix that the repository demands.
pub const FLAT_BRANCH_PREFIX: &str = "patchproof-";

/// Returns the end of a name that Patchproof gives its branches, such as `fix-42-slug`.
pub fn topic_of_our_branch(branch: &str) -> Option<&str> {
    if let Some(topic) = branch.strip_prefix(BRANCH_PREFIX) {
        return Some(topic);
    }
    let (_, topic) = branch.split_once(FLAT_BRANCH_PREFIX)?;
    let is_fix = topic
        .strip_prefix("fix-")
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    (is_fix || topic.split('-').next() == Some("change")).then_some(topic)
}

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
    labels: Value,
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

    /// Returns the names of its labels. The API gives each as an object or as a string.
    pub fn label_names(&self) -> Vec<String> {
        let labels = self.labels.as_array().into_iter().flatten();
        labels
            .filter_map(|label| label["name"].as_str().or(label.as_str()))
            .map(String::from)
            .collect()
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
