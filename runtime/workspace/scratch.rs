//! Folders that commands write to, and removing whatever they leave there.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::failure::Hint;

pub(super) const PREFIX: &str = "patchproof-";
pub(super) const PARTS: [&str; 4] = ["home", "tmp", "cache", "exchange"];

/// A home, a temporary folder and a cache that last for one phase of one run.
pub struct Scratch {
    root: PathBuf,
    /// Tells `runs clean` that it is in use.
    _lock: File,
}

impl Scratch {
    /// It lies in the system's temporary folder, because a socket's path may not pass 107 bytes.
    pub fn new() -> Result<Self> {
        let made = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let made = made
            .context("cannot make a temporary folder")
            .hint("Set TMPDIR to a writable folder.")?;
        let lock = File::open(made.path())?;
        lock.lock_shared()?;
        let scratch = Self {
            root: made.keep().canonicalize()?,
            _lock: lock,
        };
        for folder in scratch.folders() {
            fs::create_dir(folder)?;
        }
        Ok(scratch)
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn temporary(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub fn exchange(&self) -> PathBuf {
        self.root.join("exchange")
    }

    /// Commands get these and not their parent, so they cannot swap one for a link.
    pub fn folders(&self) -> [PathBuf; 4] {
        PARTS.map(|part| self.root.join(part))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = remove(&self.root) {
            tracing::debug!("cannot remove {}: {error}", self.root.display());
        }
    }
}

/// Leaves `path` as a folder with nothing in it.
pub fn empty_folder(path: &Path) -> Result<()> {
    remove(path)
        .and_then(|()| fs::create_dir_all(path))
        .with_context(|| format!("cannot empty {}", path.display()))
}

/// Removes anything at `path`, write-protected folders too. Follows no link.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Copies all but `.git`, over what `to` has.
pub fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        } else if entry.file_name() != ".git" {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
