//! The server's record of runs: its queue, and a row for each run to list it by. Journals hold the rest.

#[cfg(feature = "fleet")]
mod executions;
mod queries;
mod queue;

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
pub use queries::{Filter, Tally};
pub use queue::{Admission, Allowance, Command};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sql::{self, Database, Sql, parsed};
use super::sqlite::Sqlite;
use crate::failure::Hint;

const SCHEMA: [&str; 1] = [include_str!("schema-1.sql")];

pub struct Ledger(Box<dyn Database>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Queued,
    Running,
    AwaitingApproval,
    Done,
}

/// `schema-1.sql` explains the fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub run_id: String,
    pub created: i64,
    /// `api`, `webhook` or `cli`.
    pub origin: String,
    /// `run`, `follow_up` or `verify`.
    pub kind: String,
    pub repo: String,
    pub issue: Option<u64>,
    pub state: State,
    pub work: Option<String>,
    pub approved: u8,
    pub doubtful: u8,
    pub command: Option<Command>,
    pub allowance: f64,
    pub turn: i64,
    pub execution: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
}

/// What a run has come to so far.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub title: Option<String>,
    /// The run's status once it has one, or `cancelled`, `rejected` or `interrupted`.
    pub result: Option<String>,
    pub reason: Option<String>,
    pub pr_url: Option<String>,
    /// As far as it is known.
    pub cost_usd: Option<f64>,
    pub tokens: u64,
    pub seconds: f64,
}

fn today() -> String {
    Timestamp::now().strftime("%Y-%m-%d").to_string()
}

fn get(sql: &mut dyn Sql, run_id: &str) -> Result<Option<Entry>> {
    Ok(parsed(sql.rows(
        "SELECT * FROM patchproof_runs WHERE run_id = $1",
        &[json!(run_id)],
    )?)?
    .pop())
}

fn insert(sql: &mut dyn Sql, entry: &Entry) -> Result<()> {
    let Entry {
        run_id,
        created,
        origin,
        kind,
        repo,
        issue,
        state,
        work,
        doubtful,
        command,
        summary,
        ..
    } = entry;
    let values = json!([
        run_id,
        created,
        origin,
        kind,
        repo,
        issue,
        state,
        work,
        doubtful,
        command,
        summary.title
    ]);
    let statement = "INSERT INTO patchproof_runs
        (run_id, created, origin, kind, repo, issue, state, work, doubtful, command, title)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING";
    sql.rows(statement, values.as_array().map_or(&[], Vec::as_slice))
        .map(drop)
}

fn update(sql: &mut dyn Sql, run_id: &str, summary: &Summary) -> Result<()> {
    let Summary {
        title,
        result,
        reason,
        pr_url,
        cost_usd,
        tokens,
        seconds,
    } = summary;
    let values = json!([
        run_id,
        title,
        result,
        reason,
        pr_url,
        cost_usd,
        i64::try_from(*tokens).unwrap_or(i64::MAX),
        seconds
    ]);
    let statement = "UPDATE patchproof_runs SET title = COALESCE($2, title), result = $3, reason = $4, pr_url = $5,
        cost_usd = $6, tokens = $7, seconds = $8 WHERE run_id = $1";
    sql.rows(statement, values.as_array().map_or(&[], Vec::as_slice))
        .map(drop)
}

impl Ledger {
    pub fn embedded(path: &Path) -> Result<Self> {
        let opened = Sqlite::open(path).and_then(|database| Self::on(Box::new(database)));
        opened
            .with_context(|| format!("cannot use {}", path.display()))
            .hint("Move it away to start with an empty queue.")
    }

    pub fn on(database: Box<dyn Database>) -> Result<Self> {
        sql::migrate(&*database, "ledger", &SCHEMA).map(|()| Self(database))
    }

    fn transaction<T>(&self, mut work: impl FnMut(&mut dyn Sql) -> Result<T>) -> Result<T> {
        let mut result = None;
        self.0
            .exclusively(&mut |sql| work(sql).map(|value| result = Some(value)))?;
        result.context("the transaction did not run")
    }

    /// Records what a start of one of the server's runs has come to, and moves it to `state` if it is still running.
    /// What it has spent since the last time counts for today.
    pub fn record(
        &self,
        Entry { run_id, turn, .. }: &Entry,
        state: State,
        summary: &Summary,
    ) -> Result<()> {
        self.transaction(|sql| {
            let Some(earlier) = get(sql, run_id)?.filter(|now| now.turn == *turn) else {
                return Ok(());
            };
            let more = (summary.cost_usd.unwrap_or(0.0) - earlier.summary.cost_usd.unwrap_or(0.0))
                .max(0.0);
            let spend = "INSERT INTO patchproof_spending VALUES ($1, $2)
                ON CONFLICT (day) DO UPDATE SET cost_usd = patchproof_spending.cost_usd + $2";
            sql.rows(spend, &[json!(today()), json!(more)])?;
            if earlier.state != State::Running {
                let Summary { result, reason, .. } = earlier.summary;
                return update(
                    sql,
                    run_id,
                    &Summary {
                        result,
                        reason,
                        ..summary.clone()
                    },
                );
            }
            sql.rows(
                "UPDATE patchproof_runs SET state = $2 WHERE run_id = $1",
                &[json!(run_id), json!(state)],
            )?;
            update(sql, run_id, summary)
        })
    }

    /// Adds or refreshes the rows of the command line's runs.
    pub fn mirror(&self, entries: &[Entry]) -> Result<()> {
        self.transaction(|sql| {
            entries.iter().try_for_each(|entry| {
                insert(sql, entry)?;
                let statement =
                    "UPDATE patchproof_runs SET state = $2, kind = $3, repo = $4, issue = $5
                    WHERE run_id = $1 AND work IS NULL RETURNING run_id";
                let mirrored = sql.rows(
                    statement,
                    &[
                        json!(entry.run_id),
                        json!(entry.state),
                        json!(entry.kind),
                        json!(entry.repo),
                        json!(entry.issue),
                    ],
                )?;
                mirrored
                    .iter()
                    .try_for_each(|_| update(sql, &entry.run_id, &entry.summary))
            })
        })
    }

    /// For a run of the command line that was cleaned away.
    pub fn forget(&self, run_id: &str) -> Result<()> {
        self.0
            .rows(
                "DELETE FROM patchproof_runs WHERE run_id = $1 AND work IS NULL",
                &[json!(run_id)],
            )
            .map(drop)
    }

    /// The key called `name`, which becomes `fresh` if there is none yet.
    pub fn key(&self, name: &str, fresh: &str) -> Result<String> {
        self.0.rows(
            "INSERT INTO patchproof_keys VALUES ($1, $2) ON CONFLICT DO NOTHING",
            &[json!(name), json!(fresh)],
        )?;
        let rows = self.0.rows(
            "SELECT value FROM patchproof_keys WHERE name = $1",
            &[json!(name)],
        )?;
        rows.first()
            .and_then(|row| row["value"].as_str())
            .map(String::from)
            .context("the key was not stored")
    }
}
