//! A run's folder: `journal.jsonl`, and the files kept beside it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::secret::Redactor;

const FORMAT_VERSION: u32 = 1;

/// The default one keeps nothing.
#[derive(Default)]
pub struct Journal {
    pub run_id: String,
    /// The folder, and the journal in it.
    place: Option<(PathBuf, File)>,
    redactor: Redactor,
}

#[derive(Serialize)]
struct Entry<'a, E> {
    at: Timestamp,
    #[serde(flatten)]
    event: &'a E,
}

impl Journal {
    /// Starts a new run under `runs`. Ids sort by time.
    pub fn create(runs: &Path, redactor: Redactor) -> Result<Self> {
        let run_id = format!("{}-{:06x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24));
        let folder = super::private_folder(&runs.join(&run_id))?;
        let file = File::create_new(folder.join("journal.jsonl")).context("cannot start the journal")?;
        let journal = Self { run_id, place: Some((folder, file)), redactor };
        journal.append(&json!({"event": "journal", "version": FORMAT_VERSION, "run_id": journal.run_id}))?;
        Ok(journal)
    }

    /// Adds `event`, which serialises to an object, as one line in one write.
    pub fn append(&self, event: &impl Serialize) -> Result<()> {
        let Some(mut file) = self.place.as_ref().map(|(_, file)| file) else { return Ok(()) };
        let line = serde_json::to_string(&Entry { at: Timestamp::now(), event })? + "\n";
        file.write_all(self.redactor.clean(&line).as_bytes()).context("cannot write the journal")
    }

    /// Keeps a file with the run and gives its path. Empty `contents` remove it.
    pub fn keep(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        let Some(path) = self.place.as_ref().map(|(folder, _)| folder.join(name)) else { return Ok(None) };
        if contents.is_empty() {
            return Ok(if path.exists() { fs::remove_file(path).map(|()| None)? } else { None });
        }
        super::write_whole(&path, contents)?;
        Ok(Some(path))
    }
}
