//! Reads the changes that commands made to the private copy back into the object store.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layout::Source;
use super::managed_folder::ManagedFolder;
use crate::workspace::entry::{FileChange, TreeEntry, regular_file_mode};
use crate::workspace::tree::Tree;

/// GitHub refuses a push that has a larger file.
const MAX_FILE_BYTES: u64 = 100 << 20;

/// Returns how `folder` differs from `tree`, looking only at that tree's files and `extra_paths`.
pub fn read_changes(
    folder: &ManagedFolder,
    tree: &Tree,
    extra_paths: &BTreeSet<PathBuf>,
) -> Result<Vec<FileChange>> {
    let new_paths = extra_paths.iter().filter(|path| tree.entry(path).is_none());

    let mut changes = Vec::new();
    for path in tree.files().keys().chain(new_paths) {
        let current_entry = read_entry(folder, tree, path)?;
        if current_entry != tree.entry(path) {
            changes.push((path.clone(), current_entry));
        }
    }
    Ok(changes)
}

/// Returns an entry for what is at `path` in `folder`, or `None` if that is neither a readable
/// regular file nor a link. New contents are written to the object store of `tree`.
fn read_entry(folder: &ManagedFolder, tree: &Tree, path: &Path) -> Result<Option<TreeEntry>> {
    let files = folder.files();
    // This call may follow a link that has replaced one of the folders on the way. That is safe,
    // because contents are read only through the directory handle.
    let Ok(metadata) = fs::symlink_metadata(files.root().join(path)) else {
        return Ok(None);
    };

    if let Some(tree_entry) = tree.entry(path)
        && folder.is_untouched(path, &Source::in_tree(tree, path, tree_entry), &metadata)
    {
        return Ok(Some(tree_entry));
    }

    let entry = if metadata.is_symlink() {
        let Ok(target) = files.handle.read_link_contents(path) else {
            return Ok(None);
        };
        tree.write_blob(target.as_os_str().as_bytes(), TreeEntry::LINK)?
    } else {
        let Ok(contents) = files.read(path, MAX_FILE_BYTES) else {
            return Ok(None);
        };
        tree.write_checked_out(path, contents, regular_file_mode(&metadata))?
    };
    Ok(Some(entry))
}
