//! The git directory that the host uses. No command can reach it, and the user's own repository is
//! only ever read through it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use git2::{Oid, Repository, RepositoryInitOptions, Signature};

use super::{Checkout, Tree};
use crate::store;

/// Everyone who uses the folder holds a shared lock on this file.
pub(super) const IN_USE: &str = "in-use.lock";

#[derive(Clone)]
pub struct Objects {
    repository: Arc<Mutex<Repository>>,
    folder: PathBuf,
    _in_use: Arc<File>,
}

impl Objects {
    /// Opens or makes the directory under `folder`. It borrows `checkout`'s objects without copying them.
    pub fn open(folder: &Path, checkout: Option<&Checkout>) -> Result<Self> {
        let folder = store::private_folder(folder)?;
        let in_use = File::create(folder.join(IN_USE))?;
        in_use.lock_shared()?;
        let _lock = store::lock(&folder.join("git.lock"))?;
        let path = folder.join("git");
        if Repository::open_bare(&path).is_err() {
            // A process may have died while it made one.
            super::empty_folder(&path)?;
            Repository::init_opts(
                &path,
                RepositoryInitOptions::new()
                    .bare(true)
                    .external_template(false),
            )?;
        }
        if let Some(checkout) = checkout {
            let borrowed = checkout.git_folder().join("objects");
            store::write_whole(
                &path.join("objects/info/alternates"),
                borrowed.as_os_str().as_encoded_bytes(),
            )?;
            match fs::read(checkout.git_folder().join("shallow")) {
                Ok(boundary) => store::write_whole(&path.join("shallow"), &boundary)?,
                Err(_) => drop(fs::remove_file(path.join("shallow"))),
            }
        }
        let repository = Repository::open_bare(&path)
            .with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self {
            repository: Arc::new(Mutex::new(repository)),
            folder,
            _in_use: Arc::new(in_use),
        })
    }

    /// Must be held to change a reference. So any lock of git's own is that of a dead process, and goes.
    pub(super) fn lock_references(&self) -> Result<File> {
        let (lock, root) = (
            store::lock(&self.folder.join("git.lock"))?,
            self.folder.join("git"),
        );
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)?.flatten() {
                let path = entry.path();
                if entry.file_type()?.is_dir() {
                    folders.extend(path.starts_with(root.join("refs")).then_some(path));
                } else if path
                    .extension()
                    .is_some_and(|extension| extension == "lock")
                {
                    fs::remove_file(path)?;
                }
            }
        }
        Ok(lock)
    }

    /// Holds this directory and the private copies of the same repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn git(&self) -> MutexGuard<'_, Repository> {
        self.repository
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Tree> {
        let id = self.git().find_commit(commit)?.tree_id();
        Tree::load(self, id)
    }

    /// The day on which `commit` was made, as in 2024-01-31.
    pub fn day_of(&self, commit: Oid) -> Result<String> {
        Ok(
            jiff::Timestamp::from_second(self.git().find_commit(commit)?.time().seconds())?
                .strftime("%Y-%m-%d")
                .to_string(),
        )
    }

    /// The commit that `id` is, or that it tags.
    pub fn peeled(&self, id: Oid) -> Option<Oid> {
        Some(
            self.git()
                .find_object(id, None)
                .ok()?
                .peel_to_commit()
                .ok()?
                .id(),
        )
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        self.git().merge_base(one, other).ok()
    }

    /// The messages of the newest commits up to `tip` that are no merges, and that `since` lacks.
    pub fn messages(&self, tip: Oid, since: Option<Oid>, most: usize) -> Result<Vec<String>> {
        let git = self.git();
        let mut walk = git.revwalk()?;
        walk.push(tip)?;
        since.map(|since| walk.hide(since)).transpose()?;
        let commits = walk
            .map_while(|id| git.find_commit(id.ok()?).ok())
            .filter(|commit| commit.parent_count() < 2);
        Ok(commits
            .take(most)
            .map(|commit| String::from_utf8_lossy(commit.message_bytes()).into_owned())
            .collect())
    }

    /// Writes a commit that no branch points at yet. `author` is a name and an address.
    pub fn commit(
        &self,
        tree: &Tree,
        parent: Oid,
        author: &(String, String),
        message: &str,
    ) -> Result<Oid> {
        let git = self.git();
        let author = Signature::now(&author.0, &author.1)?;
        let (tree, parent) = (git.find_tree(tree.id())?, git.find_commit(parent)?);
        Ok(git.commit(None, &author, &author, message, &tree, &[&parent])?)
    }
}
