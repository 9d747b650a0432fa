//! Writes to a run in PostgreSQL, for as long as no other worker has taken the run over.
//!
//! A worker that seems dead may only be slow, so waiting for it to release a lock is no option.
//! Instead, each start of a run has a higher `turn`, and only the latest turn can write. A run
//! stores each push before it makes it, so an earlier turn cannot push anything new either.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tokio_postgres::types::ToSql;

use super::database::Postgres;
use crate::network::Interrupt;
use crate::store::RunWriter;

const LEASE_SECONDS: f64 = 10.0;
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const TAKEN_OVER: &str = "another worker has taken the run over";

/// Runs statements that take effect only while `turn` is the run's latest turn.
#[derive(Clone)]
pub struct TurnWriter {
    pub database: Postgres,
    pub run_id: String,
    pub turn: i64,
    /// This is raised when a write finds that a later turn has taken the run over.
    pub taken_over: Interrupt,
}

impl TurnWriter {
    /// Makes this turn the run's latest, unless a later one has started. A new run is created.
    fn take_over(&self) -> Result<()> {
        let statement = "INSERT INTO patchproof_journals AS old \
            VALUES ($1, $2, now() + make_interval(secs => $3))
            ON CONFLICT (run_id) DO UPDATE SET turn = $2, held_until = excluded.held_until \
            WHERE old.turn <= $2 RETURNING 1";
        let rows = self
            .database
            .query(statement, &[&self.run_id, &self.turn, &LEASE_SECONDS])?;
        ensure!(!rows.is_empty(), TAKEN_OVER);
        Ok(())
    }

    /// Runs `statement` with the run's id as `$1`, the turn as `$2`, and `more_parameters` from
    /// `$3` on. The statement must return a row if, and only if, the turn is still the latest.
    fn write(&self, statement: &str, more_parameters: &[&(dyn ToSql + Sync)]) -> Result<()> {
        let mut parameters: Vec<&(dyn ToSql + Sync)> = vec![&self.run_id, &self.turn];
        parameters.extend_from_slice(more_parameters);

        let rows = self.database.query(statement, &parameters)?;
        if rows.is_empty() {
            self.taken_over.raise();
            bail!(TAKEN_OVER);
        }
        Ok(())
    }

    /// Makes the lease end `seconds` from now.
    fn set_lease(&self, seconds: f64) {
        let statement =
            "UPDATE patchproof_journals SET held_until = now() + make_interval(secs => $3)
            WHERE run_id = $1 AND turn = $2 RETURNING 1";
        // The lease only shows others that the run is in progress, so a failure does no harm.
        let _ = self.write(statement, &[&seconds]);
    }
}

/// Writes a run's journal and files. Until it is dropped, it renews a lease that tells readers that
/// the run is in progress.
pub struct LeasedWriter {
    writer: TurnWriter,
    /// This is `None` only while the writer is being dropped.
    renewal: Option<LeaseRenewal>,
}

struct LeaseRenewal {
    /// Nothing is ever sent. Dropping the sender tells the thread to end the lease.
    stop_sender: Sender<()>,
    thread: JoinHandle<()>,
}

impl LeasedWriter {
    /// Takes the run over from any earlier turn. It fails if a later turn has started.
    pub fn acquire(writer: TurnWriter) -> Result<Self> {
        writer.take_over()?;

        let (stop_sender, stop_receiver) = mpsc::channel();
        let renewing_writer = writer.clone();
        let thread = thread::spawn(move || {
            while stop_receiver.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                renewing_writer.set_lease(LEASE_SECONDS);
            }
            renewing_writer.set_lease(0.0);
        });
        Ok(Self {
            writer,
            renewal: Some(LeaseRenewal {
                stop_sender,
                thread,
            }),
        })
    }
}

impl RunWriter for LeasedWriter {
    fn append(&self, line: &str) -> Result<()> {
        let statement = "WITH held_journal AS (
                UPDATE patchproof_journals SET lines = lines + 1 \
                WHERE run_id = $1 AND turn = $2 RETURNING run_id, lines)
            INSERT INTO patchproof_events SELECT run_id, lines, $3 FROM held_journal RETURNING 1";
        self.writer.write(statement, &[&line])
    }

    fn write_file(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        // `FOR SHARE` makes a takeover wait until this statement has ended.
        let check_turn = "WITH held_journal AS (SELECT run_id FROM patchproof_journals \
            WHERE run_id = $1 AND turn = $2 FOR SHARE)";
        if contents.is_empty() {
            let delete = ", gone AS (DELETE FROM patchproof_files \
                WHERE run_id IN (SELECT run_id FROM held_journal) AND name = $3)
            SELECT 1 FROM held_journal";
            let statement = format!("{check_turn} {delete}");
            self.writer.write(&statement, &[&name])?;
        } else {
            let upsert = "INSERT INTO patchproof_files SELECT run_id, $3, $4 FROM held_journal
            ON CONFLICT (run_id, name) DO UPDATE SET contents = excluded.contents RETURNING 1";
            let statement = format!("{check_turn} {upsert}");
            self.writer.write(&statement, &[&name, &contents])?;
        }
        // The file is not on this machine's disk, so it has no path.
        Ok(None)
    }
}

impl Drop for LeasedWriter {
    fn drop(&mut self) {
        if let Some(renewal) = self.renewal.take() {
            drop(renewal.stop_sender);
            let _ = renewal.thread.join();
        }
    }
}
