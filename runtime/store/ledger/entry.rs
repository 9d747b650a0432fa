//! Defines a run's row in the ledger. This folder's `schema-1.sql` has the columns.
//!
//! Flags are the numbers 0 and 1, because SQLite has no boolean type.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Where a run is in the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueueState {
    #[default]
    Queued,
    Running,
    /// The patch is ready, and a person must approve it before it is published.
    AwaitingApproval,
    Done,
}

/// Something that was asked for on a run, and that the dispatcher has yet to carry out.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PendingCommand {
    Start,
    Approve,
    Cancel,
}

/// One run's row in the ledger. A field whose column was not selected has its default value.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct LedgerEntry {
    pub run_id: String,
    /// This is when the run was asked for, in microseconds since 1970. It orders the queue.
    pub created: i64,
    /// This says who asked for the run: `api`, `webhook` or `cli`.
    pub origin: String,
    /// This is `run`, `follow_up` or `verify`.
    pub kind: String,
    pub repo: String,
    /// This is the number of the issue or the pull request.
    pub issue: Option<u64>,
    pub state: QueueState,
    /// This is the request that a worker carries out, as JSON. A command-line run has none, which
    /// is how the SQL tells those runs from the server's. It is also `None` if it was not selected.
    pub work: Option<String>,
    /// This is 1 once a person has approved publishing, and otherwise 0.
    pub approved: u8,
    /// This is 1 if nobody has confirmed that the sender may write to the repository, and
    /// otherwise 0.
    #[serde(rename = "doubtful")]
    pub is_sender_unconfirmed: u8,
    pub command: Option<PendingCommand>,
    /// The run stops when its total cost reaches this many US dollars.
    #[serde(rename = "allowance")]
    pub cost_limit_usd: f64,
    /// This number grows each time that the run is started. A process that belongs to an earlier
    /// start can no longer change the row. It has nothing to do with the model's turns.
    pub turn: i64,
    /// In a fleet, this is Temporal's id for the workflow execution that drives the run.
    pub execution: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
}

impl LedgerEntry {
    /// Returns the limit in US dollars that a person has given the run, in place of the server's.
    pub(super) fn own_cost_limit(&self) -> Option<f64> {
        let work: serde_json::Value = serde_json::from_str(self.work.as_deref()?).ok()?;
        work["own_cost_limit"].as_f64()
    }
}

/// The facts about a run's progress that the list of runs shows.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub title: Option<String>,
    /// This is the run's status once it has one, or `cancelled`, `rejected` or `interrupted`.
    pub result: Option<String>,
    /// This explains `result`.
    pub reason: Option<String>,
    pub pr_url: Option<String>,
    /// This is the cost so far, to the extent that it is known.
    pub cost_usd: Option<f64>,
    pub tokens: u64,
    pub seconds: f64,
}
