//! Defines a run's row in the ledger. The fields have the names of the columns in `schema-1.sql`.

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
    /// is how the SQL tells those runs from the server's.
    pub work: Option<String>,
    /// This is 1 once a person has approved publishing, and otherwise 0.
    pub approved: u8,
    /// This is 1 if nobody has confirmed that the sender may write to the repository, and
    /// otherwise 0.
    pub doubtful: u8,
    pub command: Option<PendingCommand>,
    /// The run stops when its total cost reaches this many US dollars.
    pub allowance: f64,
    /// This number grows each time that the run is started. A process that belongs to an earlier
    /// start can no longer change the row.
    pub turn: i64,
    /// In a fleet, this is Temporal's id for the workflow execution that drives the run.
    pub execution: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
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
