//! How a run ended. `--json` prints these types, so outside programs rely on their field names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::records::Plan;
use crate::evidence::{Evidence, RequirementResult, Verdict};
use crate::failure::{Failure, FailureKind};
use crate::model::Usage;

/// The one-word result of a run. `docs/running.md` gives the exit status of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A test fails without the change and passes with it, and nothing got worse.
    Verified,
    /// The change breaks no test, but the evidence or the review falls short.
    Unverified,
    /// The change breaks a test, or the run gave up.
    Failed,
    /// There was nothing to do, or the model chose not to do it.
    Declined,
    /// The run was asked only for a plan, and made one.
    Planned,
    /// Something other than the change went wrong.
    Error,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Verified => Self::Verified,
            Verdict::Unverified => Self::Unverified,
            Verdict::Failed => Self::Failed,
        }
    }
}

/// How one of a run's several attempts ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub run_id: String,
    pub status: Status,
    pub reason: String,
    pub changed_lines: usize,
    /// The other attempts, numbered from 1, whose fixed tests all pass with this one's code.
    pub passes_tests_of: Vec<usize>,
    /// Whether the run adopted this attempt.
    pub chosen: bool,
}

/// Everything that is reported at the end of a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    /// It is `None` if the command failed before a run began.
    pub run_id: Option<String>,
    pub status: Status,
    pub reason: String,
    /// What the user can do next.
    pub hint: Option<String>,
    pub pr_url: Option<String>,
    pub branch: Option<String>,
    /// The path of the stored `patch.diff`.
    pub patch: Option<PathBuf>,
    /// The path of the stored `report.md`.
    pub report: Option<PathBuf>,
    /// The files that the patch changes.
    pub files: Vec<String>,
    pub plan: Option<Plan>,
    pub evidence: Option<Evidence>,
    /// Only `verify` has one, once it has the evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirement: Option<RequirementResult>,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// Whether `runs resume` can take the run further.
    pub resumable: bool,
    /// Whether the patch would have been published, had the user confirmed that.
    pub unconfirmed: bool,
    /// Whether the error lies in how the command was called, which has its own exit status.
    #[serde(skip)]
    pub is_usage_error: bool,
}

impl Outcome {
    /// Makes an outcome that has only a status and its reason.
    pub fn new(status: Status, reason: String) -> Self {
        Self {
            run_id: None,
            status,
            reason,
            hint: None,
            pr_url: None,
            branch: None,
            patch: None,
            report: None,
            files: Vec::new(),
            plan: None,
            evidence: None,
            requirement: None,
            usage: Usage::ZERO,
            attempts: Vec::new(),
            resumable: false,
            unconfirmed: false,
            is_usage_error: false,
        }
    }

    /// Returns whether `verify` accepts the change.
    pub fn meets_requirement(&self) -> bool {
        self.requirement.as_ref().is_some_and(|it| it.met)
    }

    /// Makes the outcome of a command that ended with `failure`.
    pub fn of_failure(failure: Failure) -> Self {
        let status = match failure.kind {
            FailureKind::Usage | FailureKind::External => Status::Error,
            FailureKind::Declined => Status::Declined,
            FailureKind::GaveUp => Status::Failed,
        };
        Self {
            hint: failure.hint,
            is_usage_error: failure.kind == FailureKind::Usage,
            ..Self::new(status, failure.message)
        }
    }
}
