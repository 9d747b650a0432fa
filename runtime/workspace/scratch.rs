//! Provides the throwaway folders that commands use as their home and for temporary files.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::whole_folder::force_remove;
use crate::failure::Hint;

/// `runs clean` recognises a scratch folder by this start of its name, and by its subfolders.
pub(super) const SCRATCH_PREFIX: &str = "patchproof-";
pub(super) const SCRATCH_SUBFOLDERS: [&str; 4] = [HOME, TEMPORARY, CACHE, EXCHANGE];

const HOME: &str = "home";
const TEMPORARY: &str = "tmp";
const CACHE: &str = "cache";
const EXCHANGE: &str = "exchange";

/// A set of empty folders for the commands of one phase of a run. Dropping it removes them.
pub struct Scratch {
    root: PathBuf,
    /// This lock tells `runs clean` that the folders are in use.
    _lock: File,
}

impl Scratch {
    /// Creates the folders inside the system's temporary folder. That keeps their paths short,
    /// which matters because tests create sockets there and a socket's path is limited to 107
    /// bytes.
    pub fn new() -> Result<Self> {
        let root = tempfile::Builder::new()
            .prefix(SCRATCH_PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot make a temporary folder")
            .hint("Set TMPDIR to a writable folder.")?;

        let lock = File::open(root.path())?;
        lock.lock_shared()?;

        let scratch = Self {
            root: root.keep().canonicalize()?,
            _lock: lock,
        };
        for folder in scratch.folders() {
            fs::create_dir(folder)?;
        }
        Ok(scratch)
    }

    /// Returns the commands' home folder.
    pub fn home(&self) -> PathBuf {
        self.root.join(HOME)
    }

    /// Returns the folder for the commands' temporary files.
    pub fn temporary(&self) -> PathBuf {
        self.root.join(TEMPORARY)
    }

    /// Returns the folder for downloads that must not reach the cache of later runs.
    pub fn cache(&self) -> PathBuf {
        self.root.join(CACHE)
    }

    /// Returns the folder in which the host leaves helper files and commands leave test reports.
    pub fn exchange(&self) -> PathBuf {
        self.root.join(EXCHANGE)
    }

    /// Returns all four folders. Commands are given access to these and not to their parent, so
    /// they cannot replace one with a link.
    pub fn folders(&self) -> [PathBuf; 4] {
        SCRATCH_SUBFOLDERS.map(|name| self.root.join(name))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = force_remove(&self.root) {
            tracing::debug!("cannot remove {}: {error}", self.root.display());
        }
    }
}
