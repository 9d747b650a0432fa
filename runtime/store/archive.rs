//! Where journals and their files are kept: in folders, or in a fleet's database.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

pub type Runs = Arc<dyn Archive>;

pub trait Archive: Send + Sync {
    /// `None` for a run that has not begun, and otherwise whether a process holds it.
    fn is_held(&self, run_id: &str) -> Result<Option<bool>>;

    /// The whole lines from `position` on, each with the position of the next. The first is at 0.
    fn lines_from(&self, run_id: &str, position: u64) -> Result<Vec<(u64, Vec<u8>)>>;

    fn kept(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>>;

    /// Starts the run or goes on with it. No other process can write it meanwhile.
    fn hold(&self, run_id: &str) -> Result<Box<dyn Held>>;
}

pub trait Held: Send + Sync {
    fn append(&self, line: &str) -> Result<()>;

    /// Gives the file's path, if it has one. Empty `contents` remove it.
    fn keep(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>>;
}
