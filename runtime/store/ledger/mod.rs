//! The server's record of runs: its queue, and a row for each run to list it by. Journals hold the rest.

mod queries;

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
pub use queries::{Filter, Tally};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

#[derive(Clone, Default, Serialize, Deserialize)]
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
    #[serde(default)]
    pub approved: u8,
    #[serde(flatten)]
    pub summary: Summary,
}

/// What a run has come to so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    pub title: Option<String>,
    /// The run's status once it has one, or `cancelled`, `rejected` or `interrupted`.
    pub result: Option<String>,
    pub reason: Option<String>,
    pub pr_url: Option<String>,
    pub cost_usd: Option<f64>,
    pub tokens: u64,
    pub seconds: f64,
}

pub enum Admission {
    Queued(String),
    /// This run is on the same issue already, or was started by the same delivery.
    Existing(String),
    Full,
}

fn today() -> String {
    Timestamp::now().strftime("%Y-%m-%d").to_string()
}

fn first_id(rows: Vec<Value>) -> Option<String> {
    Some(rows.first()?["run_id"].as_str()?.to_owned())
}

fn insert(sql: &mut dyn Sql, entry: &Entry) -> Result<()> {
    let Entry { run_id, created, origin, kind, repo, issue, state, work, summary, .. } = entry;
    let values = json!([run_id, created, origin, kind, repo, issue, state, work, summary.title]);
    let statement = "INSERT INTO patchproof_runs (run_id, created, origin, kind, repo, issue, state, work, title)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING";
    sql.rows(statement, values.as_array().map_or(&[], Vec::as_slice)).map(drop)
}

fn update(sql: &mut dyn Sql, run_id: &str, summary: &Summary) -> Result<()> {
    let Summary { title, result, reason, pr_url, cost_usd, tokens, seconds } = summary;
    let values =
        json!([run_id, title, result, reason, pr_url, cost_usd, i64::try_from(*tokens).unwrap_or(i64::MAX), seconds]);
    let statement = "UPDATE patchproof_runs SET title = COALESCE($2, title), result = $3, reason = $4, pr_url = $5,
        cost_usd = $6, tokens = $7, seconds = $8 WHERE run_id = $1";
    sql.rows(statement, values.as_array().map_or(&[], Vec::as_slice)).map(drop)
}

impl Ledger {
    pub fn embedded(path: &Path) -> Result<Self> {
        let opened = Sqlite::open(path).and_then(|database| Self::on(Box::new(database)));
        opened
            .with_context(|| format!("cannot use {}", path.display()))
            .hint("Move it away to start with an empty queue.")
    }

    fn on(database: Box<dyn Database>) -> Result<Self> {
        sql::migrate(&*database, "ledger", &SCHEMA).map(|()| Self(database))
    }

    fn transaction<T>(&self, mut work: impl FnMut(&mut dyn Sql) -> Result<T>) -> Result<T> {
        let mut result = None;
        self.0.exclusively(&mut |sql| work(sql).map(|value| result = Some(value)))?;
        result.context("the transaction did not run")
    }

    /// Queues `entry`, unless its `delivery` or its issue is known or `most_queued` are waiting.
    pub fn admit(&self, entry: &Entry, delivery: Option<&str>, most_queued: u32) -> Result<Admission> {
        self.transaction(|sql| {
            let seen = sql.rows("SELECT run_id FROM patchproof_deliveries WHERE id = $1", &[json!(delivery)])?;
            if let Some(run_id) = first_id(seen) {
                return Ok(Admission::Existing(run_id));
            }
            // A follow-up that has begun has read its feedback, so newer feedback needs another.
            let same = "SELECT run_id FROM patchproof_runs WHERE issue = $1 AND lower(repo) = lower($2) AND kind = $3
                AND work IS NOT NULL AND (state = 'queued' OR state <> 'done' AND kind = 'run') LIMIT 1";
            let existing = first_id(sql.rows(same, &[json!(entry.issue), json!(entry.repo), json!(entry.kind)])?);
            if existing.is_none() {
                let queued = sql.rows("SELECT count(*) AS queued FROM patchproof_runs WHERE state = 'queued'", &[])?;
                if queued.first().and_then(|row| row["queued"].as_u64()) >= Some(most_queued.into()) {
                    return Ok(Admission::Full);
                }
                insert(sql, entry)?;
            }
            if let Some(delivery) = delivery {
                let run_id = existing.as_ref().unwrap_or(&entry.run_id);
                sql.rows("INSERT INTO patchproof_deliveries VALUES ($1, $2)", &[json!(delivery), json!(run_id)])?;
            }
            Ok(existing.map_or(Admission::Queued(entry.run_id.clone()), Admission::Existing))
        })
    }

