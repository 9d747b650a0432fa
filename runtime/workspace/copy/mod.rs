//! The private copy: one folder in which commands see every tree in turn.
//!
//! A copy lives in a numbered slot that one run locks at a time. Slots keep their path from run to
//! run, so what set-up installed stays valid:
//!
//! ```text
//! tree/          what commands see
//! environment/   what set-up installed outside the tree
//! cache/         set-up's downloads
//! git/, output/  untouched originals of the disposable .git and of what set-up added to the tree
//! ```

mod capture;
mod switch;

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::Oid;
use globset::GlobSet;
use switch::Written;

use super::{Checkout, Files, Objects, Tree, disposable_git, empty_folder};
use crate::store;

/// Part of every slot's name. A new layout takes a new number and starts empty.
const LAYOUT_VERSION: u32 = 1;
const GIT: &str = "git";
const OUTPUT: &str = "output";

pub struct PrivateCopy {
    slot: PathBuf,
    files: Files,
    /// Every file that the host put in the tree, to tell whether a command has touched it since.
    written: HashMap<PathBuf, Written>,
    _lock: File,
}

impl PrivateCopy {
    /// Takes the first free slot, with a disposable `.git` for `base`.
    pub fn open(objects: &Objects, checkout: Option<&Checkout>, base: Oid) -> Result<Self> {
        let (slot, lock) = free_slot(objects.folder())?;
        for folder in ["tree", "environment", "cache", OUTPUT] {
            store::private_folder(&slot.join(folder))?;
        }
        let written = fs::read(slot.join("written.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let files = Files::open(&slot.join("tree"))?;
        let copy = Self { slot, files, written: written.unwrap_or_default(), _lock: lock };
        if !copy.holds(GIT, &base.to_string()) {
            copy.forget(GIT)?;
            disposable_git::write(objects, checkout, base, &copy.slot.join(GIT)).context("cannot copy the history")?;
            copy.remember(GIT, &base.to_string())?;
        }
        Ok(copy)
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn environment(&self) -> PathBuf {
        self.slot.join("environment")
    }

    pub fn setup_cache(&self) -> PathBuf {
        self.slot.join("cache")
    }

    pub fn is_set_up(&self, key: &str) -> bool {
        self.holds(OUTPUT, key)
    }

    /// Drops what the last set-up made, and shows the bare `base`.
    pub fn begin_setup(&mut self, base: &Tree) -> Result<()> {
        self.forget(OUTPUT)?;
        empty_folder(&self.environment())?;
        self.switch(base)
    }

    /// Keeps the files that set-up added to `base`, but for `stale` ones, as part of every tree.
    pub fn finish_setup(&mut self, base: &Tree, stale: &GlobSet, key: &str) -> Result<()> {
        for (path, _) in switch::walk(self.files.root())? {
            if base.entry(&path).is_none() && !path.starts_with(".git") && !stale.is_match(&path) {
                let original = self.slot.join(OUTPUT).join(&path);
                fs::create_dir_all(original.parent().context("no folder")?)?;
                fs::rename(self.files.root().join(&path), original)?;
            }
        }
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

impl Drop for PrivateCopy {
    /// Only saves the next run some writing: without the record, every file counts as touched.
    fn drop(&mut self) {
        self.written.retain(|path, _| path.to_str().is_some());
        if let Ok(json) = serde_json::to_vec(&self.written) {
            let _ = store::write_whole(&self.slot.join("written.json"), &json);
        }
    }
}

fn free_slot(folder: &Path) -> Result<(PathBuf, File)> {
    let mut number = 0;
    loop {
        let slot = store::private_folder(&folder.join(format!("v{LAYOUT_VERSION}-{number}")))?;
        let lock = File::create(slot.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => return Ok((slot, lock)),
            Err(TryLockError::WouldBlock) => number += 1,
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the private copy"),
        }
    }
}
