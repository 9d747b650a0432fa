//! Finds and frees the disk space that no running Patchproof process needs.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::process::geteuid;

use super::scratch::{SCRATCH_PREFIX, SCRATCH_SUBFOLDERS};
use super::whole_folder::force_remove;
use crate::store::IN_USE_LOCK_FILE;

/// `stat` counts blocks of this size, whatever the file system uses.
const STAT_BLOCK_BYTES: u64 = 512;

/// A folder whose contents no process is using. It stays locked while this value exists, so no
/// process can start to use it.
pub struct UnusedFolder {
    pub folder: PathBuf,
    removable_paths: Vec<PathBuf>,
    _lock: File,
}

impl UnusedFolder {
    /// Returns how much space [`Self::remove`] would free.
    pub fn bytes(&self) -> u64 {
        self.removable_paths
            .iter()
            .map(|path| disk_usage(path))
            .sum()
    }

    /// Removes the unused contents.
    pub fn remove(self) -> Result<()> {
        for path in &self.removable_paths {
            // Each path is renamed first, so that an interrupted removal cannot leave half of it
            // where a later run would use it.
            let renamed_path = path.with_extension(format!("{:x}", fastrand::u64(..)));
            fs::rename(path, &renamed_path)
                .and_then(|()| force_remove(&renamed_path))
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}

/// Lists the folders in `parent` that hold a repository's object store and private copies, and that
/// no process is using.
pub fn idle_repositories(parent: &Path) -> impl Iterator<Item = UnusedFolder> {
    list_folder(parent).filter_map(lock_if_idle)
}

pub(super) fn lock_if_idle(folder: PathBuf) -> Option<UnusedFolder> {
    // A folder of the user's has no such file, so it is never taken for one of Patchproof's.
    let lock = try_lock(&folder.join(IN_USE_LOCK_FILE))?;

    let removable_paths: Vec<_> = list_folder(&folder)
        .filter(|path| !path.ends_with(IN_USE_LOCK_FILE))
        .collect();
    if removable_paths.is_empty() {
        return None;
    }

    Some(UnusedFolder {
        folder,
        removable_paths,
        _lock: lock,
    })
}

/// Lists the scratch folders that were left behind by processes that were killed.
pub fn abandoned_scratch() -> impl Iterator<Item = UnusedFolder> {
    list_folder(&tempfile::env::temp_dir()).filter_map(lock_if_abandoned_scratch)
}

fn lock_if_abandoned_scratch(folder: PathBuf) -> Option<UnusedFolder> {
    if !is_scratch_of_this_user(&folder) {
        return None;
    }

    let lock = try_lock(&folder)?;
    Some(UnusedFolder {
        removable_paths: vec![folder.clone()],
        folder,
        _lock: lock,
    })
}

fn is_scratch_of_this_user(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else {
        return false;
    };
    let name = path.file_name().and_then(|name| name.to_str());

    let has_prefix = name.is_some_and(|name| name.starts_with(SCRATCH_PREFIX));
    let belongs_to_user = metadata.uid() == geteuid().as_raw();
    if !(has_prefix && metadata.is_dir() && belongs_to_user) {
        return false;
    }
    SCRATCH_SUBFOLDERS
        .iter()
        .all(|subfolder| path.join(subfolder).exists())
}

/// Returns the disk space that `path` and everything beneath it take. It follows no link.
pub fn disk_usage(path: &Path) -> u64 {
    let Ok(metadata) = path.symlink_metadata() else {
        return 0;
    };

    let mut bytes = metadata.blocks() * STAT_BLOCK_BYTES;
    if metadata.is_dir() {
        for child in list_folder(path) {
            bytes += disk_usage(&child);
        }
    }
    bytes
}

/// Lists the paths in `folder`, and skips whatever cannot be read.
pub(super) fn list_folder(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(Result::ok).map(|entry| entry.path())
}

/// Takes an exclusive lock on `path`, unless it is missing or some process has a lock on it.
fn try_lock(path: &Path) -> Option<File> {
    let file = File::open(path).ok()?;
    file.try_lock().ok()?;
    Some(file)
}
