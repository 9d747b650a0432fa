//! Answers the questions that the API, the dashboard and the metrics ask about runs.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::entry::{LedgerEntry, QueueState};
use super::rows::{SELECT_RUN, parse_entry};
use crate::store::sql::{Database, parse_rows};

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;
/// A shorter text would be part of some run's id by chance.
const MIN_ID_PART_BYTES: usize = 6;

/// Selects one page of the list of runs. A run must meet every condition that is set.
#[derive(Default)]
pub struct Filter {
    /// The page starts with the next run that is older than the run with this id.
    pub before: Option<String>,
    pub state: Option<String>,
    /// The run must be done, and have this result.
    pub result: Option<String>,
    pub search: Search,
    /// The page has at most this many runs.
    pub limit: u32,
}

/// A run is found if it matches in any of these ways, in any letter case.
#[derive(Default)]
pub struct Search {
    /// The repository's name or the title contains this, or the run's id begins or ends with it.
    pub text: String,
    /// The run is on the issue of this number, in a repository whose name ends with this.
    pub issue: Option<(String, i64)>,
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
    let text = escape_for_like(&filter.search.text);
    let id_part = if text.len() >= MIN_ID_PART_BYTES {
        &text
    } else {
        ""
    };
    let (repo_ending, issue) = filter.search.issue.clone().unwrap_or((String::new(), -1));

    // An empty string stands for a condition that is not set.
    let statement = "SELECT run_id, created, origin, kind, repo, issue, state, title, result,
            reason, pr_url, cost_usd, tokens, seconds
        FROM patchproof_runs
        WHERE (created, run_id) < ($1, $2)
            AND ($3 = '' OR state = $3)
            AND ($6 = '' OR result = $6 AND state = 'done')
            AND (lower(repo || ' ' || COALESCE(title, '')) LIKE lower($4) ESCAPE '!'
                OR $7 <> '' AND (run_id LIKE $7 || '%' ESCAPE '!' OR run_id LIKE '%' || $7 ESCAPE '!')
                OR issue = $8 AND '/' || lower(repo) LIKE $9 ESCAPE '!'
                OR pr_url = $10)
        ORDER BY created DESC, run_id DESC LIMIT $5";
    let parameters = [
        json!(before_created),
        json!(before_run_id),
        json!(filter.state.as_deref().unwrap_or_default()),
        json!(format!("%{text}%")),
        json!(filter.limit),
        json!(filter.result.as_deref().unwrap_or_default()),
        json!(id_part.to_lowercase()),
        json!(issue),
        json!(format!("%{}", escape_for_like(&repo_ending.to_lowercase()))),
        json!(filter.search.text),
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
