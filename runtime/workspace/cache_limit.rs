//! Keeps the cache within its size limit, by removing what has gone unused for longest.
//!
//! The unit is an *entry*: a repository's folder, or that of a fetched toolchain. Each has a lock
//! file, which every process that uses the entry writes anew and holds.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::clean::{disk_usage, list_folder, lock_if_idle};
use crate::store::{self, IN_USE_LOCK_FILE};

/// This file in an entry holds its size in bytes, because measuring that is slow.
const SIZE_FILE: &str = "size";
/// An entry that is in regular use is measured again this often, and also after each set-up.
const MEASURING_INTERVAL: Duration = Duration::from_secs(60 * 60);

struct Entry {
    folder: PathBuf,
    last_use: SystemTime,
    bytes: u64,
}

/// Removes entries of the folders `parents` until the rest take at most `max_bytes`. An entry that
/// is in use counts, but stays.
pub fn trim_cache(parents: &[PathBuf], max_bytes: u64) -> Result<()> {
    let folders = parents.iter().flat_map(|parent| list_folder(parent));
    let mut entries: Vec<Entry> = folders.filter_map(read_entry).collect();
    entries.sort_by_key(|entry| entry.last_use);

    let mut total_bytes: u64 = entries.iter().map(|entry| entry.bytes).sum();
    for entry in entries {
        if total_bytes <= max_bytes {
            break;
        }
        if let Some(unused) = lock_if_idle(entry.folder) {
            tracing::debug!("the cache is full, so {} goes", unused.folder.display());
            unused.remove()?;
            total_bytes -= entry.bytes;
        }
    }
    Ok(())
}

/// Has the entry in `folder` measured again, because it is about to grow.
pub fn forget_size(folder: &Path) {
    // An entry that has never been measured has no such file.
    let _ = fs::remove_file(folder.join(SIZE_FILE));
}

/// Returns `None` for a folder that is not Patchproof's, or that has been emptied.
fn read_entry(folder: PathBuf) -> Option<Entry> {
    let last_use = modified_time(&folder.join(IN_USE_LOCK_FILE))?;
    list_folder(&folder).find(|path| !path.ends_with(IN_USE_LOCK_FILE))?;

    let size_file = folder.join(SIZE_FILE);
    let bytes = recorded_size(&size_file, last_use).unwrap_or_else(|| {
        let bytes = disk_usage(&folder);
        // Without the record, the entry is only measured again.
        let _ = store::write_atomically(&size_file, bytes.to_string().as_bytes());
        bytes
    });
    Some(Entry {
        folder,
        last_use,
        bytes,
    })
}

fn recorded_size(size_file: &Path, last_use: SystemTime) -> Option<u64> {
    let measured_at = modified_time(size_file)?;
    let is_recent = measured_at.elapsed().ok()? < MEASURING_INTERVAL;
    // The run that measured an entry may have added to it later on.
    let has_rested = last_use + MEASURING_INTERVAL < measured_at;
    if !is_recent && !has_rested {
        return None;
    }
    fs::read_to_string(size_file).ok()?.parse().ok()
}

fn modified_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY_BYTES: u64 = 1 << 20;

    #[test]
    fn the_idle_entries_that_were_used_longest_ago_go_until_the_rest_fits() {
        let cache = tempfile::tempdir().unwrap();
        let names = ["in use", "oldest", "old", "new", "foreign"];
        let mut locks = Vec::new();
        for (position, name) in (1..).zip(names) {
            let folder = store::create_private_folder(&cache.path().join(name)).unwrap();
            fs::write(folder.join("data"), vec![1; ENTRY_BYTES as usize]).unwrap();
            if name != "foreign" {
                let lock = store::mark_in_use(&folder).unwrap();
                let last_use = SystemTime::UNIX_EPOCH + Duration::from_secs(position);
                lock.set_modified(last_use).unwrap();
                locks.extend((name == "in use").then_some(lock));
            }
        }
        let trim_to = |max_bytes| {
            trim_cache(&[cache.path().into()], max_bytes).unwrap();
            names.map(|name| cache.path().join(name).join("data").exists())
        };

        assert_eq!(trim_to(5 * ENTRY_BYTES), [true; 5]);
        assert_eq!(
            trim_to(5 * ENTRY_BYTES / 2),
            [true, false, false, true, true]
        );
        assert_eq!(trim_to(0), [true, false, false, false, true]);
    }
}
