//! What to fix, and how far to take it.

use serde::{Deserialize, Serialize};

use super::Location;
use crate::github::{Issue, RepoName, Trigger};
use crate::model::Recording;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub subject: Subject,
    pub location: Location,
    pub goal: Goal,
    /// Go on although the issue is closed or has a pull request.
    pub force: bool,
    pub allow_protected_paths: bool,
    /// Tell the issue why, if the model declines or fails.
    pub comment: bool,
    pub attempts: u32,
    /// For a run that an event on GitHub asked for.
    #[serde(default)]
    pub trigger: Option<Trigger>,
    /// Answers in place of a model. Such a run cannot be resumed.
    #[serde(skip)]
    pub recording: Option<Recording>,
}

/// Without `repo`, the clone's origin.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[serde(rename = "issue")]
    OnGitHub {
        repo: Option<RepoName>,
        number: u64,
    },
    Given(Issue),
    /// The unanswered feedback on a pull request.
    FollowUp {
        repo: Option<RepoName>,
        number: u64,
        max_rounds: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// Only the test stage, with no model.
    Evidence,
    Plan,
    Patch,
    PullRequest {
        confirm: bool,
    },
}

impl Request {
    pub fn new(subject: Subject, location: Location, goal: Goal) -> Self {
        Self {
            subject,
            location,
            goal,
            force: false,
            allow_protected_paths: false,
            comment: false,
            attempts: 1,
            trigger: None,
            recording: None,
        }
    }
}

impl Goal {
    pub fn publishes(self) -> bool {
        matches!(self, Self::PullRequest { .. })
    }
}
