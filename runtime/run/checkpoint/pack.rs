//! Stores a run's patched tree as a git pack, from which exactly that tree can be rebuilt.

use anyhow::{Context, Result};

use crate::run::state::State;
use crate::store::{Journal, StoredRun};
use crate::workspace::{self, Oid, Tree};

/// The name of the patch that is stored beside the pack, for people to read and apply.
pub const PATCH_FILE: &str = "patch.diff";

fn pack_name(tree_id: &str) -> String {
    format!("{tree_id}.pack")
}

/// Stores the git objects that `patched` has and `parent` lacks.
pub fn write_pack(journal: &Journal, parent: &Tree, patched: &Tree) -> Result<()> {
    let name = pack_name(&patched.id().to_string());
    journal.write_file(&name, &workspace::pack_changes(parent, patched)?)?;
    Ok(())
}

pub fn delete_pack(journal: &Journal, tree_id: &str) -> Result<()> {
    // Storing empty contents removes a file.
    journal.write_file(&pack_name(tree_id), &[])?;
    Ok(())
}

/// Returns `parent` with the patch of the run `stored`, whose state is `state`.
pub fn stored_patched_tree(stored: &StoredRun, state: &State, parent: &Tree) -> Result<Tree> {
    let Some(tree_id) = &state.patched_tree_id else {
        return Ok(parent.clone());
    };
    let pack = stored
        .read_file(&pack_name(tree_id))?
        .context("the stored run lacks its patch")?;
    workspace::unpack_changes(parent, Oid::from_str(tree_id)?, &pack)
        .context("cannot read the run's patch")
}
