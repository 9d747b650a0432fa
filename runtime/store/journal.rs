//! Writes and reads a run's journal, which has one JSON object on each line for each event.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::archive::{RunWriter, SharedArchive};
use crate::failure::FailureKind;
use crate::secret::Redactor;

/// The first line of each journal records this.
const FORMAT_VERSION: u64 = 1;
/// The random part of a run's id has six hexadecimal digits.
const ID_RANDOM_BITS: u32 = 24;

/// Records the events and files of the run that this process is working on.
///
/// The default journal discards everything, which suits commands that are not recorded as runs.
#[derive(Default)]
pub struct Journal {
    pub run_id: String,
    writer: Option<Box<dyn RunWriter>>,
    redactor: Redactor,
}

/// One line of a journal, which has the time and then the event's fields.
#[derive(Serialize)]
struct Line<'a, E> {
    at: Timestamp,
    #[serde(flatten)]
    event: &'a E,
}

impl Journal {
    /// Makes an id for a new run. Ids sort by the second in which they were made.
    pub fn new_run_id() -> String {
        let time = Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let random = fastrand::u32(..1 << ID_RANDOM_BITS);
        format!("{time}-{random:06x}")
    }

    /// Starts the journal of the run `run_id`, or continues it if it exists. No other process can
    /// write to the run until this is dropped.
    pub fn open(archive: &SharedArchive, run_id: &str, redactor: &Redactor) -> Result<Self> {
        let journal = Self {
            run_id: run_id.to_owned(),
            writer: Some(archive.hold(run_id)?),
            redactor: redactor.clone(),
        };

        let is_new = archive.lines_from(run_id, 0)?.is_empty();
        if is_new {
            let header = json!({"event": "journal", "version": FORMAT_VERSION, "run_id": run_id});
            journal.append(&header)?;
        }
        Ok(journal)
    }

    /// Replaces the redactor that masks secrets in the events that are appended from here on.
    pub fn set_redactor(&mut self, redactor: &Redactor) {
        self.redactor = redactor.clone();
    }

    /// Adds `event`, which must serialise to a JSON object, as one line in one write.
    pub fn append(&self, event: &impl Serialize) -> Result<()> {
        let Some(writer) = &self.writer else {
            return Ok(());
        };

        let line = serde_json::to_string(&Line {
            at: Timestamp::now(),
            event,
        })?;
        writer
            .append(&self.redactor.redact(&line))
            .context("cannot write the journal")
    }

    /// Stores the file `name` with the run, or removes it if `contents` are empty. Returns the
    /// file's path if it is on this machine's disk.
    pub fn write_file(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        match &self.writer {
            Some(writer) => writer.write_file(name, contents),
            None => Ok(None),
        }
    }
}

/// Reads one run's events and files. This is safe at any time, even while the run is going on.
pub struct StoredRun {
    pub run_id: String,
    archive: SharedArchive,
}

impl StoredRun {
    /// Refers to the run `run_id` in `archive`, without checking that it exists.
    pub fn new(archive: &SharedArchive, run_id: &str) -> Self {
        Self {
            run_id: run_id.to_owned(),
            archive: archive.clone(),
        }
    }

    /// Whether this is one of several attempts within another run. An attempt's id is that run's
    /// id followed by a dot and a suffix.
    pub fn is_attempt(&self) -> bool {
        self.run_id.contains('.')
    }

    /// Whether some process is working on the run. This is false if the archive cannot be reached.
    pub fn is_running(&self) -> bool {
        matches!(self.archive.is_held(&self.run_id), Ok(Some(true)))
    }

    /// Whether the run has a journal.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.archive.is_held(&self.run_id)?.is_some())
    }

    /// Returns the events from `position` on, and skips any line that is not JSON. Each event comes
    /// with the position from which to continue after it.
    pub fn events_from(&self, position: u64) -> Result<Vec<(u64, Value)>> {
        let mut events = Vec::new();
        for (next_position, line) in self.archive.lines_from(&self.run_id, position)? {
            if let Ok(event) = serde_json::from_slice(&line) {
                events.push((next_position, event));
            }
        }
        Ok(events)
    }

    /// Returns all of the run's events. Fails if the journal has another version of the format.
    pub fn events(&self) -> Result<Vec<Value>> {
        let events: Vec<Value> = self
            .events_from(0)?
            .into_iter()
            .map(|(_, event)| event)
            .collect();

        let version = events
            .first()
            .and_then(|header| header["version"].as_u64())
            .unwrap_or(FORMAT_VERSION);
        let run_id = &self.run_id;
        ensure!(
            version == FORMAT_VERSION,
            FailureKind::Usage.error(
                format!(
                    "run {run_id} has version {version}, and this Patchproof reads {FORMAT_VERSION}"
                ),
                "Upgrade Patchproof."
            )
        );
        Ok(events)
    }

    /// Returns the contents of the run's file `name`, if it has one.
    pub fn read_file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.archive.read_file(&self.run_id, name)
    }
}
