//! Saves a patched tree as a git pack, so that a run can be resumed after the cache is cleaned or
//! on another machine.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use git2::{Buf, Oid};

use super::objects::ObjectStore;
use super::tree::Tree;

/// Returns a pack of every object that `patched` has and `base` lacks.
pub fn pack_changes(base: &Tree, patched: &Tree) -> Result<Vec<u8>> {
    // Each folder above a changed file has a new tree object too.
    let changed_files = base.changed_paths(patched);
    let changed_paths: BTreeSet<&Path> = changed_files
        .iter()
        .flat_map(|path| path.ancestors())
        .collect();

    let git = base.objects().git();
    let root = git.find_tree(patched.id())?;
    let mut builder = git.packbuilder()?;
    builder.insert_object(root.id(), None)?;
    for path in changed_paths {
        // A path that was removed has no object.
        if let Ok(entry) = root.get_path(path) {
            builder.insert_object(entry.id(), None)?;
        }
    }

    let mut pack = Buf::new();
    builder.write_buf(&mut pack)?;
    Ok(pack.to_vec())
}

/// Restores the tree `id` from the `pack` that [`pack_changes`] made with the same `base`.
pub fn unpack_changes(base: &Tree, id: Oid, pack: &[u8]) -> Result<Tree> {
    add_pack(base.objects(), pack)?;
    base.load_derived(id)
}

fn add_pack(objects: &ObjectStore, pack: &[u8]) -> Result<()> {
    let git = objects.git();
    let database = git.odb()?;
    let mut writer = database.packwriter()?;
    writer.write_all(pack)?;
    writer.commit()?;
    Ok(())
}
