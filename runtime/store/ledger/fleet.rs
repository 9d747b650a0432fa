//! Holds the part of the queue that only a fleet uses, where an execution of a Temporal workflow
//! drives each run.

use anyhow::{Context, Result};
use serde_json::json;

use super::entry::LedgerEntry;
use super::keys::{self, FLEET_KEY};
use super::limits::SpendingLimits;
use super::{queue, rows, spending};
use crate::store::sql::{Database, Transaction, parse_rows};

/// Stores the limits for the workers to read, which also marks the ledger as a fleet's.
pub fn store_limits(database: &dyn Database, limits: SpendingLimits) -> Result<()> {
    let statement = "INSERT INTO patchproof_keys VALUES ($1, $2)
        ON CONFLICT (name) DO UPDATE SET value = $2";
    let limits_json = serde_json::to_string(&limits)?;
    database.rows(statement, &[json!(FLEET_KEY), json!(limits_json)])?;
    Ok(())
}

pub fn load_limits(database: &dyn Database) -> Result<SpendingLimits> {
    let limits_json =
        keys::get(database, FLEET_KEY)?.context("no server has used this database")?;
    Ok(serde_json::from_str(&limits_json)?)
}

/// Assigns a run to `execution` and starts it if it can start. Returns the run's row in any case.
pub fn claim_for_execution(
    transaction: &mut dyn Transaction,
    run_id: &str,
    execution: &str,
    turn: i64,
    limits: SpendingLimits,
) -> Result<Option<LedgerEntry>> {
    // A running run whose worker was lost goes back to the queue, where it stays if there is no
    // money to start it again.
    let statement = "UPDATE patchproof_runs SET execution = $2, command = NULL, state = 'queued'
        WHERE run_id = $1 AND state IN ('queued', 'running') AND turn <= $3 RETURNING *";
    let parameters = [json!(run_id), json!(execution), json!(turn)];
    let assigned_entry = rows::parse_entry(transaction.rows(statement, &parameters)?)?;

    let available_usd = spending::available_now(transaction, limits, Some(run_id))?;
    if let Some(entry) = assigned_entry {
        // An approved run only has to publish, which costs nothing.
        let is_approved = entry.approved > 0;
        if available_usd > 0.0 || is_approved {
            return queue::mark_running(transaction, &entry, limits, available_usd, turn);
        }
    }
    rows::get(transaction, run_id)
}

/// Lists the runs that an execution should be driving, and that have no command pending.
pub fn runs_with_execution(database: &dyn Database) -> Result<Vec<LedgerEntry>> {
    let statement = "SELECT run_id, repo, issue, execution FROM patchproof_runs
        WHERE state IN ('queued', 'running') AND command IS NULL AND execution IS NOT NULL";
    parse_rows(database.rows(statement, &[])?)
}

/// Ends a run with `result`, if it still belongs to `execution` and has no command pending.
pub fn close_orphaned(
    transaction: &mut dyn Transaction,
    run_id: &str,
    execution: Option<&str>,
    result: &str,
    reason: &str,
) -> Result<()> {
    let statement = "UPDATE patchproof_runs SET state = 'done', result = $3, reason = $4
        WHERE run_id = $1 AND execution = $2 AND state <> 'done' AND command IS NULL";
    let parameters = [
        json!(run_id),
        json!(execution),
        json!(result),
        json!(reason),
    ];
    transaction.rows(statement, &parameters)?;
    Ok(())
}
