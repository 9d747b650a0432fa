//! Reads and writes one run's row at a time.

use anyhow::Result;
use serde_json::{Value, json};

use super::entry::{LedgerEntry, QueueState, Summary};
use crate::store::sql::{Database, Transaction, parse_rows};

/// This statement selects the row of the run `$1`.
pub const SELECT_RUN: &str = "SELECT * FROM patchproof_runs WHERE run_id = $1";

/// Parses the result of a statement that returns at most one run.
pub fn parse_entry(rows: Vec<Value>) -> Result<Option<LedgerEntry>> {
    Ok(parse_rows(rows)?.pop())
}

pub fn get(transaction: &mut dyn Transaction, run_id: &str) -> Result<Option<LedgerEntry>> {
    parse_entry(transaction.rows(SELECT_RUN, &[json!(run_id)])?)
}

/// Adds a row for `entry`, unless its run has one already.
pub fn insert(transaction: &mut dyn Transaction, entry: &LedgerEntry) -> Result<()> {
    let statement = "INSERT INTO patchproof_runs
        (run_id, created, origin, kind, repo, issue, state, work, doubtful, command, title)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING";
    let parameters = [
        json!(entry.run_id),
        json!(entry.created),
        json!(entry.origin),
        json!(entry.kind),
        json!(entry.repo),
        json!(entry.issue),
        json!(entry.state),
        json!(entry.work),
        json!(entry.is_sender_unconfirmed),
        json!(entry.command),
        json!(entry.summary.title),
    ];
    transaction.rows(statement, &parameters)?;
    Ok(())
}

/// Replaces a run's summary. The stored title stays if `summary` has none.
pub fn update_summary(
    transaction: &mut dyn Transaction,
    run_id: &str,
    summary: &Summary,
) -> Result<()> {
    let statement = "UPDATE patchproof_runs
        SET title = COALESCE($2, title), result = $3, reason = $4, pr_url = $5,
            cost_usd = $6, tokens = $7, seconds = $8
        WHERE run_id = $1";
    // Both databases have only signed integers.
    let tokens = i64::try_from(summary.tokens).unwrap_or(i64::MAX);
    let parameters = [
        json!(run_id),
        json!(summary.title),
        json!(summary.result),
        json!(summary.reason),
        json!(summary.pr_url),
        json!(summary.cost_usd),
        json!(tokens),
        json!(summary.seconds),
    ];
    transaction.rows(statement, &parameters)?;
    Ok(())
}

/// Adds or refreshes the row of a command-line run. A row of the server's is left unchanged.
pub fn upsert_cli_run(transaction: &mut dyn Transaction, entry: &LedgerEntry) -> Result<()> {
    insert(transaction, entry)?;

    let statement = "UPDATE patchproof_runs SET state = $2, kind = $3, repo = $4, issue = $5
        WHERE run_id = $1 AND work IS NULL RETURNING run_id";
    let parameters = [
        json!(entry.run_id),
        json!(entry.state),
        json!(entry.kind),
        json!(entry.repo),
        json!(entry.issue),
    ];
    let is_cli_run = !transaction.rows(statement, &parameters)?.is_empty();
    if is_cli_run {
        update_summary(transaction, &entry.run_id, &entry.summary)?;
    }
    Ok(())
}

pub fn record_takeover(
    transaction: &mut dyn Transaction,
    run_id: &str,
    turn: i64,
    state: QueueState,
    summary: &Summary,
) -> Result<()> {
    // The server pays for nothing of this start, so it reserves no money for it.
    let statement = "UPDATE patchproof_runs SET state = $2, turn = $3, allowance = 0
        WHERE run_id = $1 AND state <> 'queued' AND turn < $3 RETURNING run_id";
    let parameters = [json!(run_id), json!(state), json!(turn)];
    if !transaction.rows(statement, &parameters)?.is_empty() {
        update_summary(transaction, run_id, summary)?;
    }
    Ok(())
}

/// Removes the row of a command-line run. A row of the server's is left in place.
pub fn delete_cli_run(database: &dyn Database, run_id: &str) -> Result<()> {
    let statement = "DELETE FROM patchproof_runs WHERE run_id = $1 AND work IS NULL";
    database.rows(statement, &[json!(run_id)])?;
    Ok(())
}
