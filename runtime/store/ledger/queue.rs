//! Moves the server's runs from state to state: queued, running, awaiting approval and done.
//!
//! Most of these functions carry out the `Ledger` method of the same name, which documents them.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::entry::{LedgerEntry, PendingCommand, QueueState, Summary};
use super::limits::SpendingLimits;
use super::{rows, spending};
use crate::store::sql::{Database, Transaction, parse_rows};

/// What became of a request to queue a run.
pub enum EnqueueOutcome {
    /// The run was queued, and has this id.
    Queued(String),
    /// The run with this id is on the same issue already, or came from the same delivery.
    Existing(String),
    /// Too many runs are waiting.
    Full,
}

/// Queues `entry`, unless it is a duplicate or the queue is full.
pub fn enqueue(
    transaction: &mut dyn Transaction,
    entry: &LedgerEntry,
    delivery_id: Option<&str>,
    max_queued: u32,
) -> Result<EnqueueOutcome> {
    if let Some(run_id) = run_for_delivery(transaction, delivery_id)? {
        return Ok(EnqueueOutcome::Existing(run_id));
    }

    if let Some(run_id) = find_duplicate(transaction, entry)? {
        record_delivery(transaction, delivery_id, &run_id)?;
        return Ok(EnqueueOutcome::Existing(run_id));
    }

    if is_full(transaction, max_queued)? {
        return Ok(EnqueueOutcome::Full);
    }

    let queued_entry = LedgerEntry {
        command: Some(PendingCommand::Start),
        ..entry.clone()
    };
    rows::insert(transaction, &queued_entry)?;
    record_delivery(transaction, delivery_id, &entry.run_id)?;
    Ok(EnqueueOutcome::Queued(queued_entry.run_id))
}

fn run_for_delivery(
    transaction: &mut dyn Transaction,
    delivery_id: Option<&str>,
) -> Result<Option<String>> {
    let statement = "SELECT run_id FROM patchproof_deliveries WHERE id = $1";
    let rows = transaction.rows(statement, &[json!(delivery_id)])?;
    Ok(first_run_id(&rows))
}

fn record_delivery(
    transaction: &mut dyn Transaction,
    delivery_id: Option<&str>,
    run_id: &str,
) -> Result<()> {
    if let Some(delivery_id) = delivery_id {
        let statement = "INSERT INTO patchproof_deliveries VALUES ($1, $2)";
        transaction.rows(statement, &[json!(delivery_id), json!(run_id)])?;
    }
    Ok(())
}

/// Finds a run of the server's that makes `entry` unnecessary.
///
/// A `run` counts until it is done. A follow-up counts only while it is queued, because once it has
/// started it has read its feedback, and newer feedback needs another. A run whose sender is
/// unconfirmed may yet be refused, so it never stands in for one whose sender is confirmed.
fn find_duplicate(
    transaction: &mut dyn Transaction,
    entry: &LedgerEntry,
) -> Result<Option<String>> {
    let statement = "SELECT run_id FROM patchproof_runs
        WHERE issue = $1 AND lower(repo) = lower($2) AND kind = $3
            AND work IS NOT NULL
            AND (state = 'queued' OR state <> 'done' AND kind = 'run')
            AND (doubtful = 0 OR doubtful = $4)
        LIMIT 1";
    let parameters = [
        json!(entry.issue),
        json!(entry.repo),
        json!(entry.kind),
        json!(entry.is_sender_unconfirmed),
    ];
    Ok(first_run_id(&transaction.rows(statement, &parameters)?))
}

fn is_full(transaction: &mut dyn Transaction, max_queued: u32) -> Result<bool> {
    let statement = "SELECT count(*) AS queued FROM patchproof_runs WHERE state = 'queued'";
    let rows = transaction.rows(statement, &[])?;
    let queued_count = rows.first().and_then(|row| row["queued"].as_u64());
    Ok(queued_count.is_some_and(|count| count >= u64::from(max_queued)))
}

fn first_run_id(rows: &[Value]) -> Option<String> {
    rows.first()?["run_id"].as_str().map(String::from)
}

/// Starts the oldest queued run that can start, and returns it.
pub fn claim(
    transaction: &mut dyn Transaction,
    limits: SpendingLimits,
) -> Result<Option<LedgerEntry>> {
    let available_usd = spending::available_now(transaction, limits, None)?;
    let has_money = available_usd > 0.0;

    // `approved + $1 > 0` holds if the run is approved or there is money. The subquery looks for
    // another run on the same issue that must finish first.
    let statement = "SELECT * FROM patchproof_runs AS candidate
        WHERE state = 'queued' AND approved + $1 > 0
            AND NOT EXISTS (
                SELECT 1 FROM patchproof_runs
                WHERE issue = candidate.issue AND lower(repo) = lower(candidate.repo)
                    AND work IS NOT NULL
                    AND (state = 'running' OR state = 'awaiting_approval' AND candidate.approved = 0))
        ORDER BY created LIMIT 1";
    let candidates = transaction.rows(statement, &[json!(u8::from(has_money))])?;
    let Some(entry) = rows::parse_entry(candidates)? else {
        return Ok(None);
    };

    // The turn must grow even if the clock has been set back.
    let turn = Timestamp::now().as_microsecond().max(entry.turn + 1);
    mark_running(transaction, &entry, limits, available_usd, turn)
}

