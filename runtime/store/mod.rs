//! What outlives a run: its journal, patch and report, the server's ledger, and the caches.

mod archive;
pub mod caches;
mod folders;
mod journal;
pub mod ledger;
mod records;
pub mod sql;
mod sqlite;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use archive::{Archive, Held, Runs};
pub use caches::Caches;
pub use folders::Folders;
pub use journal::{Journal, Stored};
pub use records::{Key, Records};

use crate::digest;
use crate::failure::Hint;

/// Makes `path` and its parents, for the owner alone, and gives its real location.
pub fn private_folder(path: &Path) -> Result<PathBuf> {
    let made = fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .and_then(|()| path.canonicalize());
    made.with_context(|| format!("cannot create {}", path.display()))
        .hint("Make that folder writable, or set PATCHPROOF_HOME to another.")
}

/// Readers see the old contents or the new, even if the process dies.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().context("no folder")?)?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Waits for the lock at `path`. Dropping the file releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

/// The bytes cached at `path`, made first if they are missing or damaged. One process makes them
/// while the others wait.
pub fn cached(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let read = || {
        let mut bytes = fs::read(path).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(64)?);
        (digest::of([&bytes]).as_bytes() == checksum).then_some(bytes)
    };
    if let Some(bytes) = read() {
        return Ok(bytes);
    }
    let _lock = lock(&path.with_extension("lock"))?;
    if let Some(bytes) = read() {
        return Ok(bytes);
    }
    let bytes = make()?;
    write_whole(path, &[&bytes, digest::of([&bytes]).as_bytes()].concat())?;
    Ok(bytes)
}
