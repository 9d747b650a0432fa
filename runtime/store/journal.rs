//! A run's events, one JSON object to a line, and the files kept with them.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Held, Runs};
use crate::failure::Kind;
use crate::secret::Redactor;

const FORMAT_VERSION: u64 = 1;

/// The default one keeps nothing.
#[derive(Default)]
pub struct Journal {
    pub run_id: String,
    held: Option<Box<dyn Held>>,
    redactor: Redactor,
}

#[derive(Serialize)]
struct Entry<'a, E> {
    at: Timestamp,
    #[serde(flatten)]
    event: &'a E,
}

/// A run, for anyone to read at any time.
pub struct Stored {
    pub run_id: String,
    runs: Runs,
}

impl Stored {
    pub fn at(runs: &Runs, run_id: &str) -> Self {
        Self {
            run_id: run_id.to_owned(),
            runs: runs.clone(),
        }
    }

    /// Whether it is one attempt of another run.
    pub fn is_attempt(&self) -> bool {
        self.run_id.contains('.')
    }

    pub fn is_running(&self) -> bool {
        matches!(self.runs.is_held(&self.run_id), Ok(Some(true)))
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(self.runs.is_held(&self.run_id)?.is_some())
    }

    /// The events from `position` on, each with the position of the next.
    pub fn events_from(&self, position: u64) -> Result<Vec<(u64, Value)>> {
        let lines = self.runs.lines_from(&self.run_id, position)?.into_iter();
        Ok(lines
            .filter_map(|(next, line)| Some((next, serde_json::from_slice(&line).ok()?)))
            .collect())
    }

    pub fn events(&self) -> Result<Vec<Value>> {
        let events: Vec<Value> = self
            .events_from(0)?
            .into_iter()
            .map(|(_, event)| event)
            .collect();
        let version = events
            .first()
            .and_then(|first| first["version"].as_u64())
            .unwrap_or(FORMAT_VERSION);
        let newer = format!(
            "run {} has version {version}, and this Patchproof reads {FORMAT_VERSION}",
            self.run_id
        );
        ensure!(
            version == FORMAT_VERSION,
            Kind::Usage.error(newer, "Upgrade Patchproof.")
        );
        Ok(events)
    }

    pub fn kept(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.runs.kept(&self.run_id, name)
    }
}

impl Journal {
    /// Ids sort by time.
    pub fn new_id() -> String {
        format!(
            "{}-{:06x}",
            Timestamp::now().strftime("%Y%m%d-%H%M%S"),
            fastrand::u32(..1 << 24)
        )
    }

    /// Starts the run `run_id`, or goes on with it.
    pub fn open(runs: &Runs, run_id: &str, redactor: &Redactor) -> Result<Self> {
        let journal = Self {
            run_id: run_id.to_owned(),
            held: Some(runs.hold(run_id)?),
            redactor: redactor.clone(),
        };
        if runs.lines_from(run_id, 0)?.is_empty() {
            journal.append(
                &json!({"event": "journal", "version": FORMAT_VERSION, "run_id": run_id}),
            )?;
        }
        Ok(journal)
    }

    pub fn mask(&mut self, redactor: &Redactor) {
        self.redactor = redactor.clone();
    }

    /// Adds `event`, which serialises to an object, as one line in one write.
    pub fn append(&self, event: &impl Serialize) -> Result<()> {
        let Some(held) = &self.held else {
            return Ok(());
        };
        let line = serde_json::to_string(&Entry {
            at: Timestamp::now(),
            event,
        })?;
        held.append(&self.redactor.clean(&line))
            .context("cannot write the journal")
    }

    /// Keeps a file with the run and gives its path, if it has one. Empty `contents` remove it.
    pub fn keep(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        self.held
            .as_ref()
            .map_or(Ok(None), |held| held.keep(name, contents))
    }
}
