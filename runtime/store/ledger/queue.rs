//! A run's way through the ledger: queued, started within the day's allowance, and ended or queued again.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Entry, Ledger, State, get, insert, today};
use crate::store::sql::{Sql, parsed};

/// Marks a fleet's ledger, and holds its allowance.
pub(super) const FLEET_KEY: &str = "fleet";

pub enum Admission {
    Queued(String),
    /// This run is on the same issue already, or was started by the same delivery.
    Existing(String),
    Full,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Start,
    Approve,
    Cancel,
}

/// In USD.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    pub daily: f64,
    pub per_run: f64,
}

impl Allowance {
    /// With less than a fifth of its limit a run would most likely fail, and use up its place in the queue.
    pub fn is_used_up(self, spent: f64) -> bool {
        self.daily - spent < self.per_run.min(self.daily) / 5.0
    }

    /// What a run that starts now may spend, or 0. What running ones may still spend is set aside.
    pub(super) fn left(self, sql: &mut dyn Sql, besides: &str) -> Result<f64> {
        let statement = "SELECT (SELECT cost_usd FROM patchproof_spending WHERE day = $1) AS spent,
            sum(allowance - COALESCE(cost_usd, 0)) AS reserved FROM patchproof_runs
            WHERE state = 'running' AND allowance > COALESCE(cost_usd, 0) AND run_id <> $2";
        let row = sql
            .rows(statement, &[json!(today()), json!(besides)])?
            .pop()
            .unwrap_or_default();
        let [spent, reserved] = ["spent", "reserved"].map(|name| row[name].as_f64().unwrap_or(0.0));
        let left = self.daily - spent - reserved;
        Ok(
            if left >= self.per_run || reserved == 0.0 && !self.is_used_up(spent) {
                left
            } else {
                0.0
            },
        )
    }

    pub(super) fn start(
        self,
        sql: &mut dyn Sql,
        entry: &Entry,
        left: f64,
        turn: i64,
    ) -> Result<Option<Entry>> {
        let limit = self
            .per_run
            .min(entry.summary.cost_usd.unwrap_or(0.0) + left.max(f64::EPSILON));
        let statement = "UPDATE patchproof_runs SET state = 'running', result = NULL, command = NULL, allowance = $2,
            turn = $3 WHERE run_id = $1 RETURNING *";
        Ok(parsed(sql.rows(statement, &[json!(entry.run_id), json!(limit), json!(turn)])?)?.pop())
    }
}

fn first_id(rows: Vec<Value>) -> Option<String> {
    Some(rows.first()?["run_id"].as_str()?.to_owned())
}

impl Ledger {
    /// Queues `entry`, unless its `delivery` or its issue is known or `most_queued` are waiting.
    pub fn admit(
        &self,
        entry: &Entry,
        delivery: Option<&str>,
        most_queued: u32,
    ) -> Result<Admission> {
        self.transaction(|sql| {
            let seen = sql.rows("SELECT run_id FROM patchproof_deliveries WHERE id = $1", &[json!(delivery)])?;
            if let Some(run_id) = first_id(seen) {
                return Ok(Admission::Existing(run_id));
            }
            // A follow-up that has begun has read its feedback, so newer feedback needs another.
            let same = "SELECT run_id FROM patchproof_runs WHERE issue = $1 AND lower(repo) = lower($2) AND kind = $3
                AND work IS NOT NULL AND (state = 'queued' OR state <> 'done' AND kind = 'run')
                AND (doubtful = 0 OR doubtful = $4) LIMIT 1";
            let subject = [json!(entry.issue), json!(entry.repo), json!(entry.kind), json!(entry.doubtful)];
            let existing = first_id(sql.rows(same, &subject)?);
            if existing.is_none() {
                let queued = sql.rows("SELECT count(*) AS queued FROM patchproof_runs WHERE state = 'queued'", &[])?;
                if queued.first().and_then(|row| row["queued"].as_u64()) >= Some(most_queued.into()) {
                    return Ok(Admission::Full);
                }
                insert(sql, &Entry { command: Some(Command::Start), ..entry.clone() })?;
            }
            if let Some(delivery) = delivery {
                let run_id = existing.as_ref().unwrap_or(&entry.run_id);
                sql.rows("INSERT INTO patchproof_deliveries VALUES ($1, $2)", &[json!(delivery), json!(run_id)])?;
            }
            Ok(existing.map_or(Admission::Queued(entry.run_id.clone()), Admission::Existing))
        })
    }

