//! Manages the bare git repository in which the host keeps one repository's trees and commits.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use git2::{Oid, Repository, RepositoryInitOptions, Signature};
use jiff::Timestamp;
use rayon::prelude::*;

use super::checkout::Checkout;
use super::damaged_objects::remove_damaged_objects;
use super::reader::ObjectReader;
use super::whole_folder::make_empty_folder;
use crate::store;

/// A process holds an exclusive lock on this file to set up the repository or change a reference.
const GIT_LOCK_FILE: &str = "git.lock";
const GIT_FOLDER: &str = "git";

/// Opening a reader costs about as much as reading ten objects, so each is given at least this
/// many.
const MIN_ITEMS_PER_READER: usize = 16;

/// The host's bare git repository for one project, which no command can reach.
///
/// It borrows the objects of the user's clone, and takes all that Patchproof fetches or writes. So
/// the user's clone never changes. Clones of this value share one open repository.
#[derive(Clone)]
pub struct ObjectStore {
    repository: Arc<Mutex<Repository>>,
    folder: PathBuf,
    _in_use_lock: Arc<File>,
}

impl ObjectStore {
    /// Opens the repository in `folder`, and creates it if it is missing. The objects of `checkout`
    /// become readable through it without being copied.
    pub fn open(folder: &Path, checkout: Option<&Checkout>) -> Result<Self> {
        let folder = store::create_private_folder(folder)?;
        let in_use_lock = store::mark_in_use(&folder)?;

        let _git_lock = store::lock_file(&folder.join(GIT_LOCK_FILE))?;
        let git_folder = folder.join(GIT_FOLDER);
        if Repository::open_bare(&git_folder).is_err() {
            create_bare_repository(&git_folder)?;
        }
        if let Some(checkout) = checkout {
            borrow_objects(&git_folder, checkout)?;
        }

        let repository = Repository::open_bare(&git_folder)
            .with_context(|| format!("cannot open {}", git_folder.display()))?;
        remove_damaged_objects(&repository)?;
        Ok(Self {
            repository: Arc::new(Mutex::new(repository)),
            folder,
            _in_use_lock: Arc::new(in_use_lock),
        })
    }

    /// Takes the lock that a process must hold to change a reference.
    pub(super) fn lock_references(&self) -> Result<File> {
        let lock = store::lock_file(&self.folder.join(GIT_LOCK_FILE))?;
        // No other process is changing a reference, so any lock file of git's is a dead process's.
        remove_git_lock_files(&self.git_folder())?;
        Ok(lock)
    }

