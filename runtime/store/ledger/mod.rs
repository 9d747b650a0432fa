//! The server's database of runs, which is both its queue and its list. Journals hold the details.
//!
//! Each run has one row, which moves through these states:
//!
//! ```text
//!           claim             record_progress
//! queued ----------> running -----------------> done
//!  ^  ^                 |                        |
//!  |  |  approve        | record_progress        |
//!  |  +-------- awaiting approval                |
//!  +---------------------------------------------+
//!                  reopen
//! ```
//!
//! [`Ledger`] is the whole interface. The SQL behind its methods is in the files beside this one.

mod entry;
#[cfg(feature = "fleet")]
mod fleet;
mod keys;
mod limits;
mod queries;
mod queue;
mod rows;
mod spending;

use std::path::Path;

use anyhow::{Context, Result};
pub use entry::{LedgerEntry, PendingCommand, QueueState, Summary};
pub use limits::SpendingLimits;
pub use queries::{DailyTotals, Filter, Search};
pub use queue::EnqueueOutcome;

use super::sql::{self, Database, Transaction};
use super::sqlite::Sqlite;
use crate::failure::Hint;

const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

/// The server's database of runs, in SQLite or in PostgreSQL.
pub struct Ledger {
    database: Box<dyn Database>,
}

impl Ledger {
    /// Opens the ledger in the SQLite file at `path`, and creates it if it is missing.
    pub fn open_sqlite(path: &Path) -> Result<Self> {
        Sqlite::open(path)
            .and_then(|database| Self::open(Box::new(database)))
            .with_context(|| format!("cannot use {}", path.display()))
            .hint("Move it away to start with an empty queue.")
    }

    /// Opens the ledger in `database`, and creates or migrates its tables.
    pub fn open(database: Box<dyn Database>) -> Result<Self> {
        sql::migrate(&*database, "ledger", &MIGRATIONS)?;
        Ok(Self { database })
    }

    // These methods read the ledger.

    pub fn get(&self, run_id: &str) -> Result<Option<LedgerEntry>> {
        queries::get(&*self.database, run_id)
    }

