//! The part of the queue that only a fleet uses, where an execution of a workflow has each run.

use anyhow::{Context, Result};
use serde_json::json;

use super::queue::FLEET_KEY;
use super::{Allowance, Entry, Ledger, get};
use crate::store::sql::parsed;

impl Ledger {
    /// From now on only workers start runs, within `allowance`.
    pub fn hand_to_fleet(&self, allowance: Allowance) -> Result<()> {
        let statement = "INSERT INTO patchproof_keys VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";
        self.0
            .rows(
                statement,
                &[json!(FLEET_KEY), json!(serde_json::to_string(&allowance)?)],
            )
            .map(drop)
    }

    pub fn fleet_allowance(&self) -> Result<Allowance> {
        let row = self
            .0
            .rows(
                "SELECT value FROM patchproof_keys WHERE name = $1",
                &[json!(FLEET_KEY)],
            )?
            .pop();
        Ok(serde_json::from_str(
            row.unwrap_or_default()["value"]
                .as_str()
                .context("no server has used this database")?,
        )?)
    }

    /// Gives the run to `execution` and starts it, if it is due, no later `turn` has begun and the allowance permits.
    /// Gives its row either way.
    pub fn begin(
        &self,
        run_id: &str,
        execution: &str,
        turn: i64,
        allowance: Allowance,
    ) -> Result<Option<Entry>> {
        self.transaction(|sql| {
            let statement =
                "UPDATE patchproof_runs SET execution = $2, command = NULL, state = 'queued'
                WHERE run_id = $1 AND state IN ('queued', 'running') AND turn <= $3 RETURNING *";
            let due = parsed::<Entry>(
                sql.rows(statement, &[json!(run_id), json!(execution), json!(turn)])?,
            )?
            .pop();
            let left = allowance.left(sql, run_id)?;
            match due.filter(|entry| left > 0.0 || entry.approved > 0) {
                Some(entry) => allowance.start(sql, &entry, left, turn),
                None => get(sql, run_id),
            }
        })
    }

    /// The runs that an execution should be taking further.
    pub fn entrusted(&self) -> Result<Vec<Entry>> {
        let statement = "SELECT run_id, repo, issue, execution FROM patchproof_runs
            WHERE state IN ('queued', 'running') AND command IS NULL AND execution IS NOT NULL";
        parsed(self.0.rows(statement, &[])?)
    }

    /// Ends a run whose `execution` has ended, unless another has it by now or is about to.
    pub fn lose(
        &self,
        run_id: &str,
        execution: Option<&str>,
        result: &str,
        reason: &str,
    ) -> Result<()> {
        let statement = "UPDATE patchproof_runs SET state = 'done', result = $3, reason = $4
            WHERE run_id = $1 AND execution = $2 AND state <> 'done' AND command IS NULL";
        let values = [
            json!(run_id),
            json!(execution),
            json!(result),
            json!(reason),
        ];
        self.transaction(|sql| sql.rows(statement, &values).map(drop))
    }
}
