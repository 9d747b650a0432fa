//! The server's database of runs, which is both its queue and its list. Journals hold the details.
//!
//! Each run has one row, which moves through these states:
//!
//! ```text
//!           claim             record
//! queued ----------> running --------> done
//!  ^  ^                 |               |
//!  |  |  approve        | record        |
//!  |  +-------- awaiting approval       |
//!  +------------------------------------+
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
pub use entry::{Command, Entry, State, Summary};
pub use limits::Allowance;
pub use queries::{Filter, Tally};
pub use queue::Admission;

use super::sql::{self, Database, Sql};
use super::sqlite::Sqlite;
use crate::failure::Hint;

const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

/// The server's database of runs, in SQLite or in PostgreSQL.
pub struct Ledger {
    database: Box<dyn Database>,
}

impl Ledger {
    /// Opens the ledger in the SQLite file at `path`, and creates it if it is missing.
    // RENAME: open_sqlite
    pub fn embedded(path: &Path) -> Result<Self> {
        Sqlite::open(path)
            .and_then(|database| Self::on(Box::new(database)))
            .with_context(|| format!("cannot use {}", path.display()))
            .hint("Move it away to start with an empty queue.")
    }

    /// Opens the ledger in `database`, and creates or migrates its tables.
    // RENAME: open
    pub fn on(database: Box<dyn Database>) -> Result<Self> {
        sql::migrate(&*database, "ledger", &MIGRATIONS)?;
        Ok(Self { database })
    }

    // These methods read the ledger.

    pub fn get(&self, run_id: &str) -> Result<Option<Entry>> {
        queries::get(&*self.database, run_id)
    }

