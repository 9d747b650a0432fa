//! A run's folder: `journal.jsonl`, and the files kept beside it. The process that has the run locks the journal.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Kind;
use crate::secret::Redactor;

const FORMAT_VERSION: u64 = 1;
const JOURNAL: &str = "journal.jsonl";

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

/// A run's folder, for anyone to read at any time.
pub struct Stored {
    pub run_id: String,
    pub folder: PathBuf,
}

impl Stored {
    pub fn at(runs: &Path, run_id: &str) -> Self {
        Self { run_id: run_id.to_owned(), folder: runs.join(run_id) }
    }

    /// The newest first.
    pub fn all(runs: &Path) -> Vec<Self> {
        let names = fs::read_dir(runs).into_iter().flatten().flatten().filter_map(|e| e.file_name().into_string().ok());
        let all = names.map(|name| Self::at(runs, &name));
        // An id tells the time only to the second.
        let mut all: Vec<_> =
            all.filter_map(|run| Some((run.folder.join(JOURNAL).metadata().ok()?.created().ok(), run))).collect();
        all.sort_by(|(one_time, one), (other_time, other)| {
            (other.run_id.get(..15), other_time, &other.run_id).cmp(&(one.run_id.get(..15), one_time, &one.run_id))
        });
        all.into_iter().map(|(_, run)| run).collect()
    }

    /// Whether it is one attempt of another run.
    pub fn is_attempt(&self) -> bool {
        self.run_id.contains('.')
    }

    pub fn is_running(&self) -> bool {
        File::open(self.folder.join(JOURNAL)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// When it last did anything.
    pub fn touched(&self) -> Option<Timestamp> {
        self.folder.join(JOURNAL).metadata().ok()?.modified().ok()?.try_into().ok()
    }

    pub fn exists(&self) -> bool {
        self.folder.join(JOURNAL).exists()
    }

    /// The events from byte `position` on, each with the position of the next.
    pub fn events_from(&self, mut position: u64) -> Vec<(u64, Value)> {
        let mut bytes = Vec::new();
        let file = File::open(self.folder.join(JOURNAL));
        let _ =
            file.and_then(|mut file| file.seek(SeekFrom::Start(position)).and_then(|_| file.read_to_end(&mut bytes)));
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let numbered = lines.filter_map(|line| {
            position += line.len() as u64;
            Some((position, serde_json::from_slice(line).ok()?))
        });
        numbered.collect()
    }

    /// A line that a kill has cut short is left out.
    pub fn events(&self) -> Result<Vec<Value>> {
        let events: Vec<Value> = self.events_from(0).into_iter().map(|(_, event)| event).collect();
        let version = events.first().and_then(|first| first["version"].as_u64()).unwrap_or(FORMAT_VERSION);
        let newer = format!("run {} has version {version}, and this Patchproof reads {FORMAT_VERSION}", self.run_id);
        ensure!(version == FORMAT_VERSION, Kind::Usage.error(newer, "Upgrade Patchproof."));
        Ok(events)
    }

    pub fn kept(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.join(name)).ok()
    }

    /// Holds the run, so that no process goes on with it.
    fn lock(&self) -> Result<File> {
        let file = File::options().create(true).append(true).open(self.folder.join(JOURNAL));
        let file = file.with_context(|| format!("cannot open the journal in {}", self.folder.display()))?;
        // Whoever only asks whether it is running holds the lock for a moment.
        let mut tries = (0..20).map(|_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(25))));
        let busy =
            || Kind::Usage.error(format!("run {} is going on now", self.run_id), "Wait for it, or stop it first.");
        tries.find(Result::is_ok).ok_or_else(busy).map(drop)?;
        Ok(file)
    }

    pub fn remove(&self) -> Result<()> {
        let _lock = self.lock()?;
        fs::remove_dir_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))
    }
}

impl Journal {
    /// Ids sort by time.
    pub fn new_id() -> String {
        format!("{}-{:06x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24))
    }

    /// Starts the run `run_id`, or goes on with it.
    pub fn open(runs: &Path, run_id: &str, redactor: &Redactor) -> Result<Self> {
        let stored = Stored { run_id: run_id.to_owned(), folder: super::private_folder(&runs.join(run_id))? };
        let file = stored.lock()?;
        let bytes = stored.kept(JOURNAL).unwrap_or_default();
        let whole_lines = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        file.set_len(whole_lines as u64)?;
        let journal = Self { run_id: stored.run_id, place: Some((stored.folder, file)), redactor: redactor.clone() };
        if whole_lines == 0 {
            journal.append(&json!({"event": "journal", "version": FORMAT_VERSION, "run_id": run_id}))?;
        }
        Ok(journal)
    }

    pub fn mask(&mut self, redactor: &Redactor) {
        self.redactor = redactor.clone();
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

    pub fn kept(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.place.as_ref()?.0.join(name)).ok()
    }
}
