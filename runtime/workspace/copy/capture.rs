//! Reads changes back out of the copy.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::PrivateCopy;
use super::switch::Source;
use crate::workspace::{Entry, Tree};

/// GitHub refuses larger files.
const LARGEST_FILE: u64 = 100 << 20;

impl PrivateCopy {
    /// Where the copy differs from `tree`, among that tree's files and `others`. Any other file is
    /// a by-product. What is neither a readable regular file nor a link counts as removed.
    pub fn changes(
        &self,
        tree: &Tree,
        others: &BTreeSet<PathBuf>,
    ) -> Result<Vec<(PathBuf, Option<Entry>)>> {
        let mut changes = Vec::new();
        for path in tree
            .files()
            .keys()
            .chain(others.iter().filter(|path| tree.entry(path).is_none()))
        {
            let found = self.entry_at(tree, path)?;
            if found != tree.entry(path) {
                changes.push((path.clone(), found));
            }
        }
        Ok(changes)
    }

    fn entry_at(&self, tree: &Tree, path: &Path) -> Result<Option<Entry>> {
        // This look may follow a link in a folder's place; contents come only through the handle.
        let Ok(metadata) = fs::symlink_metadata(self.files().root().join(path)) else {
            return Ok(None);
        };
        let expected = tree.entry(path);
        if expected.is_some_and(|entry| {
            self.tree
                .is_untouched(path, &Source::Blob(entry), &metadata)
        }) {
            return Ok(expected);
        }
        let (contents, mode) = if metadata.is_symlink() {
            let target = self.files().handle.read_link_contents(path).ok();
            (
                target.map(|target| target.into_os_string().into_encoded_bytes()),
                Entry::LINK,
            )
        } else {
            let mode = if metadata.mode() & 0o100 == 0 {
                Entry::FILE
            } else {
                Entry::EXECUTABLE
            };
            (self.files().read(path, LARGEST_FILE).ok(), mode)
        };
        contents
            .map(|contents| tree.store(&contents, mode))
            .transpose()
    }
}
