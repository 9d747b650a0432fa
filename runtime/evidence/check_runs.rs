//! What was seen of a project's format, lint and type checks.
//!
//! These types are stored with a run, so their serialised names are fixed.

use serde::{Deserialize, Serialize};

/// How one run of a check ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "ending", rename_all = "snake_case")]
pub enum CheckRun {
    Passed,
    Failed {
        output: String,
    },
    /// The check's tool is not installed.
    Unavailable {
        reason: String,
        output: String,
    },
    /// The check ran out of time, or could not be started.
    Unfinished {
        reason: String,
    },
}

impl CheckRun {
    /// Returns the output of a run that ended with a failure.
    pub fn failure_output(&self) -> Option<&str> {
        match self {
            Self::Failed { output } | Self::Unavailable { output, .. } => Some(output),
            Self::Passed | Self::Unfinished { .. } => None,
        }
    }

    /// Says why the run shows nothing about the code, if that is so.
    pub fn problem(&self) -> Option<&str> {
        match self {
            Self::Unavailable { reason, .. } | Self::Unfinished { reason } => Some(reason),
            Self::Passed | Self::Failed { .. } => None,
        }
    }
}

/// A run on after, with some files that may steer the check as they are on the base.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OldRulesRun {
    pub files: Vec<String>,
    pub run: CheckRun,
}

/// All the runs of one check for one patch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckObservations {
    /// This is the label of the project.
    pub project: String,
    pub name: String,
    pub command: String,
    /// This is true for a check in patchproof.toml, which alone can change the status.
    pub is_configured: bool,
    pub after: CheckRun,
    /// This is `None` if a check that was found gave no result on after.
    pub base: Option<CheckRun>,
    /// A configured check that the patch seems to break runs on after once more.
    pub repeat: Option<CheckRun>,
    /// The first of these runs has all such files that the patch changes.
    pub old_rules: Vec<OldRulesRun>,
}

/// A check's result on one tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
}

/// One entry of `evidence.checks`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub project: String,
    pub name: String,
    pub base: CheckStatus,
    pub after: CheckStatus,
}
