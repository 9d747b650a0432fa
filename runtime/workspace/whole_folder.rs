//! Walks, copies, empties and removes whole folders.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::digest;

/// Lists every regular file, link and empty folder under `root`, by its path from there. It follows
/// no link, and skips special files such as sockets.
pub(super) fn walk(root: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut leaves = Vec::new();
    let mut pending_folders = vec![PathBuf::new()];

    while let Some(folder) = pending_folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            let metadata = entry.metadata()?;

            let has_children = metadata.is_dir() && fs::read_dir(entry.path())?.next().is_some();
            if has_children {
                pending_folders.push(path);
            } else if metadata.is_dir() || metadata.is_file() || metadata.is_symlink() {
                leaves.push((path, metadata));
            }
        }
    }
    Ok(leaves)
}

/// Returns a digest that changes whenever a file under `root` does, without reading any.
pub fn folder_digest(root: &Path) -> io::Result<String> {
    let mut stamps = Vec::new();
    for (path, metadata) in walk(root)? {
        let change_time = (metadata.ctime(), metadata.ctime_nsec());
        stamps.push(format!("{path:?} {} {change_time:?}", metadata.ino()));
    }
    stamps.sort();
    Ok(digest::sha256_hex(stamps))
}

/// Copies everything in `from`, except for `.git` folders, into `to`. Files that `to` has already
/// are overwritten.
pub fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let destination = to.join(entry.file_name());
        if !entry.file_type()?.is_dir() {
            fs::copy(entry.path(), destination)?;
        } else if entry.file_name() != ".git" {
            copy_folder(&entry.path(), &destination)?;
        }
    }
    Ok(())
}

/// Makes `path` an empty folder, whatever was there before.
pub fn make_empty_folder(path: &Path) -> Result<()> {
    force_remove(path)
        .and_then(|()| fs::create_dir_all(path))
        .with_context(|| format!("cannot empty {}", path.display()))
}

/// Removes whatever is at `path`, even folders that a command has write-protected. It follows no
/// link, and succeeds if nothing is there.
pub(super) fn force_remove(path: &Path) -> io::Result<()> {
    let metadata = match fs::symlink_metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(error),
    };
    if !metadata.is_dir() {
        return fs::remove_file(path);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }

    // Some folder here or below lacks permissions, so restore them one level at a time.
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(path)? {
        force_remove(&entry?.path())?;
    }
    fs::remove_dir(path)
}
