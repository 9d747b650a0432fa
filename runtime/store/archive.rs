//! Defines the storage for runs' journals and files, which is either folders or a fleet's database.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

/// An [`Archive`] of either kind, which can be cloned and shared between threads.
pub type SharedArchive = Arc<dyn Archive>;

/// Stores each run's journal, and named files such as its patch and its checkpoint.
///
/// Anyone may read a run at any time. To write to a run, a process must hold it.
pub trait Archive: Send + Sync {
    /// Returns whether some process holds the run, or `None` if the run has never started.
    fn is_held(&self, run_id: &str) -> Result<Option<bool>>;

    /// Returns the journal's complete lines from `position` on. Each comes with the position of the
    /// line after it, from which to continue. The first line is at position 0.
    fn lines_from(&self, run_id: &str, position: u64) -> Result<Vec<(u64, Vec<u8>)>>;

    /// Returns the contents of the run's file `name`, if it has one.
    fn read_file(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>>;

    /// Creates the run or reopens it. No other process can write to it until the writer is dropped.
    fn hold(&self, run_id: &str) -> Result<Box<dyn RunWriter>>;
}

/// Writes to one run, which this process holds for as long as the writer exists.
pub trait RunWriter: Send + Sync {
    /// Adds `line`, which has no newline, to the journal.
    fn append(&self, line: &str) -> Result<()>;

    /// Stores the file `name` with the run, or removes it if `contents` are empty. Returns the
    /// file's path if it is on this machine's disk.
    fn write_file(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>>;
}
