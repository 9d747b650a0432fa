//! The private copy: one folder in which commands see every tree in turn.
//!
//! A copy lives in a numbered slot that one run locks at a time. Slots keep their path from run to
//! run, so what set-up installed stays valid:
//!
//! ```text
//! tree/          what commands see
//! environment/   what set-up installed outside the tree
//! build/         compiled output
//! downloads/     set-up's download cache
//! git/, output/, built/
//!                untouched originals of the disposable .git, and of what set-up added to tree/ and build/
//! notes/         what the host learnt about this set-up, such as the base's results
//! ```

mod capture;
mod switch;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::Oid;
use globset::GlobSet;
use serde::Serialize;
use serde::de::DeserializeOwned;
use switch::Surface;

use super::{Checkout, Files, Objects, Tree, disposable_git, empty_folder};
use crate::store;

/// Part of every slot's name. A new layout takes a new number and starts empty.
const LAYOUT_VERSION: u32 = 1;
const GIT: &str = "git";
const OUTPUT: &str = "output";
const BUILT: &str = "built";

pub struct PrivateCopy {
    slot: PathBuf,
    tree: Surface,
    build: Surface,
    _lock: File,
}

impl PrivateCopy {
    /// Takes the first free slot, with a disposable `.git` for `base`.
    pub fn open(objects: &Objects, checkout: Option<&Checkout>, base: Oid) -> Result<Self> {
        let (slot, lock) = free_slot(objects.folder())?;
        for folder in ["environment", "downloads", "notes", OUTPUT, BUILT] {
            store::private_folder(&slot.join(folder))?;
        }
        let (tree, build) = (
            Surface::open(&slot.join("tree"))?,
            Surface::open(&slot.join("build"))?,
        );
        let copy = Self {
            slot,
            tree,
            build,
            _lock: lock,
        };
        if !copy.holds(GIT, &base.to_string()) {
            copy.forget(GIT)?;
            disposable_git::write(objects, checkout, base, &copy.slot.join(GIT))
                .context("cannot copy the history")?;
            copy.remember(GIT, &base.to_string())?;
        }
        Ok(copy)
    }

    pub fn files(&self) -> &Files {
        &self.tree.files
    }

    pub fn environment(&self) -> PathBuf {
        self.slot.join("environment")
    }

    pub fn downloads(&self) -> PathBuf {
        self.slot.join("downloads")
    }

    pub fn build(&self) -> &Path {
        self.build.files.root()
    }

    /// `key` is a digest.
    pub fn note<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.slot.join("notes").join(key)).ok()?).ok()
    }

    pub fn keep_note(&self, key: &str, note: &impl Serialize) -> Result<()> {
        store::write_whole(
            &self.slot.join("notes").join(key),
            &serde_json::to_vec(note)?,
        )
    }

    pub fn is_set_up(&self, key: &str) -> bool {
        self.holds(OUTPUT, key)
    }

    /// Drops what the last set-up made, and shows the bare `base`.
    pub fn begin_setup(&mut self, base: &Tree) -> Result<()> {
        self.forget(OUTPUT)?;
        empty_folder(&self.environment())?;
        empty_folder(&self.slot.join(BUILT))?;
        self.reset_build(base)?;
        self.switch(base)
    }

    /// Keeps the files that set-up added to `base`, but for `stale` ones, as part of every tree.
    pub fn finish_setup(&mut self, base: &Tree, stale: &GlobSet, key: &str) -> Result<()> {
        let added = |path: &Path| {
            base.entry(path).is_none() && !path.starts_with(".git") && !stale.is_match(path)
        };
        move_files(self.files().root(), &self.slot.join(OUTPUT), added)?;
        move_files(self.build(), &self.slot.join(BUILT), |_| true)?;
        self.remember(OUTPUT, key)
    }

    fn key_file(&self, layer: &str) -> PathBuf {
        self.slot.join(layer).with_extension("key")
    }

    fn holds(&self, layer: &str, key: &str) -> bool {
        fs::read(self.key_file(layer)).is_ok_and(|stored| stored == key.as_bytes())
    }

    fn forget(&self, layer: &str) -> Result<()> {
        self.remember(layer, "")?;
        empty_folder(&self.slot.join(layer))
    }

    fn remember(&self, layer: &str, key: &str) -> Result<()> {
        store::write_whole(&self.key_file(layer), key.as_bytes())
    }
}

fn move_files(from: &Path, to: &Path, wanted: impl Fn(&Path) -> bool) -> Result<()> {
    for (path, _) in switch::walk(from)?
        .into_iter()
        .filter(|(path, _)| wanted(path))
    {
        fs::create_dir_all(to.join(&path).parent().context("no folder")?)?;
        fs::rename(from.join(&path), to.join(&path))?;
    }
    Ok(())
}

fn free_slot(folder: &Path) -> Result<(PathBuf, File)> {
    let mut number = 0;
    loop {
        let slot = store::private_folder(&folder.join(format!("v{LAYOUT_VERSION}-{number}")))?;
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
