//! Frees the disk space that no running command needs.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::objects::IN_USE;
use super::scratch;

/// What can go. While this exists, nothing starts to use it.
pub struct Spare {
    pub folder: PathBuf,
    paths: Vec<PathBuf>,
    _lock: File,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn locked(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|file| file.try_lock().is_ok())
}

/// Each repository's git directory and private copies. The lock file tells ours from the user's folders.
pub fn idle_repositories(place: &Path) -> impl Iterator<Item = Spare> {
    entries(place).filter_map(|folder| {
        let _lock = locked(&folder.join(IN_USE))?;
        let paths: Vec<_> = entries(&folder)
            .filter(|path| !path.ends_with(IN_USE))
            .collect();
        (!paths.is_empty()).then_some(Spare {
            folder,
            paths,
            _lock,
        })
    })
}

/// The scratch folders of processes that were killed.
pub fn abandoned_scratch() -> impl Iterator<Item = Spare> {
    entries(&tempfile::env::temp_dir()).filter_map(|folder| {
        let found = folder.symlink_metadata().ok()?;
        let is_ours = folder.file_name()?.to_str()?.starts_with(scratch::PREFIX)
            && found.is_dir()
            && found.uid() == rustix::process::geteuid().as_raw()
            && scratch::PARTS.iter().all(|part| folder.join(part).exists());
        Some(Spare {
            _lock: is_ours.then(|| locked(&folder))??,
            paths: vec![folder.clone()],
            folder,
        })
    })
}

/// The space that `path` and all beneath it take. Follows no link.
pub fn bytes_under(path: &Path) -> u64 {
    let Ok(found) = path.symlink_metadata() else {
        return 0;
    };
    let beneath = if found.is_dir() {
        entries(path).map(|path| bytes_under(&path)).sum()
    } else {
        0
    };
    found.blocks() * 512 + beneath
}

impl Spare {
    pub fn bytes(&self) -> u64 {
        self.paths.iter().map(|path| bytes_under(path)).sum()
    }

    /// Each part is renamed first, so that a removal that is cut short leaves no half of one in use.
    pub fn remove(self) -> Result<()> {
        self.paths.iter().try_for_each(|path| {
            let aside = path.with_extension(format!("{:x}", fastrand::u64(..)));
            let removed = fs::rename(path, &aside).and_then(|()| scratch::remove(&aside));
            removed.with_context(|| format!("cannot remove {}", path.display()))
        })
    }
}
