//! Keeps what commands generated or built for one tree, so that each test run can start from it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::layout::{Layout, ModifiedTime};
use super::managed_folder::ManagedFolder;
use crate::workspace::whole_folder::make_empty_folder;

/// The files that some commands wrote and removed, which can be laid over what set-up made.
#[derive(Clone, Default)]
pub struct Overlay {
    pub(super) tree: OverlayPart,
    pub(super) build: OverlayPart,
}

impl Overlay {
    /// Returns an overlay that only hides `paths` in the tree.
    pub fn hiding(paths: &[PathBuf]) -> Self {
        let mut overlay = Self::default();
        overlay.tree.removed.extend(paths.iter().cloned());
        overlay
    }

    /// Returns an overlay that adds the files in `layer` to the build folder.
    pub(super) fn of_build_layer(layer: PathBuf) -> Self {
        let mut overlay = Self::default();
        overlay.build.layer = Some(layer);
        overlay
    }
}

/// The part of an [`Overlay`] that concerns one folder.
#[derive(Clone, Default)]
pub(super) struct OverlayPart {
    /// This holds the originals of the written files.
    layer: Option<PathBuf>,
    removed: HashSet<PathBuf>,
}

impl OverlayPart {
    /// Moves the files that commands wrote in `folder` to `layer`, if they satisfy `should_save`.
    pub fn save(
        folder: &ManagedFolder,
        layer: PathBuf,
        should_save: impl Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut changes = folder.changes()?;
        changes.written.retain(|path| should_save(path));

        make_empty_folder(&layer)?;
        move_files(folder.files().root(), &layer, &changes.written)?;
        Ok(Self {
            layer: Some(layer),
            removed: changes.removed,
        })
    }

    /// Adds the written files to `layout`, and hides the removed ones in the layers that follow.
    pub fn add_to(&self, layout: &mut Layout) -> Result<()> {
        if let Some(layer) = &self.layer {
            layout.add_layer(layer, ModifiedTime::Original)?;
        }
        layout.hidden_files.extend(self.removed.iter().cloned());
        Ok(())
    }
}

/// Moves `paths` from the folder `from` to the same paths under `to`.
pub(super) fn move_files(from: &Path, to: &Path, paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        let destination = to.join(path);
        fs::create_dir_all(destination.parent().context("no folder")?)?;
        fs::rename(from.join(path), destination)?;
    }
    Ok(())
}
