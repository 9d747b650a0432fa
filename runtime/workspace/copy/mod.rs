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
//! cached/        the originals of what the base's runs added to the caches in build/
//! checked/       the originals of all else that the base's checks added to build/
//! second/        another tree/, build/ and overlays/, for a command beside the first
//! overlays/      the originals of the files that were generated or built for one tree
//! patched/       an environment/, output/ and built/ for each set-up of a patch's manifests
//! ```
//!
//! The folders of originals are called layers. No command can reach them, so `tree/` and `build/`
//! can always be restored from them. A file such as `git.key` records what its layer was made
//! for. The last two folders come from a patch, so no later run uses them.

mod base_output;
mod capture;
mod inventory;
mod layout;
mod managed_folder;
mod overlay;
mod second;
mod stamp;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use git2::Oid;
use globset::GlobSet;
pub use inventory::{FileIdentity, Inventory};
use layout::{Layout, ModifiedTime, Source};
use managed_folder::ManagedFolder;
pub use overlay::Overlay;
use overlay::{OverlayPart, move_files};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache_limit::forget_size;
use super::checkout::Checkout;
use super::disposable_git;
use super::entry::FileChange;
use super::files::ConfinedFolder;
use super::ignore_rules::IgnoreRules;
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
const BASE_CACHES_LAYER: &str = "cached";
const BASE_CHECKS_LAYER: &str = "checked";
const OVERLAYS_FOLDER: &str = "overlays";
const PATCHED_SETUPS_FOLDER: &str = "patched";

