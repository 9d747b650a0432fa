//! Executes a queued run in a child process, and keeps the run's row in the ledger current.
//!
//! A single server and a fleet's workers both use this module. Each of them decides for itself
//! which run starts next, and when a run is tried again.

mod executor;
mod ledger_entry;
mod outcome;
mod process;
mod queue_signal;
mod queued_request;

pub use executor::{Dispatcher, MAX_STARTS, RunExecutor};
pub use ledger_entry::entry_from_history;
pub use outcome::ProcessOutcome;
pub use process::Launcher;
pub use queue_signal::QueueSignal;
pub use queued_request::QueuedRequest;
