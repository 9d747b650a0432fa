//! Defines the inputs and results of the workflow and its activities.
//!
//! Temporal stores these as JSON in each workflow's history, so the names of their fields and
//! variants must not change. They hold no credential, and nothing of the run but its id.

use serde::{Deserialize, Serialize};

/// The input of the workflow, and of its `work` activity.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// A worker refuses a job whose version is not its [`Job::VERSION`].
    pub version: u32,
    pub run_id: String,
    /// If a worker is silent for this long, Temporal gives the run to another.
    pub heartbeat_seconds: u32,
}

impl Job {
    pub const VERSION: u32 = 1;
}

/// The result of the `work` activity, which tells the workflow what to do next.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkResult {
    Done,
    /// The patch is ready, and a person must approve it before it is published.
    AwaitingApproval,
    /// The daily spending limit has no room for the run now. Try again after `seconds`.
    Postponed {
        seconds: u32,
    },
}

/// The input of the `give_up` activity.
#[derive(Serialize, Deserialize)]
pub struct GiveUpRequest {
    pub run_id: String,
    /// Whether the workflow was cancelled. If not, it failed.
    pub is_cancelled: bool,
}