/// The folders in which one run's commands work. No other run can use them until this is dropped.
pub struct PrivateCopy {
    slot: PathBuf,
    /// This holds the environment and the layers of the selected set-up.
    setup_folder: PathBuf,
    /// This holds the two folders below and their overlays. It is the slot, except in a second copy.
    working_folder: PathBuf,
    tree_folder: ManagedFolder,
    build_folder: ManagedFolder,
    /// A second copy has yet to give the base's files these times.
    pending_times: Option<Vec<(PathBuf, SystemTime)>>,
    /// This field comes last, so the folders above save their records while the slot is locked.
    lock: Arc<File>,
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
            BASE_CACHES_LAYER,
            BASE_CHECKS_LAYER,
        ] {
            store::create_private_folder(&slot.join(folder))?;
        }
        for folder in [OVERLAYS_FOLDER, PATCHED_SETUPS_FOLDER] {
            make_empty_folder(&slot.join(folder))?;
        }

        let copy = Self {
            setup_folder: slot.clone(),
            tree_folder: ManagedFolder::open(&slot.join(TREE_FOLDER))?,
            build_folder: ManagedFolder::open(&slot.join(BUILD_FOLDER))?,
            working_folder: slot.clone(),
            pending_times: None,
            slot,
            lock: Arc::new(lock),
        };

        let git_key = base.to_string();
        let git_layer = copy.slot.join(GIT_LAYER);
        if !layer_has_key(&git_layer, &git_key) {
            clear_layer(&git_layer)?;
            disposable_git::write(objects, checkout, base, &git_layer)
                .context("cannot copy the history")?;
            set_layer_key(&git_layer, &git_key)?;
        }
        Ok(copy)
    }

    /// Gives access to the repository's files as commands see them.
    pub fn files(&self) -> &ConfinedFolder {
        self.tree_folder.files()
    }

    /// Makes the other methods use the set-up with this number. Number 0 is the base's, which is
    /// kept for later runs. The copy's files change only at the next switch.
    pub fn select_setup(&mut self, number: usize) {
        self.setup_folder = match number {
            0 => self.slot.clone(),
            _ => self
                .slot
                .join(PATCHED_SETUPS_FOLDER)
                .join(number.to_string()),
        };
    }

    /// Returns the folder in which set-up installs dependencies outside the tree.
    pub fn environment_folder(&self) -> PathBuf {
        self.setup_folder.join(ENVIRONMENT_FOLDER)
    }

    /// Returns set-up's download cache, which is kept from one set-up to the next.
    pub fn downloads_folder(&self) -> PathBuf {
        self.slot.join(DOWNLOADS_FOLDER)
    }

    /// Returns the path at which commands see the repository's files.
    pub fn tree_path(&self) -> PathBuf {
        self.slot.join(TREE_FOLDER)
    }

    /// Returns the path at which commands see the folder for compiled output.
    pub fn build_path(&self) -> PathBuf {
        self.slot.join(BUILD_FOLDER)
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
        layer_has_key(&self.setup_folder.join(SETUP_TREE_LAYER), key)
    }

    /// Records that the set-up is finished. `key` identifies it to [`Self::is_set_up`].
    pub fn mark_set_up(&self, key: &str) -> Result<()> {
        set_layer_key(&self.setup_folder.join(SETUP_TREE_LAYER), key)
    }

    /// Discards all that the last set-up made, and leaves only `tree` in the copy. `caches` are
    /// folders of the build folder that stay as they are.
    pub fn begin_setup(&mut self, tree: &Tree, caches: &[PathBuf]) -> Result<()> {
        store::create_private_folder(&self.setup_folder)?;
        clear_layer(&self.setup_folder.join(SETUP_TREE_LAYER))?;
        self.clear_base_output()?;
        forget_size(self.slot.parent().context("no folder")?);
        make_empty_folder(&self.environment_folder())?;
        make_empty_folder(&self.setup_folder.join(SETUP_BUILD_LAYER))?;
        self.reset(tree, &[], caches)
    }

    /// Saves the files that set-up added to `tree`, so that they appear along with every tree, and
    /// returns their paths. Files that match `excluded` are not saved.
    pub fn save_setup(&mut self, tree: &Tree, excluded: &GlobSet) -> Result<Vec<PathBuf>> {
        let mut added_files = list_files(self.files().root())?;
        added_files.retain(|path| is_by_product(tree, path) && !excluded.is_match(path));
        let tree_layer = self.setup_folder.join(SETUP_TREE_LAYER);
        move_files(self.files().root(), &tree_layer, &added_files)?;

        let built_files = list_files(&self.build_path())?;
        let build_layer = self.setup_folder.join(SETUP_BUILD_LAYER);
        move_files(&self.build_path(), &build_layer, &built_files)?;
        Ok(added_files)
    }

    /// Makes the copy hold exactly `tree`, the disposable `.git` and what set-up added, whatever
    /// commands have done to it. Each of the tree's files that differed is written anew, so build
    /// tools see a fresh modification time.
    pub fn switch(&mut self, tree: &Tree) -> Result<()> {
        self.switch_with(tree, &[])
    }

    /// Makes the build folder hold exactly what set-up built, and the caches of the base's runs.
    pub fn reset_build(&mut self, tree: &Tree) -> Result<()> {
        self.reset_build_with(tree, &[], &[])
    }

    /// Does both a switch and a reset of the build folder, and lays `overlays` over what set-up
    /// made, with the last on top. `caches` are folders of the build folder that stay as they are.
    pub fn reset(&mut self, tree: &Tree, overlays: &[&Overlay], caches: &[PathBuf]) -> Result<()> {
        self.switch_with(tree, overlays)?;
        self.reset_build_with(tree, overlays, caches)
    }

    /// Saves what commands have generated or built since the last [`Self::reset`], which must be
    /// called again before the copy is used. This replaces any overlay of the same `name`.
    pub fn save_overlay(&mut self, name: &str, tree: &Tree, caches: &[PathBuf]) -> Result<Overlay> {
        let folder = self.working_folder.join(OVERLAYS_FOLDER).join(name);
        let is_outside_caches = |path: &Path| !is_in_any(path, caches);
        Ok(Overlay {
            tree: OverlayPart::save(&self.tree_folder, folder.join(TREE_FOLDER), |path| {
                is_by_product(tree, path)
            })?,
            build: OverlayPart::save(
                &self.build_folder,
                folder.join(BUILD_FOLDER),
                is_outside_caches,
            )?,
        })
    }

    /// Returns the files outside `tree` that commands have written since the last [`Self::reset`].
    pub fn written_by_products(&self, tree: &Tree) -> Result<Vec<PathBuf>> {
        let mut files = self.tree_folder.changes()?.written;
        files.retain(|path| is_by_product(tree, path));
        Ok(files)
    }

    fn switch_with(&mut self, tree: &Tree, overlays: &[&Overlay]) -> Result<()> {
        let mut layout = Layout::default();
        for (path, entry) in tree.files() {
            layout.add(path.clone(), Source::in_tree(tree, path, *entry));
        }
        layout.add_layer(&self.slot.join(GIT_LAYER), ModifiedTime::Now)?;
        for overlay in overlays.iter().rev() {
            overlay.tree.add_to(&mut layout)?;
        }
        let setup_layer = self.setup_folder.join(SETUP_TREE_LAYER);
        layout.add_layer(&setup_layer, ModifiedTime::Original)?;

        self.tree_folder.reset(tree, layout)
    }

    fn reset_build_with(
        &mut self,
        tree: &Tree,
        overlays: &[&Overlay],
        caches: &[PathBuf],
    ) -> Result<()> {
        let mut layout = Layout::default();
        for cache in caches {
            layout.keep_folder(cache);
        }
        for overlay in overlays.iter().rev() {
            overlay.build.add_to(&mut layout)?;
        }
        for layer in [BASE_CACHES_LAYER, SETUP_BUILD_LAYER] {
            layout.add_layer(&self.setup_folder.join(layer), ModifiedTime::Original)?;
        }

        self.build_folder.reset(tree, layout)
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

    /// Lists the files that the copy has now. It leaves out each ignored folder that set-up added,
    /// as installed packages may far outnumber the project's files.
    pub fn inventory(&self, tracked_paths: &BTreeSet<PathBuf>, rules: &IgnoreRules) -> Inventory {
        let setup_layer = self.setup_folder.join(SETUP_TREE_LAYER);
        Inventory::take(&self.tree_folder, tracked_paths, |folder| {
            rules.ignores_folder(folder) && setup_layer.join(folder).is_dir()
        })
    }

    /// Removes the `new_paths` to which a command moved files of `tree`, so that the same command
    /// can be run again later. The files' old paths are left to [`Self::restore`].
    pub fn remove_moved_files(&mut self, tree: &Tree, new_paths: &[PathBuf]) -> Result<()> {
        self.restore(tree, new_paths)?;

        // Errors are ignored. A folder that is not empty has to stay, and `.git` may be gone.
        for folder in new_paths.iter().flat_map(|path| path.ancestors().skip(1)) {
            let _ = self.files().handle.remove_dir(folder);
        }
        let index = Path::new(".git/index");
        let contents = fs::read(self.slot.join(GIT_LAYER).join(index))?;
        let _ = self.files().write(index, &contents);
        Ok(())
    }

    fn note_path(&self, key: &str) -> PathBuf {
        self.slot.join(NOTES_FOLDER).join(key)
    }
}

fn layer_has_key(layer: &Path, key: &str) -> bool {
    fs::read(layer.with_extension("key")).is_ok_and(|stored_key| stored_key == key.as_bytes())
}

fn set_layer_key(layer: &Path, key: &str) -> Result<()> {
    store::write_atomically(&layer.with_extension("key"), key.as_bytes())
}

/// Empties a layer. Its key goes first, so that a half-emptied layer is never taken as valid.
fn clear_layer(layer: &Path) -> Result<()> {
    set_layer_key(layer, "")?;
    make_empty_folder(layer)
}

/// Returns whether a file in the copy belongs neither to `tree` nor to the disposable `.git`.
fn is_by_product(tree: &Tree, path: &Path) -> bool {
    tree.entry(path).is_none() && !path.starts_with(".git")
}

fn is_in_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn list_files(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(walk(folder)?.into_iter().map(|(path, _)| path).collect())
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
