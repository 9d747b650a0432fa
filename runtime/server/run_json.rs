//! Defines the JSON in which the REST API describes a run.
//!
//! The doc comments on these types and their fields also appear in the OpenAPI document.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};

use super::lookup::FoundRun;
use crate::evidence::{self, Evidence};
use crate::model::Usage;
use crate::run::{History, StageRecord};
use crate::store::ledger::{LedgerEntry, QueueState};
use crate::text::json_name;

/// Whether a run is under way, has ended, or has ended in an error.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RunStatus {
    Running,
    Done,
    Error,
}

/// A run as the list of runs shows it.
#[derive(Serialize, ToSchema)]
#[schema(as = Run)]
pub struct RunRow {
    run_id: String,
    #[schema(inline)]
    status: RunStatus,
    /// `pr_created` once the run has opened a pull request; otherwise its verdict, or its state until it is done
    agent_status: String,
    #[schema(inline)]
    state: QueueState,
    #[schema(schema_with = verdict_schema)]
    verdict: Option<String>,
    reason: Option<String>,
    pr_url: Option<String>,
    repo: String,
    issue: Option<u64>,
    title: Option<String>,
    #[schema(schema_with = kind_schema)]
    kind: String,
    #[schema(schema_with = origin_schema)]
    origin: String,
    #[schema(value_type = String, format = DateTime)]
    created: Option<Timestamp>,
    cost_usd: Option<f64>,
    tokens: u64,
    seconds: f64,
}

impl RunRow {
    pub fn new(entry: &LedgerEntry) -> Self {
        let summary = &entry.summary;
        Self {
            run_id: entry.run_id.clone(),
            status: run_status(entry),
            agent_status: agent_status(entry),
            state: entry.state,
            verdict: summary.result.clone(),
            reason: summary.reason.clone(),
            pr_url: summary.pr_url.clone(),
            repo: entry.repo.clone(),
            issue: entry.issue,
            title: summary.title.clone(),
            kind: entry.kind.clone(),
            origin: entry.origin.clone(),
            created: Timestamp::from_microsecond(entry.created).ok(),
            cost_usd: summary.cost_usd,
            tokens: summary.tokens,
            seconds: summary.seconds,
        }
    }
}

/// A run with its result, its evidence and its stages.
#[derive(Serialize, ToSchema)]
pub struct RunDetails<'a> {
    #[serde(flatten)]
    row: RunRow,
    /// The object that `patchproof run --json` prints
    #[schema(value_type = Option<Object>)]
    result: Option<&'a Value>,
    #[schema(value_type = Option<Object>)]
    evidence: Option<&'a Evidence>,
    #[schema(value_type = Vec<Object>)]
    stages: &'a [StageRecord],
    #[schema(value_type = Option<Object>)]
    usage: Option<Usage>,
    /// What the evidence does not show, or leaves in doubt, a sentence each
    caveats: Vec<String>,
    /// Whether the server takes decisions on it, which it does not while the command line has it
    controlled_by_server: bool,
    /// Whether it has been cancelled and has yet to stop. Its verdict can still change
    stopping: bool,
    can_resume: bool,
}

impl<'a> RunDetails<'a> {
    pub fn new(run: &'a FoundRun) -> Self {
        let history = run.history.as_ref();
        let result = match run.entry.state {
            // The journal of a run that was resumed or approved may still end in its old result.
            QueueState::Queued | QueueState::Running => None,
            QueueState::AwaitingApproval | QueueState::Done => {
                history.and_then(History::outcome_json)
            }
        };
        let evidence = history.and_then(History::evidence);
        Self {
            row: RunRow::new(&run.entry),
            result,
            evidence,
            caveats: evidence.map(evidence::caveats).unwrap_or_default(),
            controlled_by_server: run.is_controlled_by_server(),
            stopping: run.is_stopping(),
            can_resume: run.can_resume(),
            stages: history.map_or(&[], |history| &history.stages),
            usage: history.map(|history| history.usage),
        }
    }
}

/// Returns the result of a run that is done. One that awaits approval has a result too, but that
/// is not final.
fn final_result(entry: &LedgerEntry) -> Option<&str> {
    match entry.state {
        QueueState::Done => entry.summary.result.as_deref(),
        _ => None,
    }
}

fn run_status(entry: &LedgerEntry) -> RunStatus {
    match final_result(entry) {
        None => RunStatus::Running,
        Some("error" | "interrupted") => RunStatus::Error,
        Some(_) => RunStatus::Done,
    }
}

fn agent_status(entry: &LedgerEntry) -> String {
    let Some(result) = final_result(entry) else {
        return json_name(entry.state);
    };
    // A URL alone proves nothing. A declined run has that of someone else's pull request, and a
    // follow-up has that of one which existed before.
    let opened_pull_request = entry.summary.pr_url.is_some()
        && entry.kind == "run"
        && matches!(result, "verified" | "unverified");
    if opened_pull_request {
        "pr_created".to_owned()
    } else {
        result.to_owned()
    }
}

// The ledger holds the next three fields as text, so their values cannot be derived from a type.

fn verdict_schema() -> ObjectBuilder {
    let verdicts = [
        Some("verified"),
        Some("unverified"),
        Some("failed"),
        Some("declined"),
        Some("planned"),
        Some("error"),
        Some("cancelled"),
        Some("rejected"),
        Some("interrupted"),
        None,
    ];
    ObjectBuilder::new()
        .schema_type(SchemaType::from_iter([Type::String, Type::Null]))
        .enum_values(Some(verdicts))
}

fn kind_schema() -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .enum_values(Some(["run", "follow_up", "verify"]))
}

fn origin_schema() -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .enum_values(Some(["api", "webhook", "cli"]))
}
