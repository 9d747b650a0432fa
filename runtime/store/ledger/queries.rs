//! Reading the ledger.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{Entry, Ledger, State, today};
use crate::store::sql::parsed;

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

#[derive(Default)]
pub struct Filter {
    /// Only runs that are older than this one.
    pub before: Option<String>,
    pub state: Option<String>,
    /// Of runs that are done.
    pub result: Option<String>,
    /// Part of the repository's name or of the title.
    pub search: Option<String>,
    pub limit: u32,
}

/// The runs of one day that have one state and one result.
#[derive(Deserialize)]
pub struct Tally {
    /// Since 1970.
    pub day: i64,
    pub state: State,
    pub result: Option<String>,
    pub runs: u64,
    pub cost_usd: f64,
    pub tokens: u64,
    pub seconds: f64,
}

impl Ledger {
    pub fn get(&self, run_id: &str) -> Result<Option<Entry>> {
        Ok(parsed(self.0.rows(
            "SELECT * FROM patchproof_runs WHERE run_id = $1",
            &[json!(run_id)],
        )?)?
        .pop())
    }

    /// The newest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Entry>> {
        let last = filter
            .before
            .as_ref()
            .map(|run_id| self.get(run_id))
            .transpose()?;
        let (created, run_id) = last.map_or((i64::MAX, String::new()), |last| {
            last.map_or((0, String::new()), |own| (own.created, own.run_id))
        });
        let search = filter
            .search
            .as_deref()
            .unwrap_or_default()
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let statement =
            "SELECT run_id, created, origin, kind, repo, issue, state, title, result, reason, pr_url, cost_usd,
                tokens, seconds FROM patchproof_runs
            WHERE (created, run_id) < ($1, $2) AND ($3 = '' OR state = $3) AND ($6 = '' OR result = $6 AND state = 'done')
                AND lower(repo || ' ' || COALESCE(title, '')) LIKE lower($4) ESCAPE '!'
            ORDER BY created DESC, run_id DESC LIMIT $5";
        let [state, result] = [&filter.state, &filter.result]
            .map(|wanted| json!(wanted.as_deref().unwrap_or_default()));
        parsed(self.0.rows(
            statement,
            &[
                json!(created),
                json!(run_id),
                state,
                json!(format!("%{search}%")),
                json!(filter.limit),
                result,
            ],
        )?)
    }

    /// Each run's id, origin and state.
    pub fn ids(&self) -> Result<Vec<(String, String, State)>> {
        let rows = self
            .0
            .rows("SELECT run_id, origin, state FROM patchproof_runs", &[])?;
        parsed(
            rows.into_iter()
                .map(|row| json!([row["run_id"], row["origin"], row["state"]]))
                .collect(),
        )
    }

    pub fn tallies(&self) -> Result<Vec<Tally>> {
        let statement = format!(
            "SELECT created / {MICROSECONDS_A_DAY} AS day, state, result, count(*) AS runs, COALESCE(sum(cost_usd), 0) AS cost_usd,
                CAST(sum(CAST(tokens AS DOUBLE PRECISION)) AS BIGINT) AS tokens, sum(seconds) AS seconds
            FROM patchproof_runs GROUP BY 1, 2, 3 ORDER BY 1"
        );
        parsed(self.0.rows(&statement, &[])?)
    }

    /// By the server's runs, since midnight UTC.
    pub fn spent_today(&self) -> Result<f64> {
        let rows = self.0.rows(
            "SELECT cost_usd FROM patchproof_spending WHERE day = $1",
            &[json!(today())],
        )?;
        Ok(rows
            .first()
            .and_then(|row| row["cost_usd"].as_f64())
            .unwrap_or(0.0))
    }
}