    /// Lists the runs that match `filter`, with the newest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<LedgerEntry>> {
        queries::list(&*self.database, filter)
    }

    /// Lists the id, the origin and the state of every run.
    pub fn origins_and_states(&self) -> Result<Vec<(String, String, QueueState)>> {
        queries::origins_and_states(&*self.database)
    }

    /// Adds up all runs by day, state and result, with the earliest day first.
    pub fn daily_totals(&self) -> Result<Vec<DailyTotals>> {
        queries::daily_totals(&*self.database)
    }

    /// Returns what the server's runs have spent since midnight UTC, in US dollars.
    pub fn spent_today(&self) -> Result<f64> {
        spending::spent_today(&*self.database)
    }

    // These methods move the server's runs through the queue.

    /// Queues `entry`, unless it is a duplicate or `max_queued` runs are waiting already.
    /// `delivery_id` identifies the request, so that one which is sent twice starts only one run.
    pub fn enqueue(
        &self,
        entry: &LedgerEntry,
        delivery_id: Option<&str>,
        max_queued: u32,
    ) -> Result<EnqueueOutcome> {
        self.in_transaction(|transaction| {
            queue::enqueue(transaction, entry, delivery_id, max_queued)
        })
    }

    /// Marks the next queued run as running, and returns it.
    ///
    /// That is the oldest one whose issue or pull request has no other run that is running or
    /// awaiting approval. If the day's money is spent, only an approved run can start, because it
    /// has nothing left to do but publish.
    pub fn claim(&self, limits: SpendingLimits) -> Result<Option<LedgerEntry>> {
        self.in_transaction(|transaction| queue::claim(transaction, limits))
    }

    /// Stores the latest `summary` of a run that was started as `entry`, and adds what it has spent
    /// since the last call to today's total. If the run is still running, it moves to `state`.
    ///
    /// This does nothing if the run has been started again since `entry` was read.
    pub fn record_progress(
        &self,
        entry: &LedgerEntry,
        state: QueueState,
        summary: &Summary,
    ) -> Result<()> {
        self.in_transaction(|transaction| {
            queue::record_progress(transaction, entry, state, summary)
        })
    }

    /// Queues the runs that were running when the last dispatcher stopped, and returns how many
    /// there are.
    pub fn requeue_running(&self) -> Result<usize> {
        queue::requeue_running(&*self.database)
    }

    /// Ends one of the server's runs with `result`, if it is in one of `from_states`. Returns
    /// whether it was.
    pub fn close(
        &self,
        run_id: &str,
        from_states: &[QueueState],
        result: &str,
        reason: &str,
    ) -> Result<bool> {
        self.in_transaction(|transaction| {
            queue::close(transaction, run_id, from_states, result, reason)
        })
    }

    /// Replaces the result and the reason of a run that was cancelled while it was publishing.
    pub fn correct_cancellation(
        &self,
        entry: &LedgerEntry,
        result: &str,
        reason: &str,
    ) -> Result<bool> {
        queue::correct_cancellation(&*self.database, entry, result, reason)
    }

    /// Queues a run for publishing if it is awaiting approval. Returns whether it was.
    pub fn approve(&self, run_id: &str) -> Result<bool> {
        queue::approve(&*self.database, run_id)
    }

    /// Queues one of the server's runs again, if it is done and has no cancellation pending.
    /// `work` replaces its request. Returns whether it was queued.
    pub fn reopen(&self, run_id: &str, work: &str) -> Result<bool> {
        queue::reopen(&*self.database, run_id, work)
    }

    /// Lists the runs for which `command` has yet to be carried out, with the oldest first. Only
    /// `run_id`, `repo`, `issue`, `turn` and `execution` are filled in.
    pub fn runs_with_command(&self, command: PendingCommand) -> Result<Vec<LedgerEntry>> {
        queue::runs_with_command(&*self.database, command)
    }

    /// Records that `command` has been carried out. If that took a new execution of the fleet's
    /// workflow, `execution` is its id.
    pub fn acknowledge(
        &self,
        run_id: &str,
        command: PendingCommand,
        execution: Option<&str>,
    ) -> Result<()> {
        queue::acknowledge(&*self.database, run_id, command, execution)
    }

    /// Whether this process is the one that may start runs. Once a fleet has the ledger, none is.
    pub fn is_leader(&self) -> Result<bool> {
        if keys::is_fleet_ledger(&*self.database)? {
            return Ok(false);
        }
        self.database.is_leader()
    }

    // These methods keep rows for the command line's runs, which the server lists but never starts.

    /// Adds or refreshes the rows of runs that were started from the command line.
    pub fn upsert_cli_runs(&self, entries: &[LedgerEntry]) -> Result<()> {
        self.in_transaction(|transaction| {
            for entry in entries {
                rows::upsert_cli_run(transaction, entry)?;
            }
            Ok(())
        })
    }

    /// Gives one of the server's runs the `state` and the `summary` that the command line has brought
    /// it to, as a start with `turn`. It does nothing if the run is queued or has a later start.
    pub fn record_takeover(
        &self,
        run_id: &str,
        turn: i64,
        state: QueueState,
        summary: &Summary,
    ) -> Result<()> {
        self.in_transaction(|transaction| {
            rows::record_takeover(transaction, run_id, turn, state, summary)
        })
    }

    /// Removes the row of a command-line run whose folder has been deleted.
    pub fn delete_cli_run(&self, run_id: &str) -> Result<()> {
        rows::delete_cli_run(&*self.database, run_id)
    }

    /// Returns the stored key called `name`. If there is none yet, `new_value` is stored first, so
    /// all servers that share the ledger agree on one value.
    pub fn get_or_insert_key(&self, name: &str, new_value: &str) -> Result<String> {
        keys::get_or_insert(&*self.database, name, new_value)
    }

    // These methods are for a fleet, where an execution of a Temporal workflow drives each run.

    /// Marks the ledger as a fleet's. From then on only workers start runs, within `limits`.
    #[cfg(feature = "fleet")]
    pub fn hand_to_fleet(&self, limits: SpendingLimits) -> Result<()> {
        fleet::store_limits(&*self.database, limits)
    }

    /// Returns the limits that a server stored with [`Self::hand_to_fleet`].
    #[cfg(feature = "fleet")]
    pub fn fleet_limits(&self) -> Result<SpendingLimits> {
        fleet::load_limits(&*self.database)
    }

    /// Assigns a run to `execution`, and starts it if `limits` permit. Nothing changes if the run
    /// is done, is awaiting approval, or has been started with a later `turn`.
    ///
    /// Returns the run's row in every case, so that the caller can see whether it started.
    #[cfg(feature = "fleet")]
    pub fn claim_for_execution(
        &self,
        run_id: &str,
        execution: &str,
        turn: i64,
        limits: SpendingLimits,
    ) -> Result<Option<LedgerEntry>> {
        self.in_transaction(|transaction| {
            fleet::claim_for_execution(transaction, run_id, execution, turn, limits)
        })
    }

    /// Lists the queued and running runs that an execution should be driving. Only `run_id`,
    /// `repo`, `issue` and `execution` are filled in.
    #[cfg(feature = "fleet")]
    pub fn runs_with_execution(&self) -> Result<Vec<LedgerEntry>> {
        fleet::runs_with_execution(&*self.database)
    }

    /// Ends a run with `result` because its `execution` has ended without finishing it. This does
    /// nothing if another execution has taken the run over, or a pending command will see to that.
    #[cfg(feature = "fleet")]
    pub fn close_orphaned(
        &self,
        run_id: &str,
        execution: Option<&str>,
        result: &str,
        reason: &str,
    ) -> Result<()> {
        self.in_transaction(|transaction| {
            fleet::close_orphaned(transaction, run_id, execution, result, reason)
        })
    }

    /// Runs `work` in an exclusive transaction, and returns its result.
    fn in_transaction<T>(
        &self,
        mut work: impl FnMut(&mut dyn Transaction) -> Result<T>,
    ) -> Result<T> {
        let mut result = None;
        self.database.exclusively(&mut |transaction| {
            result = Some(work(transaction)?);
            Ok(())
        })?;
        result.context("the transaction did not run")
    }
}
