//! Answers the questions that the API, the dashboard and the metrics ask about runs.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::entry::{LedgerEntry, QueueState};
use super::rows::{SELECT_RUN, parse_entry};
use crate::store::sql::{Database, parse_rows};

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

/// Selects one page of the list of runs. A run must meet every condition that is set.
#[derive(Default)]
pub struct Filter {
    /// The page starts with the next run that is older than the run with this id.
    pub before: Option<String>,
    pub state: Option<String>,
    /// The run must be done, and have this result.
    pub result: Option<String>,
    /// The repository's name or the title must contain this text, in any letter case.
    pub search: Option<String>,
    /// The page has at most this many runs.
    pub limit: u32,
}

/// The totals of the runs that were created on one day and have the same state and result.
#[derive(Deserialize)]
pub struct DailyTotals {
    /// This counts whole days since the start of 1970, in UTC.
    pub day: i64,
    pub state: QueueState,
    pub result: Option<String>,
    /// This is how many such runs there are.
    pub runs: u64,
    pub cost_usd: f64,
    pub tokens: u64,
    pub seconds: f64,
}

pub fn get(database: &dyn Database, run_id: &str) -> Result<Option<LedgerEntry>> {
    parse_entry(database.rows(SELECT_RUN, &[json!(run_id)])?)
}

/// Lists the runs that match `filter`, with the newest first.
pub fn list(database: &dyn Database, filter: &Filter) -> Result<Vec<LedgerEntry>> {
    let (before_created, before_run_id) = page_boundary(database, filter.before.as_deref())?;
    let search = escape_for_like(filter.search.as_deref().unwrap_or_default());

    // An empty string stands for a condition that is not set.
    let statement = "SELECT run_id, created, origin, kind, repo, issue, state, title, result,
            reason, pr_url, cost_usd, tokens, seconds
        FROM patchproof_runs
        WHERE (created, run_id) < ($1, $2)
            AND ($3 = '' OR state = $3)
            AND ($6 = '' OR result = $6 AND state = 'done')
            AND lower(repo || ' ' || COALESCE(title, '')) LIKE lower($4) ESCAPE '!'
        ORDER BY created DESC, run_id DESC LIMIT $5";
    let parameters = [
        json!(before_created),
        json!(before_run_id),
        json!(filter.state.as_deref().unwrap_or_default()),
        json!(format!("%{search}%")),
        json!(filter.limit),
        json!(filter.result.as_deref().unwrap_or_default()),
    ];
    parse_rows(database.rows(statement, &parameters)?)
}

/// Returns the creation time and the run id below which a page starts.
fn page_boundary(database: &dyn Database, before: Option<&str>) -> Result<(i64, String)> {
    let Some(run_id) = before else {
        return Ok((i64::MAX, String::new()));
    };
    match get(database, run_id)? {
        Some(entry) => Ok((entry.created, entry.run_id)),
        // Nothing sorts below this, so the page after an unknown run is empty.
        None => Ok((0, String::new())),
    }
}

/// Makes `text` match only itself in a `LIKE` pattern whose escape character is `!`.
fn escape_for_like(text: &str) -> String {
    text.replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_")
}

/// Lists the id, the origin and the state of every run.
pub fn origins_and_states(database: &dyn Database) -> Result<Vec<(String, String, QueueState)>> {
    let rows = database.rows("SELECT run_id, origin, state FROM patchproof_runs", &[])?;
    let triples = rows
        .iter()
        .map(|row| json!([row["run_id"], row["origin"], row["state"]]));
    parse_rows(triples.collect())
}

pub fn daily_totals(database: &dyn Database) -> Result<Vec<DailyTotals>> {
    let statement = format!(
        "SELECT created / {MICROSECONDS_PER_DAY} AS day, state, result, count(*) AS runs,
            COALESCE(sum(cost_usd), 0) AS cost_usd,
            CAST(sum(CAST(tokens AS DOUBLE PRECISION)) AS BIGINT) AS tokens,
            sum(seconds) AS seconds
        FROM patchproof_runs GROUP BY 1, 2, 3 ORDER BY 1"
    );
    parse_rows(database.rows(&statement, &[])?)
}