    /// Returns the folder that holds this repository and the same project's private copies.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn git_folder(&self) -> PathBuf {
        self.folder.join(GIT_FOLDER)
    }

    pub(super) fn objects_folder(&self) -> PathBuf {
        self.git_folder().join("objects")
    }

    /// Locks the open repository for this thread. The lock is not reentrant, so drop the guard
    /// before calling anything else that reads this store, such as a `Tree` method.
    pub(super) fn git(&self) -> MutexGuard<'_, Repository> {
        self.repository
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the UTC date on which `commit` was made, written like 2024-01-31.
    pub fn commit_date(&self, commit: Oid) -> Result<String> {
        let seconds = self.git().find_commit(commit)?.time().seconds();
        let time = Timestamp::from_second(seconds)?;
        Ok(time.strftime("%Y-%m-%d").to_string())
    }

    /// Returns `id` if it is a commit, or the commit that it points to if it is a tag. Returns
    /// `None` if the store lacks it.
    pub fn peel_to_commit(&self, id: Oid) -> Option<Oid> {
        let git = self.git();
        let object = git.find_object(id, None).ok()?;
        let commit = object.peel_to_commit().ok()?;
        Some(commit.id())
    }

    /// Returns the id of the tree of `commit`.
    pub fn tree_id_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.git().find_commit(commit)?.tree_id())
    }

    /// Returns the contents of a file, or the target of a link.
    pub fn read_blob(&self, blob: Oid) -> Result<Vec<u8>> {
        Ok(self.git().find_blob(blob)?.content().to_vec())
    }

    pub fn first_parent(&self, commit: Oid) -> Option<Oid> {
        self.git().find_commit(commit).ok()?.parent_id(0).ok()
    }

    /// Returns the nearest common ancestor of `base` and a commit whose parents would be `heads`.
    pub fn merge_base_of_many(&self, base: Oid, heads: &[Oid]) -> Option<Oid> {
        let commits = [&[base], heads].concat();
        self.git().merge_base_many(&commits).ok()
    }

    /// Returns the nearest common ancestor of two commits.
    pub fn merge_base(&self, left: Oid, right: Oid) -> Option<Oid> {
        self.git().merge_base(left, right).ok()
    }

    /// Returns the messages that `git log --no-merges since..tip` would show, with the newest first
    /// and no more than `max_count` of them.
    pub fn commit_messages(
        &self,
        tip: Oid,
        since: Option<Oid>,
        max_count: usize,
    ) -> Result<Vec<String>> {
        let git = self.git();
        let mut walk = git.revwalk()?;
        walk.push(tip)?;
        if let Some(since) = since {
            walk.hide(since)?;
        }

        // The walk ends at the first commit that cannot be read.
        let commits = walk.map_while(|id| git.find_commit(id.ok()?).ok());
        let messages = commits
            .filter(|commit| commit.parent_count() <= 1)
            .take(max_count)
            .map(|commit| String::from_utf8_lossy(commit.message_bytes()).into_owned());
        Ok(messages.collect())
    }

    /// Writes a commit of the tree `tree_id`, without pointing any branch at it. `author` is a name
    /// and an email address.
    pub fn write_commit(
        &self,
        tree_id: Oid,
        parent: Oid,
        author: &(String, String),
        message: &str,
    ) -> Result<Oid> {
        let git = self.git();
        let (name, email) = author;
        let signature = Signature::now(name, email)?;
        let tree = git.find_tree(tree_id)?;
        let parent = git.find_commit(parent)?;
        Ok(git.commit(None, &signature, &signature, message, &tree, &[&parent])?)
    }

    /// Calls `read` for each of `items` on all cores, and returns the results in the same order.
    pub fn read_in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        read: impl Fn(&ObjectReader, &T) -> Option<R> + Sync,
    ) -> Vec<Option<R>> {
        let open_reader = || ObjectReader::open(&self.git_folder());
        items
            .par_iter()
            .with_min_len(MIN_ITEMS_PER_READER)
            .map_init(open_reader, |reader, item| read(reader.as_ref()?, item))
            .collect()
    }
}

fn create_bare_repository(git_folder: &Path) -> Result<()> {
    // Another process may have died halfway through creating one here.
    make_empty_folder(git_folder)?;

    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false);
    Repository::init_opts(git_folder, &options)?;
    Ok(())
}

/// Makes the repository in `git_folder` read the objects of `checkout` as an alternate.
fn borrow_objects(git_folder: &Path, checkout: &Checkout) -> Result<()> {
    let borrowed_objects = checkout.git_folder().join("objects");
    store::write_atomically(
        &git_folder.join("objects/info/alternates"),
        borrowed_objects.as_os_str().as_encoded_bytes(),
    )?;

    // If the checkout is a shallow clone, this repository must know where its history stops.
    let shallow_file = git_folder.join("shallow");
    match fs::read(checkout.git_folder().join("shallow")) {
        Ok(shallow_commits) => store::write_atomically(&shallow_file, &shallow_commits)?,
        Err(_) => {
            let _ = fs::remove_file(shallow_file);
        }
    }
    Ok(())
}

/// Removes the `*.lock` files at the top of `git_folder` and anywhere beneath its `refs`.
fn remove_git_lock_files(git_folder: &Path) -> Result<()> {
    let refs_folder = git_folder.join("refs");
    let mut pending_folders = vec![git_folder.to_owned()];

    while let Some(folder) = pending_folders.pop() {
        for entry in fs::read_dir(folder)?.flatten() {
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                if path.starts_with(&refs_folder) {
                    pending_folders.push(path);
                }
            } else if path.extension() == Some("lock".as_ref()) {
                fs::remove_file(path)?;
            }
        }
    }
    Ok(())
}
