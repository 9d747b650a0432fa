//! The stages of a run, which are the nodes of the graph.

use serde::{Deserialize, Serialize};

/// One stage of a run. The variants are in the order in which a run first meets them.
///
/// `graph/route.rs` says which stage follows which.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Finds the repository, and checks the model and the sandbox.
    #[default]
    Preflight,
    /// Reads the issue, or the feedback on a pull request.
    ReadIssue,
    /// Sets the project up and writes the model's briefing.
    LoadContext,
    /// With `--challenge`, a separate conversation writes tests before there is any patch.
    Challenge,
    /// Runs several independent attempts, in place of the stages from `Plan` to `DropTests`.
    Attempts,
    /// The model studies the code and submits a plan.
    Plan,
    /// The model carries out one step of the plan.
    ExecuteStep,
    /// Records what was done beside what was planned.
    Reflect,
    /// Measures the evidence.
    Test,
    /// A fresh conversation reviews the diff.
    Review,
    /// Removes the failing new tests that the review found wrong, and measures again.
    DropTests,
    /// Pushes the commit and opens the pull request.
    Publish,
}

impl Stage {
    /// The stage that events and checkpoints name for this one.
    ///
    /// The released formats show `Attempts` and `DropTests` as part of another stage.
    /// `StoredState::into_state` in `checkpoint/v1.rs` tells them apart again.
    pub fn reported_as(self) -> Self {
        match self {
            Self::Attempts => Self::ExecuteStep,
            Self::DropTests => Self::Test,
            stage => stage,
        }
    }
}

/// How far the current stage has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The stage has begun.
    #[default]
    Entered,
    /// The stage has given the model its instruction, so a resumed run must not repeat it.
    Instructed,
    /// The stage is complete, and no stage follows.
    Done,
    /// The closing comments on GitHub are posted too, so nothing is left to resume.
    Ended,
}
