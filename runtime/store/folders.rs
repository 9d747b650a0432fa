//! A folder for each run: `journal.jsonl`, and the files kept beside it. The process that has the run locks the journal.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Archive, Held, Runs, Stored};
use crate::failure::Kind;

const JOURNAL: &str = "journal.jsonl";

#[derive(Clone)]
pub struct Folders(pub PathBuf);

struct HeldFolder {
    folder: PathBuf,
    journal: File,
}

impl Folders {
    pub fn of(&self, run_id: &str) -> PathBuf {
        self.0.join(run_id)
    }

    fn journal(&self, run_id: &str) -> PathBuf {
        self.of(run_id).join(JOURNAL)
    }

    /// The newest first.
    pub fn all(&self) -> Vec<Stored> {
        let names = fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|e| e.file_name().into_string().ok());
        // An id tells the time only to the second.
        let mut all: Vec<_> = names
            .filter_map(|name| Some((self.journal(&name).metadata().ok()?.created().ok(), name)))
            .collect();
        all.sort_by(|(one_time, one), (other_time, other)| {
            (other.get(..15), other_time, other).cmp(&(one.get(..15), one_time, one))
        });
        let runs: Runs = Arc::new(self.clone());
        all.iter()
            .map(|(_, run_id)| Stored::at(&runs, run_id))
            .collect()
    }

    /// When it last did anything.
    pub fn touched(&self, run_id: &str) -> Option<Timestamp> {
        self.journal(run_id)
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .try_into()
            .ok()
    }

    pub fn remove(&self, run_id: &str) -> Result<()> {
        let folder = self.of(run_id);
        let _lock = lock(&folder, run_id)?;
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))
    }
}

fn lock(folder: &Path, run_id: &str) -> Result<File> {
    let file = File::options()
        .create(true)
        .append(true)
        .open(folder.join(JOURNAL));
    let file = file.with_context(|| format!("cannot open the journal in {}", folder.display()))?;
    // Whoever only asks whether it is running holds the lock for a moment.
    let mut tries = (0..20).map(|_| {
        file.try_lock()
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(25)))
    });
    let busy = || {
        Kind::Usage.error(
            format!("run {run_id} is going on now"),
            "Wait for it, or stop it first.",
        )
    };
    tries.find(Result::is_ok).ok_or_else(busy).map(drop)?;
    Ok(file)
}

impl Archive for Folders {
    fn is_held(&self, run_id: &str) -> Result<Option<bool>> {
        Ok(File::open(self.journal(run_id))
            .ok()
            .map(|file| file.try_lock_shared().is_err()))
    }

    fn lines_from(&self, run_id: &str, mut position: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut bytes = Vec::new();
        let _ = File::open(self.journal(run_id)).and_then(|mut file| {
            file.seek(SeekFrom::Start(position))
                .and_then(|_| file.read_to_end(&mut bytes))
        });
        let lines = bytes
            .split_inclusive(|byte| *byte == b'\n')
            .filter(|line| line.ends_with(b"\n"));
        let numbered = lines.map(|line| {
            position += line.len() as u64;
            (position, line.to_vec())
        });
        Ok(numbered.collect())
    }

    fn kept(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(fs::read(self.of(run_id).join(name)).ok())
    }

    fn hold(&self, run_id: &str) -> Result<Box<dyn Held>> {
        let folder = super::private_folder(&self.of(run_id))?;
        let journal = lock(&folder, run_id)?;
        // A kill may have cut the last line short.
        let whole_lines = fs::read(folder.join(JOURNAL))?
            .iter()
            .rposition(|byte| *byte == b'\n');
        journal.set_len(whole_lines.map_or(0, |last| last as u64 + 1))?;
        Ok(Box::new(HeldFolder { folder, journal }))
    }
}

impl Held for HeldFolder {
    fn append(&self, line: &str) -> Result<()> {
        Ok((&self.journal).write_all(format!("{line}\n").as_bytes())?)
    }

    fn keep(&self, name: &str, contents: &[u8]) -> Result<Option<PathBuf>> {
        let path = self.folder.join(name);
        if contents.is_empty() {
            return Ok(if path.exists() {
                fs::remove_file(path).map(|()| None)?
            } else {
                None
            });
        }
        super::write_whole(&path, contents).map(|()| Some(path))
    }
}
