//! Makes a second copy, in which a command can run while another runs in the first.
//!
//! Installed packages and builds hold absolute paths. So the sandbox has to show the second copy's
//! folders at the paths of the first.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::layout::Source;
use super::managed_folder::ManagedFolder;
use super::{BUILD_FOLDER, OVERLAYS_FOLDER, PrivateCopy, TREE_FOLDER};
use crate::workspace::tree::Tree;
use crate::workspace::whole_folder::make_empty_folder;

const SECOND_FOLDER: &str = "second";

impl PrivateCopy {
    /// Opens the second copy, which shares the base's set-up. This is quick, because the files are
    /// written only by [`Self::fill`].
    pub fn open_second(&self, base: &Tree) -> Result<Self> {
        let working_folder = self.slot.join(SECOND_FOLDER);
        make_empty_folder(&working_folder.join(OVERLAYS_FOLDER))?;
        Ok(Self {
            slot: self.slot.clone(),
            setup_folder: self.slot.clone(),
            tree_folder: ManagedFolder::open(&working_folder.join(TREE_FOLDER))?,
            build_folder: ManagedFolder::open(&working_folder.join(BUILD_FOLDER))?,
            working_folder,
            pending_times: Some(self.source_times(base)),
            lock: self.lock.clone(),
        })
    }

    /// Makes a second copy that was just opened hold `base`, and does nothing to any other.
    ///
    /// Its files get the times that they have in the first copy, where set-up built them. Build
    /// tools would otherwise compile everything again, or miss a file that has changed since.
    pub fn fill(&mut self, base: &Tree) -> Result<()> {
        let Some(times) = self.pending_times.clone() else {
            return Ok(());
        };
        self.reset(base, &[], &[])?;
        self.tree_folder.set_modified_times(&times)?;
        self.pending_times = None;
        Ok(())
    }

    /// Maps each path that commands see to the folder that is to be shown there, if that is another.
    pub fn substitutes(&self) -> BTreeMap<PathBuf, PathBuf> {
        [TREE_FOLDER, BUILD_FOLDER]
            .into_iter()
            .map(|name| (self.slot.join(name), self.working_folder.join(name)))
            .filter(|(path, substitute)| path != substitute)
            .collect()
    }

    /// Returns the time that each file of `base` has here, or would get in a switch to `base`.
    fn source_times(&self, base: &Tree) -> Vec<(PathBuf, SystemTime)> {
        let now = SystemTime::now();
        let mut times = Vec::new();
        for (path, entry) in base.files() {
            let source = Source::in_tree(base, path, *entry);
            let metadata = self.files().root().join(path).symlink_metadata().ok();
            let time = metadata
                .filter(|metadata| self.tree_folder.is_untouched(path, &source, metadata))
                .and_then(|metadata| metadata.modified().ok());
            times.push((path.clone(), time.unwrap_or(now)));
        }
        times
    }
}
