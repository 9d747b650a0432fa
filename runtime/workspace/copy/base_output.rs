//! Keeps what the base's tests and checks compiled, so that the runs for any patch start from it.
//!
//! What a patch's runs compile is never kept, because a patch is trusted less than the base.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::overlay::{Overlay, move_files};
use super::{
    BASE_CACHES_LAYER, BASE_CHECKS_LAYER, PrivateCopy, clear_layer, layer_has_key, set_layer_key,
};
use crate::workspace::tree::Tree;

impl PrivateCopy {
    /// Leaves in the build folder only what set-up and `base` have compiled, for runs whose output
    /// is to be kept. The output of any other base is dropped, so that it does not pile up.
    pub fn begin_base_runs(&mut self, base: &Tree) -> Result<()> {
        let layer = self.slot.join(BASE_CACHES_LAYER);
        let key = base.id().to_string();
        if !layer_has_key(&layer, &key) {
            self.clear_base_output()?;
            set_layer_key(&layer, &key)?;
        }
        self.reset_build(base)
    }

    /// Keeps what has been added to the folders `caches` since [`Self::begin_base_runs`]. The build
    /// folder must then be reset.
    pub fn keep_base_caches(&mut self, caches: &[PathBuf]) -> Result<()> {
        let mut files = self.build_folder.changes()?.written;
        files.retain(|path| is_in_any(path, caches) && self.build_path().join(path).is_file());
        let layer = self.slot.join(BASE_CACHES_LAYER);
        move_files(&self.build_path(), &layer, &files)
    }

    /// Does the same after a check, and also keeps its other output for [`Self::base_checks_overlay`].
    pub fn keep_base_check_output(&mut self, caches: &[PathBuf]) -> Result<()> {
        let mut files = self.build_folder.changes()?.written;
        files.retain(|path| !is_in_any(path, caches) && self.build_path().join(path).is_file());
        let layer = self.slot.join(BASE_CHECKS_LAYER);
        move_files(&self.build_path(), &layer, &files)?;
        self.keep_base_caches(caches)
    }

    /// Returns what the base's checks have compiled. Their tools go by the times of the sources, as
    /// they do for what set-up built.
    pub fn base_checks_overlay(&self) -> Overlay {
        Overlay::of_build_layer(self.setup_folder.join(BASE_CHECKS_LAYER))
    }

    /// Whether the output of all the checks that `key` stands for has been kept.
    pub fn has_base_checks(&self, key: &str) -> bool {
        layer_has_key(&self.slot.join(BASE_CHECKS_LAYER), key)
    }

    pub fn clear_base_checks(&self) -> Result<()> {
        clear_layer(&self.slot.join(BASE_CHECKS_LAYER))
    }

    pub fn mark_base_checks(&self, key: &str) -> Result<()> {
        set_layer_key(&self.slot.join(BASE_CHECKS_LAYER), key)
    }

    pub(super) fn clear_base_output(&self) -> Result<()> {
        clear_layer(&self.setup_folder.join(BASE_CHECKS_LAYER))?;
        clear_layer(&self.setup_folder.join(BASE_CACHES_LAYER))
    }
}

fn is_in_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}
