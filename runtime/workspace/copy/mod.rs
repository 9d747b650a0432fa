//! Manages the private copy, which is the one folder in which commands see each tree in turn.
//!
//! A copy lives in a numbered slot that one run locks at a time. A slot keeps its path from run to
//! run, so what set-up installed there stays valid. It holds these folders:
//!
//! ```text
//! tree/          the repository's files, as commands see them
//! build/         compiled output
//! environment/   what set-up installed outside the tree
//! downloads/     set-up's download cache
//! notes/         what the host has learnt about this set-up, such as the base's test results
//! git/           the original of the disposable .git
//! output/        the originals of the files that set-up added to tree/
//! built/         the originals of the files that set-up added to build/
//! ```
//!
//! The last three are called layers. No command can reach them, so `tree/` and `build/` can always
//! be restored from them. `git.key` and `output.key` record what those two layers were made for.

mod capture;
mod layout;
mod managed_folder;
mod stamp;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::Oid;
use globset::GlobSet;
use layout::{Layout, Source};
use managed_folder::{ManagedFolder, ModifiedTime};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checkout::Checkout;
use super::disposable_git;
use super::entry::FileChange;
use super::files::ConfinedFolder;
use super::objects::ObjectStore;
use super::tree::Tree;
use super::whole_folder::{make_empty_folder, walk};
use crate::store;

/// This is part of every slot's name. Raise it when a slot's contents change, so that old slots are
/// left alone and new ones start empty.
const SLOT_FORMAT_VERSION: u32 = 1;

const TREE_FOLDER: &str = "tree";
const BUILD_FOLDER: &str = "build";
const ENVIRONMENT_FOLDER: &str = "environment";
const DOWNLOADS_FOLDER: &str = "downloads";
const NOTES_FOLDER: &str = "notes";
const GIT_LAYER: &str = "git";
const SETUP_TREE_LAYER: &str = "output";
const SETUP_BUILD_LAYER: &str = "built";

/// The folders in which one run's commands work. No other run can use them until this is dropped.
pub struct PrivateCopy {
    slot: PathBuf,
    tree_folder: ManagedFolder,
    build_folder: ManagedFolder,
    /// This field comes last, so the folders above save their records while the slot is locked.
    _lock: File,
}

impl PrivateCopy {
    /// Takes the first free slot, and prepares a disposable `.git` for `base`. Call
    /// [`Self::switch`] to put a tree's files in it.
    pub fn open(objects: &ObjectStore, checkout: Option<&Checkout>, base: Oid) -> Result<Self> {
        let (slot, lock) = lock_free_slot(objects.folder())?;
        for folder in [
            ENVIRONMENT_FOLDER,
            DOWNLOADS_FOLDER,
            NOTES_FOLDER,
            SETUP_TREE_LAYER,
            SETUP_BUILD_LAYER,
        ] {
            store::create_private_folder(&slot.join(folder))?;
        }

        let copy = Self {
            tree_folder: ManagedFolder::open(&slot.join(TREE_FOLDER))?,
            build_folder: ManagedFolder::open(&slot.join(BUILD_FOLDER))?,
            slot,
            _lock: lock,
        };

        let git_key = base.to_string();
        if !copy.layer_has_key(GIT_LAYER, &git_key) {
            copy.clear_layer(GIT_LAYER)?;
            disposable_git::write(objects, checkout, base, &copy.slot.join(GIT_LAYER))
                .context("cannot copy the history")?;
            copy.set_layer_key(GIT_LAYER, &git_key)?;
        }
        Ok(copy)
    }

    /// Gives access to the repository's files as commands see them.
    pub fn files(&self) -> &ConfinedFolder {
        self.tree_folder.files()
    }

    /// Returns the folder in which set-up installs dependencies outside the tree.
    pub fn environment_folder(&self) -> PathBuf {
        self.slot.join(ENVIRONMENT_FOLDER)
    }

    /// Returns set-up's download cache, which is kept from one set-up to the next.
    pub fn downloads_folder(&self) -> PathBuf {
        self.slot.join(DOWNLOADS_FOLDER)
    }

    /// Returns the folder for compiled output.
    pub fn build_folder(&self) -> &Path {
        self.build_folder.files().root()
    }

