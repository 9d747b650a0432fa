//! Small records that stages leave in the state. Checkpoints store their field names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::github::{Feedback, RepoName};

/// The commit that a run started from. A resumed run keeps it, even if the branch has moved.
#[derive(Clone, Serialize, Deserialize)]
pub struct PinnedBase {
    /// The commit's id.
    #[serde(rename = "base")]
    pub commit: String,
    /// The branch or revision that named the commit.
    #[serde(rename = "base_name")]
    pub name: String,
}

/// What the model intends to do in one cycle.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    pub summary: String,
    pub steps: Vec<String>,
}

/// A commit and the branch that it goes to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Push {
    pub repo: RepoName,
    pub branch: String,
    pub commit: String,
}

/// One round of answering the reviews and failing checks of a pull request.
#[derive(Clone, Serialize, Deserialize)]
pub struct FollowUpRound {
    /// Rounds are numbered from 1. Only those that pushed a commit count.
    pub number: u32,
    /// The number of the pull request.
    #[serde(rename = "pull")]
    pub pull_number: u64,
    /// The repository that has `branch`, which may be a fork.
    #[serde(rename = "source")]
    pub head_repo: RepoName,
    pub branch: String,
    /// The pull request's last commit when the round began.
    pub head: String,
    pub feedback: Vec<Feedback>,
    /// The model's answers. The key is the item's position in `feedback`, counted from 1.
    pub answers: BTreeMap<u64, String>,
}
