//! The git directory that the host uses. No command can reach it, and the user's own repository is
//! only ever read through it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use git2::{Oid, Repository, RepositoryInitOptions, Signature};

use super::{Checkout, Tree};
use crate::store;

#[derive(Clone)]
pub struct Objects {
    repository: Arc<Mutex<Repository>>,
    folder: PathBuf,
}

impl Objects {
    /// Opens or makes the directory under `folder`. It borrows `checkout`'s objects without copying them.
    pub fn open(folder: &Path, checkout: Option<&Checkout>) -> Result<Self> {
        let folder = store::private_folder(folder)?;
        let _lock = store::lock(&folder.join("git.lock"))?;
        let path = folder.join("git");
        if Repository::open_bare(&path).is_err() {
            Repository::init_opts(&path, RepositoryInitOptions::new().bare(true).external_template(false))?;
        }
        if let Some(checkout) = checkout {
            let borrowed = checkout.git_folder().join("objects");
            store::write_whole(&path.join("objects/info/alternates"), borrowed.as_os_str().as_encoded_bytes())?;
            match fs::read(checkout.git_folder().join("shallow")) {
                Ok(boundary) => store::write_whole(&path.join("shallow"), &boundary)?,
                Err(_) => drop(fs::remove_file(path.join("shallow"))),
            }
        }
        let repository = Repository::open_bare(&path).with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { repository: Arc::new(Mutex::new(repository)), folder })
    }

    /// Holds this directory and the private copies of the same repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn git(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Tree> {
        let id = self.git().find_commit(commit)?.tree_id();
        Tree::load(self, id)
    }

    /// The day on which `commit` was made, as in 2024-01-31.
    pub fn day_of(&self, commit: Oid) -> Result<String> {
        Ok(jiff::Timestamp::from_second(self.git().find_commit(commit)?.time().seconds())?
            .strftime("%Y-%m-%d")
            .to_string())
    }

    /// The commit that `id` is, or that it tags.
    pub fn peeled(&self, id: Oid) -> Option<Oid> {
        Some(self.git().find_object(id, None).ok()?.peel_to_commit().ok()?.id())
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        self.git().merge_base(one, other).ok()
    }

    /// Writes a commit that no branch points at yet. `author` is a name and an address.
    pub fn commit(&self, tree: &Tree, parent: Oid, author: &(String, String), message: &str) -> Result<Oid> {
        let git = self.git();
        let author = Signature::now(&author.0, &author.1)?;
        let (tree, parent) = (git.find_tree(tree.id())?, git.find_commit(parent)?);
        Ok(git.commit(None, &author, &author, message, &tree, &[&parent])?)
    }
}
