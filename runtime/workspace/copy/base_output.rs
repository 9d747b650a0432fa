//! Keeps what the base's tests and checks compiled, so that the runs for any patch start from it.
//!
//! What a patch's runs compile is never kept, because a patch is trusted less than the base.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::overlay::{Overlay, move_files};
use super::{
    BASE_CACHES_LAYER, BASE_CHECKS_LAYER, PrivateCopy, clear_layer, is_in_any, layer_has_key,
    set_layer_key,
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
        self.keep_written_files(BASE_CACHES_LAYER, |path| is_in_any(path, caches))
    }

    /// Does the same after a check, and also keeps its other output for [`Self::base_checks_overlay`].
    pub fn keep_base_check_output(&mut self, caches: &[PathBuf]) -> Result<()> {
        self.keep_written_files(BASE_CHECKS_LAYER, |path| !is_in_any(path, caches))?;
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

    /// Moves to `layer` those files that commands have written in the build folder and that are wanted.
    fn keep_written_files(&self, layer: &str, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
        let build_path = self.build_path();
        let mut files = self.build_folder.changes()?.written;
        files.retain(|path| is_wanted(path) && build_path.join(path).is_file());
        move_files(&build_path, &self.slot.join(layer), &files)
    }
}
