//! Removes old runs from PostgreSQL, if the settings ask for that.

use std::num::NonZeroU32;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::database::Postgres;

const PRUNING_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// A small batch keeps one statement from holding the connection for long.
const RUNS_PER_BATCH: i64 = 100;

/// This removes up to `$2` runs that are done, and that nothing has written to for `$1` days. A
/// journal takes its events and files with it, and that of an attempt is named after its run.
const REMOVE_EXPIRED_RUNS: &str = "
    WITH expired AS (
        SELECT run_id FROM patchproof_runs AS run
        WHERE state = 'done' AND command IS NULL
            AND created < extract(epoch FROM now() - make_interval(days => $1)) * 1000000
            AND NOT EXISTS (
                SELECT 1 FROM patchproof_journals AS journal
                WHERE journal.run_id = run.run_id
                    AND held_until >= now() - make_interval(days => $1))
        LIMIT $2 FOR UPDATE SKIP LOCKED
    ), journals AS (
        DELETE FROM patchproof_journals AS journal USING expired
        WHERE starts_with(journal.run_id, expired.run_id)
    ), deliveries AS (
        DELETE FROM patchproof_deliveries WHERE run_id IN (SELECT run_id FROM expired)
    )
    DELETE FROM patchproof_runs WHERE run_id IN (SELECT run_id FROM expired) RETURNING 1";
/// PostgreSQL's dates do not reach back much further, and no run is so old.
const MAX_RETENTION_DAYS: u32 = 100_000;

/// Starts a thread that removes the expired runs now, and then every hour until the process ends.
pub fn prune_regularly(database: Postgres, retention_days: NonZeroU32) {
    let days = retention_days.get().min(MAX_RETENTION_DAYS).cast_signed();
    thread::spawn(move || {
        loop {
            match remove_expired_runs(&database, days) {
                Ok(0) => {}
                Ok(runs) => tracing::info!(runs, "removed the runs past their retention"),
                Err(error) => tracing::warn!("old runs stay for now: {error:#}"),
            }
            thread::sleep(PRUNING_INTERVAL);
        }
    });
}

/// Returns how many runs were removed.
fn remove_expired_runs(database: &Postgres, days: i32) -> Result<usize> {
    let mut removed_count = 0;
    loop {
        let rows = database.query(REMOVE_EXPIRED_RUNS, &[&days, &RUNS_PER_BATCH])?;
        if rows.is_empty() {
            return Ok(removed_count);
        }
        removed_count += rows.len();
    }
}