/// Starts a new `turn` of a run, with the cost limit that `available_usd` permits. Returns the
/// updated row.
pub fn mark_running(
    transaction: &mut dyn Transaction,
    entry: &LedgerEntry,
    limits: SpendingLimits,
    available_usd: f64,
    turn: i64,
) -> Result<Option<LedgerEntry>> {
    let cost_so_far = entry.summary.cost_usd.unwrap_or(0.0);
    let limits = SpendingLimits {
        per_run: entry.own_cost_limit().unwrap_or(limits.per_run),
        ..limits
    };
    let cost_limit = limits.cost_limit(cost_so_far, available_usd);

    let statement = "UPDATE patchproof_runs
        SET state = 'running', result = NULL, command = NULL, allowance = $2, turn = $3
        WHERE run_id = $1 RETURNING *";
    let parameters = [json!(entry.run_id), json!(cost_limit), json!(turn)];
    rows::parse_entry(transaction.rows(statement, &parameters)?)
}

/// Stores the `summary` and the `state` that the start of a run described by `entry` has reached.
pub fn record_progress(
    transaction: &mut dyn Transaction,
    entry: &LedgerEntry,
    state: QueueState,
    summary: &Summary,
) -> Result<()> {
    let run_id = &entry.run_id;
    let Some(stored_entry) = rows::get(transaction, run_id)? else {
        return Ok(());
    };
    let was_started_again = stored_entry.turn != entry.turn;
    if was_started_again {
        return Ok(());
    }

    let previous_cost = stored_entry.summary.cost_usd.unwrap_or(0.0);
    let added_cost = summary.cost_usd.unwrap_or(0.0) - previous_cost;
    spending::add_to_today(transaction, added_cost.max(0.0))?;

    if stored_entry.state != QueueState::Running {
        // Something else, such as a cancellation, has moved the run on. Its result stands, and only
        // the figures are brought up to date.
        let merged_summary = Summary {
            result: stored_entry.summary.result,
            reason: stored_entry.summary.reason,
            ..summary.clone()
        };
        return rows::update_summary(transaction, run_id, &merged_summary);
    }

    let statement = "UPDATE patchproof_runs SET state = $2 WHERE run_id = $1";
    transaction.rows(statement, &[json!(run_id), json!(state)])?;
    rows::update_summary(transaction, run_id, summary)
}

pub fn requeue_running(database: &dyn Database) -> Result<usize> {
    let statement = "UPDATE patchproof_runs SET state = 'queued', command = 'start'
        WHERE state = 'running' AND work IS NOT NULL RETURNING run_id";
    Ok(database.rows(statement, &[])?.len())
}

pub fn close(
    transaction: &mut dyn Transaction,
    run_id: &str,
    from_states: &[QueueState],
    result: &str,
    reason: &str,
) -> Result<bool> {
    let Some(entry) = rows::get(transaction, run_id)? else {
        return Ok(false);
    };
    let is_server_run = entry.work.is_some();
    if !is_server_run || !from_states.contains(&entry.state) {
        return Ok(false);
    }

    // If a process or a workflow is working on the run, the dispatcher must still cancel that.
    let statement = "UPDATE patchproof_runs SET state = 'done', result = $2, reason = $3,
            command = CASE WHEN state = 'running' OR execution IS NOT NULL THEN 'cancel' END
        WHERE run_id = $1";
    transaction.rows(statement, &[json!(run_id), json!(result), json!(reason)])?;
    Ok(true)
}

pub fn approve(database: &dyn Database, run_id: &str) -> Result<bool> {
    let statement = "UPDATE patchproof_runs
        SET state = 'queued', result = NULL, approved = 1, command = 'approve'
        WHERE run_id = $1 AND state = 'awaiting_approval' RETURNING run_id";
    let updated_rows = database.rows(statement, &[json!(run_id)])?;
    Ok(!updated_rows.is_empty())
}

pub fn correct_cancellation(
    database: &dyn Database,
    entry: &LedgerEntry,
    result: &str,
    reason: &str,
) -> Result<bool> {
    let statement = "UPDATE patchproof_runs SET result = $3, reason = $4
        WHERE run_id = $1 AND turn = $2 AND result = 'cancelled' RETURNING run_id";
    let parameters = [
        json!(entry.run_id),
        json!(entry.turn),
        json!(result),
        json!(reason),
    ];
    Ok(!database.rows(statement, &parameters)?.is_empty())
}

pub fn reopen(database: &dyn Database, run_id: &str, work: &str) -> Result<bool> {
    let statement = "UPDATE patchproof_runs
        SET state = 'queued', result = NULL, command = 'start', execution = NULL, work = $2
        WHERE run_id = $1 AND state = 'done' AND command IS NULL AND work IS NOT NULL
        RETURNING run_id";
    let updated_rows = database.rows(statement, &[json!(run_id), json!(work)])?;
    Ok(!updated_rows.is_empty())
}

pub fn runs_with_command(
    database: &dyn Database,
    command: PendingCommand,
) -> Result<Vec<LedgerEntry>> {
    let statement = "SELECT run_id, repo, issue, turn, execution FROM patchproof_runs
        WHERE command = $1 ORDER BY created";
    parse_rows(database.rows(statement, &[json!(command)])?)
}

/// Clears a run's pending `command`. If another command has replaced it meanwhile, that one stays.
pub fn acknowledge(
    database: &dyn Database,
    run_id: &str,
    command: PendingCommand,
    execution: Option<&str>,
) -> Result<()> {
    let statement = "UPDATE patchproof_runs SET command = NULL, execution = COALESCE($3, execution)
        WHERE run_id = $1 AND command = $2";
    let parameters = [json!(run_id), json!(command), json!(execution)];
    database.rows(statement, &parameters)?;
    Ok(())
}
