//! Lists the private copy's files before and after a command, to show which it made and moved.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::managed_folder::ManagedFolder;
use super::stamp::Stamp;

/// What stays the same when a file is renamed, or is written in place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileIdentity {
    inode: u64,
    /// A new file often gets the inode of one that was just deleted, but it has another birth time.
    birth_time: SystemTime,
}

/// The files in the copy at one moment, apart from `.git`, caches and what set-up added.
#[derive(Default)]
pub struct Inventory {
    /// This is empty on a file system that keeps no birth times.
    identities: HashMap<PathBuf, FileIdentity>,
    untracked_files: BTreeMap<PathBuf, Stamp>,
}

impl Inventory {
    /// Lists `folder`. It follows no link, and passes over what it cannot read. A cache or a
    /// folder that `is_installed` is listed only if it has tracked files.
    pub(super) fn take(
        folder: &ManagedFolder,
        tracked_paths: &BTreeSet<PathBuf>,
        is_installed: impl Fn(&Path) -> bool,
    ) -> Self {
        let mut inventory = Self::default();
        let mut pending_folders = vec![PathBuf::new()];

        while let Some(parent) = pending_folders.pop() {
            let entries = fs::read_dir(folder.files().root().join(&parent));
            for entry in entries.into_iter().flatten().flatten() {
                let path = parent.join(entry.file_name());
                if entry.file_name().eq_ignore_ascii_case(".git") {
                    continue;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let next_tracked = tracked_paths.range::<PathBuf, _>(&path..).next();
                    let is_tracked = next_tracked.is_some_and(|file| file.starts_with(&path));
                    if is_tracked || !(is_installed(&path) || is_cache_folder(&entry.path())) {
                        pending_folders.push(path);
                    }
                    continue;
                }

                let is_tracked = tracked_paths.contains(&path);
                let is_from_setup = !is_tracked && folder.has_written(&path);
                if !is_from_setup && let Ok(metadata) = entry.metadata() {
                    inventory.add(path, &metadata, is_tracked);
                }
            }
        }
        inventory
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata, is_tracked: bool) {
        if !metadata.is_file() && !metadata.is_symlink() {
            return;
        }
        if let Ok(birth_time) = metadata.created() {
            let inode = metadata.ino();
            let identity = FileIdentity { inode, birth_time };
            self.identities.insert(path.clone(), identity);
        }
        if !is_tracked {
            self.untracked_files.insert(path, Stamp::of(metadata));
        }
    }

    pub fn identity(&self, path: &Path) -> Option<FileIdentity> {
        self.identities.get(path).copied()
    }

    pub fn has_untracked(&self, path: &Path) -> bool {
        self.untracked_files.contains_key(path)
    }

    /// Returns the sorted untracked files that were made or changed since `earlier`.
    pub fn written_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a PathBuf> {
        self.untracked_files
            .iter()
            .filter(|(path, stamp)| earlier.untracked_files.get(*path) != Some(stamp))
            .map(|(path, _)| path)
    }
}

/// Tools mark their caches with a tag file, or give them names such as `.cache` and `__xcache__`.
fn is_cache_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_named_so = (name.starts_with('.') && name.ends_with("cache"))
        || (name.starts_with("__") && name.ends_with("cache__"));
    is_named_so || folder.join("CACHEDIR.TAG").exists()
}
