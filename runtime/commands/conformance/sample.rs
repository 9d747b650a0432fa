//! Turns an author's sample project into a repository that a plugin can be tried on.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::failure::FailureKind;
use crate::run::{RunRepository, Session};
use crate::workspace::{Checkout, Tree, copy_folder, make_empty_folder};
use crate::{digest, prepare, store};

/// A copy of a sample's `project/`, as a repository with one commit.
pub struct Sample {
    /// This is the author's folder, which holds `project/` and perhaps `fix/` and `calls.json`.
    pub folder: PathBuf,
    pub repository: RunRepository,
    pub tree: Tree,
    /// The lock keeps other processes from using the same copy.
    _lock: File,
}

impl Sample {
    /// Copies the sample in `folder` into the cache, and commits it there.
    pub fn open(session: Session, folder: PathBuf) -> Result<Self> {
        // A sample is always copied to the same path, so that its set-up can be reused.
        let key = digest::sha256_hex([folder.as_os_str().as_encoded_bytes()]);
        let samples_cache = session.settings.paths.cache.join("samples");
        let cache_folder = store::create_private_folder(&samples_cache.join(&key[..16]))?;
        let lock = store::lock_file(&cache_folder.join("lock"))?;

        let copy = cache_folder.join("sample");
        make_empty_folder(&copy)?;
        copy_files(&folder.join("project"), &copy)?;
        Checkout::init_and_commit(&copy)?;
        let Some(checkout) = Checkout::discover(&copy)? else {
            return Err(FailureKind::External.error("the copy is gone", "Try again."));
        };

        let repository = prepare::open_checkout(session, checkout, None)?;
        let tree = Tree::of_commit(&repository.objects, repository.base)?;
        Ok(Self {
            folder,
            repository,
            tree,
            _lock: lock,
        })
    }

    /// Copies the files in `fix/` over the project, and returns the resulting tree. Returns `None`
    /// if the sample has no such folder.
    pub fn apply_fix(&self, session: Session) -> Result<Option<Tree>> {
        let Some(checkout) = &self.repository.checkout else {
            return Ok(None);
        };
        let fix_folder = self.folder.join("fix");
        if !fix_folder.is_dir() {
            return Ok(None);
        }
        copy_files(&fix_folder, checkout.root())?;
        Ok(Some(prepare::working_tree(session, &self.repository)?.tree))
    }
}

/// Returns the folders in `samples_folder`, sorted by name. There are none if it cannot be read.
pub fn sample_folders(samples_folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = samples_folder.read_dir() else {
        return Vec::new();
    };
    let mut folders: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    folders.sort();
    folders
}

fn copy_files(source: &Path, destination: &Path) -> Result<()> {
    copy_folder(source, destination).with_context(|| format!("cannot read {}", source.display()))
}