    /// Takes the oldest queued run whose issue or pull request no other is working on.
    /// Without `may_spend`, only one that has just to be published.
    pub fn claim(&self, may_spend: bool) -> Result<Option<Entry>> {
        let statement =
            "UPDATE patchproof_runs SET state = 'running', result = NULL WHERE state = 'queued' AND run_id = (
            SELECT run_id FROM patchproof_runs AS own WHERE state = 'queued' AND approved + $1 > 0 AND NOT EXISTS (
                SELECT 1 FROM patchproof_runs WHERE issue = own.issue AND state = 'running'
                    AND lower(repo) = lower(own.repo) AND work IS NOT NULL)
            ORDER BY created LIMIT 1) RETURNING *";
        Ok(parsed(self.0.rows(statement, &[json!(u8::from(may_spend))])?)?.pop())
    }

    /// Puts back what was running when the server last stopped.
    pub fn requeue(&self) -> Result<usize> {
        let statement =
            "UPDATE patchproof_runs SET state = 'queued' WHERE state = 'running' AND work IS NOT NULL RETURNING run_id";
        Ok(self.0.rows(statement, &[])?.len())
    }

    /// Ends one of the server's runs with `result`, if it is in the state `from`. Gives whether it was.
    pub fn close(&self, run_id: &str, from: State, result: &str, reason: &str) -> Result<bool> {
        let statement = "UPDATE patchproof_runs SET state = 'done', result = $3, reason = $4
            WHERE run_id = $1 AND state = $2 AND work IS NOT NULL RETURNING run_id";
        Ok(!self.0.rows(statement, &[json!(run_id), json!(from), json!(result), json!(reason)])?.is_empty())
    }

    /// Queues one of the server's runs again, if it is in the state `from`. Gives whether it was.
    pub fn reopen(&self, run_id: &str, from: State) -> Result<bool> {
        let statement = "UPDATE patchproof_runs SET state = 'queued', result = NULL, approved = approved + $3
            WHERE run_id = $1 AND state = $2 AND work IS NOT NULL RETURNING run_id";
        let approves = u8::from(from == State::AwaitingApproval);
        Ok(!self.0.rows(statement, &[json!(run_id), json!(from), json!(approves)])?.is_empty())
    }

    /// Records what one of the server's runs has come to, and moves it to `state` if it is still running.
    /// What it has spent since the last time counts for today.
    pub fn record(&self, run_id: &str, state: State, summary: &Summary) -> Result<()> {
        self.transaction(|sql| {
            let rows = sql.rows("SELECT * FROM patchproof_runs WHERE run_id = $1", &[json!(run_id)])?;
            let Some(earlier) = parsed::<Entry>(rows)?.pop() else { return Ok(()) };
            if earlier.state != State::Running && state == State::Running && earlier.summary.seconds > summary.seconds {
                // A look at the journal that the run's end has overtaken.
                return Ok(());
            }
            let more = (summary.cost_usd.unwrap_or(0.0) - earlier.summary.cost_usd.unwrap_or(0.0)).max(0.0);
            let spend = "INSERT INTO patchproof_spending VALUES ($1, $2)
                ON CONFLICT (day) DO UPDATE SET cost_usd = patchproof_spending.cost_usd + $2";
            sql.rows(spend, &[json!(today()), json!(more)])?;
            if earlier.state != State::Running {
                let Summary { result, reason, .. } = earlier.summary;
                return update(sql, run_id, &Summary { result, reason, ..summary.clone() });
            }
            sql.rows("UPDATE patchproof_runs SET state = $2 WHERE run_id = $1", &[json!(run_id), json!(state)])?;
            update(sql, run_id, summary)
        })
    }

    /// Adds or refreshes the rows of the command line's runs.
    pub fn mirror(&self, entries: &[Entry]) -> Result<()> {
        self.transaction(|sql| {
            entries.iter().try_for_each(|entry| {
                insert(sql, entry)?;
                let statement = "UPDATE patchproof_runs SET state = $2, kind = $3, repo = $4, issue = $5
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
                mirrored.iter().try_for_each(|_| update(sql, &entry.run_id, &entry.summary))
            })
        })
    }

    /// For a run of the command line that was cleaned away.
    pub fn forget(&self, run_id: &str) -> Result<()> {
        self.0.rows("DELETE FROM patchproof_runs WHERE run_id = $1 AND work IS NULL", &[json!(run_id)]).map(drop)
    }

    /// The key called `name`, which becomes `fresh` if there is none yet.
    pub fn key(&self, name: &str, fresh: &str) -> Result<String> {
        self.0
            .rows("INSERT INTO patchproof_keys VALUES ($1, $2) ON CONFLICT DO NOTHING", &[json!(name), json!(fresh)])?;
        let rows = self.0.rows("SELECT value FROM patchproof_keys WHERE name = $1", &[json!(name)])?;
        rows.first().and_then(|row| row["value"].as_str()).map(String::from).context("the key was not stored")
    }
}
