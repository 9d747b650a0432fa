//! What Patchproof needs to know about a repository on GitHub.

use serde::Deserialize;
use serde_json::Value;

use super::repo_name::RepoName;

/// A repository as the REST API describes it.
#[derive(Clone, Deserialize)]
pub struct Repository {
    /// This is its current name, which differs from the one we asked for if it has been moved.
    pub full_name: RepoName,
    pub default_branch: String,
    /// The GraphQL API knows the repository by this string.
    #[serde(default)]
    pub(super) node_id: Value,
    archived: Option<bool>,
    has_pull_requests: Option<bool>,
    pull_request_creation_policy: Option<String>,
}

impl Repository {
    /// Returns the reason why nobody can open a pull request here, if there is one.
    pub fn reason_against_pull_requests(&self) -> Option<&'static str> {
        if self.archived == Some(true) {
            Some("it is archived")
        } else if self.has_pull_requests_turned_off() {
            Some("it has pull requests turned off")
        } else {
            None
        }
    }

    pub fn has_pull_requests_turned_off(&self) -> bool {
        self.has_pull_requests == Some(false)
    }

    /// Returns whether people other than collaborators may open pull requests.
    pub fn is_open_to_outside_contributors(&self) -> bool {
        self.pull_request_creation_policy.as_deref() != Some("collaborators_only")
    }
}