    /// Lists the runs that match `filter`, with the newest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Entry>> {
        queries::list(&*self.database, filter)
    }

    /// Lists the id, the origin and the state of every run.
    // RENAME: origins_and_states
    pub fn ids(&self) -> Result<Vec<(String, String, State)>> {
        queries::origins_and_states(&*self.database)
    }

    /// Adds up all runs by day, state and result, with the earliest day first.
    // RENAME: daily_totals
    pub fn tallies(&self) -> Result<Vec<Tally>> {
        queries::daily_totals(&*self.database)
    }

    /// Returns what the server's runs have spent since midnight UTC, in US dollars.
    pub fn spent_today(&self) -> Result<f64> {
        spending::spent_today(&*self.database)
    }

    // These methods move the server's runs through the queue.

    /// Queues `entry`, unless it is a duplicate or `max_queued` runs are waiting already.
    /// `delivery_id` identifies the request, so that one which is sent twice starts only one run.
    // RENAME: enqueue
    pub fn admit(
        &self,
        entry: &Entry,
        delivery_id: Option<&str>,
        max_queued: u32,
    ) -> Result<Admission> {
        self.in_transaction(|transaction| {
            queue::enqueue(transaction, entry, delivery_id, max_queued)
        })
    }

    /// Marks the next queued run as running, and returns it.
    ///
    /// That is the oldest one whose issue or pull request has no other run that is running or
    /// awaiting approval. If the day's money is spent, only an approved run can start, because it
    /// has nothing left to do but publish.
    pub fn claim(&self, limits: Allowance) -> Result<Option<Entry>> {
        self.in_transaction(|transaction| queue::claim(transaction, limits))
    }

    /// Stores the latest `summary` of a run that was started as `entry`, and adds what it has spent
    /// since the last call to today's total. If the run is still running, it moves to `state`.
    ///
    /// This does nothing if the run has been started again since `entry` was read.
    // RENAME: record_progress
    pub fn record(&self, entry: &Entry, state: State, summary: &Summary) -> Result<()> {
        self.in_transaction(|transaction| {
            queue::record_progress(transaction, entry, state, summary)
        })
    }

    /// Queues the runs that were running when the last dispatcher stopped, and returns how many
    /// there are.
    // RENAME: requeue_running
    pub fn requeue(&self) -> Result<usize> {
        queue::requeue_running(&*self.database)
    }

    /// Ends one of the server's runs with `result`, if it is in one of `from_states`. Returns
    /// whether it was.
    pub fn close(
        &self,
        run_id: &str,
        from_states: &[State],
        result: &str,
        reason: &str,
    ) -> Result<bool> {
        self.in_transaction(|transaction| {
            queue::close(transaction, run_id, from_states, result, reason)
        })
    }

    /// Queues a run for publishing if it is awaiting approval. Returns whether it was.
    pub fn approve(&self, run_id: &str) -> Result<bool> {
        queue::approve(&*self.database, run_id)
    }

    /// Queues one of the server's runs again, if it is done and has no cancellation pending.
    /// Returns whether it was queued.
    pub fn reopen(&self, run_id: &str) -> Result<bool> {
        queue::reopen(&*self.database, run_id)
    }

    /// Lists the runs for which `command` has yet to be carried out, with the oldest first. Only
    /// `run_id`, `repo`, `issue`, `turn` and `execution` are filled in.
    // RENAME: runs_with_command
    pub fn commanded(&self, command: Command) -> Result<Vec<Entry>> {
        queue::runs_with_command(&*self.database, command)
    }

    /// Records that `command` has been carried out. If that took a new execution of the fleet's
    /// workflow, `execution` is its id.
    pub fn acknowledge(
        &self,
        run_id: &str,
        command: Command,
        execution: Option<&str>,
    ) -> Result<()> {
        queue::acknowledge(&*self.database, run_id, command, execution)
    }

    /// Whether this process is the one that may start runs. Once a fleet has the ledger, none is.
    // RENAME: is_leader
    pub fn leads(&self) -> Result<bool> {
        if keys::is_fleet_ledger(&*self.database)? {
            return Ok(false);
        }
        self.database.leads()
    }

    // These methods keep rows for the command line's runs, which the server lists but never starts.

    /// Adds or refreshes the rows of runs that were started from the command line.
    // RENAME: upsert_cli_runs
    pub fn mirror(&self, entries: &[Entry]) -> Result<()> {
        self.in_transaction(|transaction| {
            for entry in entries {
                rows::upsert_cli_run(transaction, entry)?;
            }
            Ok(())
        })
    }

    /// Removes the row of a command-line run whose folder has been deleted.
    // RENAME: delete_cli_run
    pub fn forget(&self, run_id: &str) -> Result<()> {
        rows::delete_cli_run(&*self.database, run_id)
    }

    /// Returns the stored key called `name`. If there is none yet, `new_value` is stored first, so
    /// all servers that share the ledger agree on one value.
    // RENAME: get_or_insert_key
    pub fn key(&self, name: &str, new_value: &str) -> Result<String> {
        keys::get_or_insert(&*self.database, name, new_value)
    }

    // These methods are for a fleet, where an execution of a Temporal workflow drives each run.

    /// Marks the ledger as a fleet's. From then on only workers start runs, within `limits`.
    #[cfg(feature = "fleet")]
    pub fn hand_to_fleet(&self, limits: Allowance) -> Result<()> {
        fleet::store_limits(&*self.database, limits)
    }

    /// Returns the limits that a server stored with [`Self::hand_to_fleet`].
    #[cfg(feature = "fleet")]
    // RENAME: fleet_limits
    pub fn fleet_allowance(&self) -> Result<Allowance> {
        fleet::load_limits(&*self.database)
    }

    /// Assigns a run to `execution`, and starts it if `limits` permit. Nothing changes if the run
    /// is done, is awaiting approval, or has been started with a later `turn`.
    ///
    /// Returns the run's row in every case, so that the caller can see whether it started.
    #[cfg(feature = "fleet")]
    // RENAME: claim_for_execution
    pub fn begin(
        &self,
        run_id: &str,
        execution: &str,
        turn: i64,
        limits: Allowance,
    ) -> Result<Option<Entry>> {
        self.in_transaction(|transaction| {
            fleet::claim_for_execution(transaction, run_id, execution, turn, limits)
        })
    }

    /// Lists the queued and running runs that an execution should be driving. Only `run_id`,
    /// `repo`, `issue` and `execution` are filled in.
    #[cfg(feature = "fleet")]
    // RENAME: runs_with_execution
    pub fn entrusted(&self) -> Result<Vec<Entry>> {
        fleet::runs_with_execution(&*self.database)
    }

    /// Ends a run with `result` because its `execution` has ended without finishing it. This does
    /// nothing if another execution has taken the run over, or a pending command will see to that.
    #[cfg(feature = "fleet")]
    // RENAME: close_orphaned
    pub fn lose(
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
    fn in_transaction<T>(&self, mut work: impl FnMut(&mut dyn Sql) -> Result<T>) -> Result<T> {
        let mut result = None;
        self.database.exclusively(&mut |transaction| {
            result = Some(work(transaction)?);
            Ok(())
        })?;
        result.context("the transaction did not run")
    }
}