    /// Returns the value that [`Self::write_note`] stored under `key`, in this run or an earlier
    /// one.
    pub fn read_note<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let json = fs::read(self.note_path(key)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Stores `note` for later runs in this slot. `key` becomes a file name, so it should be a
    /// digest.
    pub fn write_note(&self, key: &str, note: &impl Serialize) -> Result<()> {
        store::write_atomically(&self.note_path(key), &serde_json::to_vec(note)?)
    }

    /// Whether the slot holds a finished set-up that was recorded with `key`.
    pub fn is_set_up(&self, key: &str) -> bool {
        self.layer_has_key(SETUP_TREE_LAYER, key)
    }

    /// Discards all that the last set-up made, and leaves only `base` in the copy.
    pub fn begin_setup(&mut self, base: &Tree) -> Result<()> {
        self.clear_layer(SETUP_TREE_LAYER)?;
        make_empty_folder(&self.environment_folder())?;
        make_empty_folder(&self.slot.join(SETUP_BUILD_LAYER))?;
        self.reset_build(base)?;
        self.switch(base)
    }

    /// Saves the files that set-up added to `base`, so that they appear along with every tree.
    /// Files that match `excluded` are not saved. `key` identifies this set-up to
    /// [`Self::is_set_up`].
    pub fn finish_setup(&mut self, base: &Tree, excluded: &GlobSet, key: &str) -> Result<()> {
        let is_setup_output = |path: &Path| {
            base.entry(path).is_none() && !path.starts_with(".git") && !excluded.is_match(path)
        };
        let tree_layer = self.slot.join(SETUP_TREE_LAYER);
        move_files(self.files().root(), &tree_layer, is_setup_output)?;

        let build_layer = self.slot.join(SETUP_BUILD_LAYER);
        move_files(self.build_folder(), &build_layer, |_| true)?;

        self.set_layer_key(SETUP_TREE_LAYER, key)
    }

    /// Makes the copy hold exactly `tree`, the disposable `.git` and what set-up added, whatever
    /// commands have done to it. Each file that differed is written anew, so build tools see a
    /// fresh modification time.
    pub fn switch(&mut self, tree: &Tree) -> Result<()> {
        let mut layout = Layout::default();
        for (path, entry) in tree.files() {
            layout.add(path.clone(), Source::in_tree(tree, path, *entry));
        }
        layout.add_layer(&self.slot.join(GIT_LAYER))?;
        layout.add_layer(&self.slot.join(SETUP_TREE_LAYER))?;

        self.tree_folder.reset(tree, layout, ModifiedTime::Now)
    }

    /// Makes the build folder hold exactly what set-up built. The files get their original
    /// modification times, so build tools rebuild whatever depends on a newer source file.
    pub fn reset_build(&mut self, base: &Tree) -> Result<()> {
        let mut layout = Layout::default();
        layout.add_layer(&self.slot.join(SETUP_BUILD_LAYER))?;

        self.build_folder
            .reset(base, layout, ModifiedTime::Original)
    }

    /// Puts `paths` back as they are in `tree`. If a command has prevented that, for instance by
    /// taking away a folder's permissions, the whole copy is switched to `tree` instead.
    pub fn restore(&mut self, tree: &Tree, paths: &[PathBuf]) -> Result<()> {
        self.tree_folder
            .restore(tree, paths)
            .or_else(|_| self.switch(tree))
    }

    /// Returns how the copy differs from `tree`, looking only at that tree's files and at
    /// `extra_paths`. Any other file is a by-product of some command.
    ///
    /// A path that is neither a readable regular file nor a link counts as removed.
    pub fn changes(&self, tree: &Tree, extra_paths: &BTreeSet<PathBuf>) -> Result<Vec<FileChange>> {
        capture::read_changes(&self.tree_folder, tree, extra_paths)
    }

    fn note_path(&self, key: &str) -> PathBuf {
        self.slot.join(NOTES_FOLDER).join(key)
    }

    fn layer_key_path(&self, layer: &str) -> PathBuf {
        self.slot.join(layer).with_extension("key")
    }

    fn layer_has_key(&self, layer: &str, key: &str) -> bool {
        fs::read(self.layer_key_path(layer)).is_ok_and(|stored_key| stored_key == key.as_bytes())
    }

    fn set_layer_key(&self, layer: &str, key: &str) -> Result<()> {
        store::write_atomically(&self.layer_key_path(layer), key.as_bytes())
    }

    /// Empties a layer. Its key goes first, so that a half-emptied layer is never taken as valid.
    fn clear_layer(&self, layer: &str) -> Result<()> {
        self.set_layer_key(layer, "")?;
        make_empty_folder(&self.slot.join(layer))
    }
}

/// Moves the files under `from` that satisfy `should_move` to the same paths under `to`.
fn move_files(from: &Path, to: &Path, should_move: impl Fn(&Path) -> bool) -> Result<()> {
    for (path, _) in walk(from)? {
        if should_move(&path) {
            let destination = to.join(&path);
            fs::create_dir_all(destination.parent().context("no folder")?)?;
            fs::rename(from.join(&path), destination)?;
        }
    }
    Ok(())
}

/// Locks the first slot in `folder` that no other run has locked, and returns its path and lock.
fn lock_free_slot(folder: &Path) -> Result<(PathBuf, File)> {
    let mut number = 0;
    loop {
        let name = format!("v{SLOT_FORMAT_VERSION}-{number}");
        let slot = store::create_private_folder(&folder.join(name))?;
        let lock = File::create(slot.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => return Ok((slot, lock)),
            Err(TryLockError::WouldBlock) => number += 1,
            Err(TryLockError::Error(error)) => {
                return Err(error).context("cannot lock the private copy");
            }
        }
    }
}
