//! Reads the user's uncommitted work into a tree, without changing their index.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::StatusOptions;

use super::checkout::Checkout;
use super::entry::{TreeEntry, regular_file_mode};
use super::tree::Tree;

/// Returns `head` with the checkout's uncommitted changes, and with the new files that git does not
/// ignore.
pub fn read_working_tree(checkout: &Checkout, head: &Tree) -> Result<Tree> {
    let mut options = StatusOptions::new();
    options
        .include_untracked(true)
        .recurse_untracked_dirs(true)
        .exclude_submodules(true);

    let mut changes = Vec::new();
    for status in &checkout.git().statuses(Some(&mut options))? {
        let path = PathBuf::from(OsStr::from_bytes(status.path_bytes()));
        let entry = store_file(head, &checkout.root().join(&path))?;
        changes.push((path, entry));
    }
    head.with_changes(changes)
}

/// Writes the `file` on disk to the object store of `tree`. Returns `None` if there is neither a
/// regular file nor a link at that path.
fn store_file(tree: &Tree, file: &Path) -> Result<Option<TreeEntry>> {
    let Ok(metadata) = file.symlink_metadata() else {
        return Ok(None);
    };

    let entry = if metadata.is_symlink() {
        let target = file.read_link()?;
        tree.write_blob(target.as_os_str().as_bytes(), TreeEntry::LINK)?
    } else if metadata.is_file() {
        let contents = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        tree.write_blob(&contents, regular_file_mode(&metadata))?
    } else {
        return Ok(None);
    };
    Ok(Some(entry))
}
