//! Stores each run in a folder, as `journal.jsonl` and the run's other files.
//!
//! The process that holds a run has an exclusive lock on its journal.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::archive::{Archive, RunWriter, SharedArchive};
use super::disk::{create_private_folder, write_atomically};
use super::journal::StoredRun;
use crate::failure::FailureKind;

const JOURNAL_FILE: &str = "journal.jsonl";
const MAX_LOCK_ATTEMPTS: usize = 20;
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(25);
/// A run's id starts with the time at which it was made.
const ID_TIME_BYTES: usize = "YYYYMMDD-HHMMSS".len();

/// The [`Archive`] on this machine's disk. The path is the folder that holds one folder for each
/// run.
#[derive(Clone)]
pub struct RunFolders(pub PathBuf);

impl RunFolders {
    /// Returns the path of a run's folder, which need not exist.
    pub fn folder_of(&self, run_id: &str) -> PathBuf {
        self.0.join(run_id)
    }

    /// Lists every run that has a journal, with the newest first.
    pub fn list(&self) -> Vec<StoredRun> {
        let Ok(entries) = fs::read_dir(&self.0) else {
            return Vec::new();
        };

        let mut listed_runs = Vec::new();
        for entry in entries.flatten() {
            if let Ok(run_id) = entry.file_name().into_string()
                && let Ok(journal) = self.journal_path(&run_id).metadata()
            {
                let created = journal.created().ok();
                listed_runs.push(ListedRun { run_id, created });
            }
        }
        listed_runs.sort_by(|left, right| right.sort_key().cmp(&left.sort_key()));

        let archive: SharedArchive = Arc::new(self.clone());
        listed_runs
            .iter()
            .map(|run| StoredRun::new(&archive, &run.run_id))
            .collect()
    }

    /// Returns when the run last wrote to its journal.
    pub fn last_modified(&self, run_id: &str) -> Option<Timestamp> {
        let metadata = self.journal_path(run_id).metadata().ok()?;
        let modified = metadata.modified().ok()?;
        Timestamp::try_from(modified).ok()
    }

    /// Deletes a run's folder. Fails if some process holds the run.
    pub fn remove(&self, run_id: &str) -> Result<()> {
        let folder = self.folder_of(run_id);
        let _lock = lock_journal(&folder, run_id)?;
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))
    }

    fn journal_path(&self, run_id: &str) -> PathBuf {
        self.folder_of(run_id).join(JOURNAL_FILE)
    }
}

impl Archive for RunFolders {
    fn is_held(&self, run_id: &str) -> Result<Option<bool>> {
        let Ok(journal) = File::open(self.journal_path(run_id)) else {
            return Ok(None);
        };
        Ok(Some(journal.try_lock_shared().is_err()))
    }

    /// Here a position is an offset in bytes.
    fn lines_from(&self, run_id: &str, mut position: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut bytes = Vec::new();
        // A journal that is missing or unreadable simply has no more lines.
        let _ = read_from_offset(&self.journal_path(run_id), position, &mut bytes);

        let mut lines = Vec::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            // The last line may still be being written.
            if line.ends_with(b"\n") {
                position += line.len() as u64;
                lines.push((position, line.to_vec()));
            }
        }
        Ok(lines)
    }

    fn read_file(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(fs::read(self.folder_of(run_id).join(name)).ok())
    }

    fn hold(&self, run_id: &str) -> Result<Box<dyn RunWriter>> {
        let folder = create_private_folder(&self.folder_of(run_id))?;
        let journal = lock_journal(&folder, run_id)?;

        // A process that was killed may have left half a line, which must go before more is added.
        let contents = fs::read(folder.join(JOURNAL_FILE))?;
        let complete_length = match contents.iter().rposition(|byte| *byte == b'\n') {
            Some(last_newline) => last_newline as u64 + 1,
            None => 0,
        };
        journal.set_len(complete_length)?;

        Ok(Box::new(FolderWriter { folder, journal }))
    }
}

struct ListedRun {
    run_id: String,
    /// This is when the journal was created, if the file system records that.
    created: Option<SystemTime>,
}

impl ListedRun {
    /// An id tells the time only to the second, so the journal's creation time breaks ties.
    fn sort_key(&self) -> impl Ord {
        let time_in_id = self.run_id.get(..ID_TIME_BYTES);
        (time_in_id, self.created, &self.run_id)
    }
}

struct FolderWriter {
    folder: PathBuf,
    /// This file is locked, and open for appending.
    journal: File,
}

impl RunWriter for FolderWriter {
    fn append(&self, line: &str) -> Result<()> {
        (&self.journal).write_all(format!("{line}\n").as_bytes())?;
        Ok(())
    }

    fn write_file(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        let path = self.folder.join(name);
        if contents.is_empty() {
            if path.exists() {
                fs::remove_file(path)?;
            }
            return Ok(None);
        }

        write_atomically(&path, contents)?;
        Ok(Some(path))
    }
}

/// Opens the journal in `folder` for appending and locks it. Fails if another process holds it.
fn lock_journal(folder: &Path, run_id: &str) -> Result<File> {
    let journal = File::options()
        .create(true)
        .append(true)
        .open(folder.join(JOURNAL_FILE))
        .with_context(|| format!("cannot open the journal in {}", folder.display()))?;

    // A process that only asks whether the run is held takes the lock for a moment, so retry.
    for _ in 0..MAX_LOCK_ATTEMPTS {
        if journal.try_lock().is_ok() {
            return Ok(journal);
        }
        std::thread::sleep(LOCK_RETRY_INTERVAL);
    }
    Err(FailureKind::Usage.error(
        format!("run {run_id} is going on now"),
        "Wait for it, or stop it first.",
    ))
}

fn read_from_offset(path: &Path, offset: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(bytes)?;
    Ok(())
}
