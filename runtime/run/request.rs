//! What to fix, and how far to take it. Checkpoints and the server's queue store these types.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::github::{Issue, RepoName, Trigger};
use crate::model::Recording;

/// Everything that the user asked of one run, apart from the settings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub subject: Subject,
    pub location: Location,
    pub goal: Goal,
    /// Whether to go on although the issue is closed or has a pull request.
    pub force: bool,
    pub allow_protected_paths: bool,
    /// Whether to say why on the issue, if the model declines or fails.
    pub comment: bool,
    /// How many independent attempts to make.
    pub attempts: u32,
    /// Whether a separate conversation writes tests without sight of the patch.
    #[serde(default)]
    pub challenge: bool,
    /// The event on GitHub that asked for the run, if one did.
    #[serde(default)]
    pub trigger: Option<Trigger>,
    /// Whether this start publishes a patch that a person has approved on a server.
    #[serde(skip)]
    pub is_approved: bool,
    /// Recorded replies that stand in for a model. Such a run cannot be resumed.
    #[serde(skip)]
    pub recording: Option<Recording>,
}

/// The issue or pull request to work on. Where `repo` is `None`, the clone's origin is meant.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// An issue that is read from GitHub.
    #[serde(rename = "issue")]
    OnGitHub { repo: Option<RepoName>, number: u64 },
    /// An issue whose text the user gave, for example in a file.
    Given(Issue),
    /// The unanswered feedback on a pull request.
    FollowUp {
        repo: Option<RepoName>,
        number: u64,
        max_rounds: u32,
    },
}

/// Where to look for the user's clone.
#[derive(Clone, Serialize, Deserialize)]
pub struct Location {
    /// The folder that `--path` names. For an issue on GitHub, a missing one is cloned into.
    pub path: Option<PathBuf>,
    pub current_folder: PathBuf,
}

/// The last thing that a run should produce.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The evidence for an existing change. No model takes part.
    Evidence,
    Plan,
    Patch,
    PullRequest {
        /// Whether the user is asked before anything is published.
        confirm: bool,
    },
}

impl Request {
    /// Makes a request for one attempt, with every option off.
    pub fn new(subject: Subject, location: Location, goal: Goal) -> Self {
        Self {
            subject,
            location,
            goal,
            force: false,
            allow_protected_paths: false,
            comment: false,
            attempts: 1,
            challenge: false,
            trigger: None,
            is_approved: false,
            recording: None,
        }
    }
}

impl Goal {
    /// Whether the run ends by pushing to GitHub.
    pub fn publishes(self) -> bool {
        matches!(self, Self::PullRequest { .. })
    }
}
