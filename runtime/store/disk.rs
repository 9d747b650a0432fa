//! Creates folders and files safely, when other processes may use them too and any may be killed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::digest;
use crate::failure::Hint;

/// Every process that uses a folder of the cache holds a shared lock on this file in it.
pub const IN_USE_LOCK_FILE: &str = "in-use.lock";
/// A cached file ends with the SHA-256 of its contents, in hexadecimal.
const CHECKSUM_BYTES: usize = 64;

/// Creates the folder `path` and its parents, if they are missing, so that only this user can open
/// them. Returns the folder's canonical path.
pub fn create_private_folder(path: &Path) -> Result<PathBuf> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .and_then(|()| path.canonicalize())
        .with_context(|| format!("cannot create {}", path.display()))
        .hint("Make that folder writable, or set PATCHPROOF_HOME to another.")
}

/// Writes a file so that readers see either all of the old contents or all of the new, even if this
/// process dies.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    write_and_rename(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

fn write_and_rename(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// Waits for an exclusive lock on the file at `path`. Dropping the returned file releases the lock.
pub fn lock_file(path: &Path) -> Result<File> {
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

/// Keeps a folder of the cache from being cleaned up until the returned file is dropped. That file's
/// modification time tells when the folder was last used.
pub fn mark_in_use(folder: &Path) -> Result<File> {
    let file = File::create(folder.join(IN_USE_LOCK_FILE))?;
    file.lock_shared()?;
    Ok(file)
}

/// Returns the bytes that are cached at `path`. If they are missing or damaged, one process calls
/// `build` and stores the result while any others wait.
pub fn read_or_build(path: &Path, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    if let Some(bytes) = read_if_intact(path) {
        return Ok(bytes);
    }

    let _lock = lock_file(&path.with_extension("lock"))?;
    // Another process may have built it while this one waited for the lock.
    if let Some(bytes) = read_if_intact(path) {
        return Ok(bytes);
    }

    let bytes = build()?;
    let checksum = digest::sha256_hex([&bytes]);
    write_atomically(path, &[&bytes, checksum.as_bytes()].concat())?;
    Ok(bytes)
}

/// Returns a cached file's contents without their checksum, if the checksum matches.
fn read_if_intact(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let contents_length = bytes.len().checked_sub(CHECKSUM_BYTES)?;
    let checksum = bytes.split_off(contents_length);

    let is_intact = digest::sha256_hex([&bytes]).as_bytes() == checksum;
    is_intact.then_some(bytes)
}
