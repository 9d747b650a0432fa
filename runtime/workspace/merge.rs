//! Combines two sets of changes to the same tree.

use anyhow::Result;
use git2::Oid;

use super::tree::Tree;

/// Returns `base` with the changes of both `ours` and `theirs`, or `None` if they conflict.
pub fn merge_trees(base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Option<Tree>> {
    match write_merged_tree(base, ours, theirs)? {
        Some(id) => Ok(Some(base.load_derived(id)?)),
        None => Ok(None),
    }
}

fn write_merged_tree(base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Option<Oid>> {
    let git = base.objects().git();
    let base_tree = git.find_tree(base.id())?;
    let our_tree = git.find_tree(ours.id())?;
    let their_tree = git.find_tree(theirs.id())?;

    let mut index = git.merge_trees(&base_tree, &our_tree, &their_tree, None)?;
    if index.has_conflicts() {
        return Ok(None);
    }
    Ok(Some(index.write_tree_to(&git)?))
}