    /// Starts the oldest queued run whose issue or pull request no other is working or waiting on.
    /// With nothing left to spend, only one that has just to be published.
    pub fn claim(&self, allowance: Allowance) -> Result<Option<Entry>> {
        let statement = "SELECT * FROM patchproof_runs AS own WHERE state = 'queued' AND approved + $1 > 0
            AND NOT EXISTS (
                SELECT 1 FROM patchproof_runs WHERE issue = own.issue AND lower(repo) = lower(own.repo)
                    AND work IS NOT NULL AND (state = 'running' OR state = 'awaiting_approval' AND own.approved = 0))
            ORDER BY created LIMIT 1";
        self.transaction(|sql| {
            let left = allowance.left(sql, "")?;
            let next: Option<Entry> =
                parsed(sql.rows(statement, &[json!(u8::from(left > 0.0))])?)?.pop();
            let turn = |entry: &Entry| Timestamp::now().as_microsecond().max(entry.turn + 1);
            next.map_or(Ok(None), |entry| {
                allowance.start(sql, &entry, left, turn(&entry))
            })
        })
    }

    /// Puts back what was running when the last dispatcher stopped.
    pub fn requeue(&self) -> Result<usize> {
        let statement = "UPDATE patchproof_runs SET state = 'queued', command = 'start'
            WHERE state = 'running' AND work IS NOT NULL RETURNING run_id";
        Ok(self.0.rows(statement, &[])?.len())
    }

    /// Ends one of the server's runs with `result`, if it is in one of the states `from`. Gives whether it was.
    pub fn close(&self, run_id: &str, from: &[State], result: &str, reason: &str) -> Result<bool> {
        let statement = "UPDATE patchproof_runs SET state = 'done', result = $2, reason = $3,
            command = CASE WHEN state = 'running' OR execution IS NOT NULL THEN 'cancel' END WHERE run_id = $1";
        self.transaction(|sql| {
            let applies = get(sql, run_id)?
                .is_some_and(|entry| entry.work.is_some() && from.contains(&entry.state));
            if applies {
                sql.rows(statement, &[json!(run_id), json!(result), json!(reason)])?;
            }
            Ok(applies)
        })
    }

    /// Queues a run that waits for approval. Gives whether it did wait.
    pub fn approve(&self, run_id: &str) -> Result<bool> {
        let statement = "UPDATE patchproof_runs SET state = 'queued', result = NULL, approved = 1, command = 'approve'
            WHERE run_id = $1 AND state = 'awaiting_approval' RETURNING run_id";
        Ok(!self.0.rows(statement, &[json!(run_id)])?.is_empty())
    }

    /// Queues one of the server's runs again, if it is done and has wound down. Gives whether it was.
    pub fn reopen(&self, run_id: &str) -> Result<bool> {
        let statement =
            "UPDATE patchproof_runs SET state = 'queued', result = NULL, command = 'start', execution = NULL
            WHERE run_id = $1 AND state = 'done' AND command IS NULL AND work IS NOT NULL RETURNING run_id";
        Ok(!self.0.rows(statement, &[json!(run_id)])?.is_empty())
    }

    /// The runs for which `command` has yet to be carried out, the oldest first.
    pub fn commanded(&self, command: Command) -> Result<Vec<Entry>> {
        let statement = "SELECT run_id, repo, issue, turn, execution FROM patchproof_runs WHERE command = $1 ORDER BY created";
        parsed(self.0.rows(statement, &[json!(command)])?)
    }

    /// Notes that `command` is carried out, and by which execution if it took a new one.
    pub fn acknowledge(
        &self,
        run_id: &str,
        command: Command,
        execution: Option<&str>,
    ) -> Result<()> {
        let statement =
            "UPDATE patchproof_runs SET command = NULL, execution = COALESCE($3, execution)
            WHERE run_id = $1 AND command = $2";
        self.0
            .rows(
                statement,
                &[json!(run_id), json!(command), json!(execution)],
            )
            .map(drop)
    }

    /// Whether this process is the one that may start runs. In a fleet's ledger, none is.
    pub fn leads(&self) -> Result<bool> {
        let marks = self.0.rows(
            "SELECT name FROM patchproof_keys WHERE name = $1",
            &[json!(FLEET_KEY)],
        )?;
        Ok(marks.is_empty() && self.0.leads()?)
    }
}
