//! Forwards methods to the functions that replace them. Delete this file once nothing calls them.

use std::path::Path;

use anyhow::Result;

use crate::network::Network;
use crate::workspace::{self, Checkout, Objects, Oid, Remote, Tree};

impl Objects {
    // SHIM: call Tree::of_commit(objects, commit) instead
    pub fn tree_of(&self, commit: Oid) -> Result<Tree> {
        Tree::of_commit(self, commit)
    }

    // SHIM: call objects.write_commit(tree.id(), parent, author, message) instead
    pub fn commit(
        &self,
        tree: &Tree,
        parent: Oid,
        author: &(String, String),
        message: &str,
    ) -> Result<Oid> {
        self.write_commit(tree.id(), parent, author, message)
    }
}

impl Checkout {
    // SHIM: call workspace::clone_repository(remote, folder) instead
    pub fn clone_from(remote: &Remote, folder: &Path) -> Result<Self> {
        workspace::clone_repository(remote, folder)
    }

    // SHIM: call workspace::read_working_tree(checkout, head) instead
    pub fn working_tree(&self, head: &Tree) -> Result<Tree> {
        workspace::read_working_tree(self, head)
    }
}

impl Tree {
    // SHIM: call workspace::apply_patch(tree, patch) instead
    pub fn patched(&self, patch: &[u8]) -> Result<Self> {
        workspace::apply_patch(self, patch)
    }

    // SHIM: call workspace::pack_changes(base, patched) instead
    pub fn pack_to(&self, patched: &Self) -> Result<Vec<u8>> {
        workspace::pack_changes(self, patched)
    }

    // SHIM: call workspace::unpack_changes(base, id, pack) instead
    pub fn unpacked(&self, id: Oid, pack: &[u8]) -> Result<Self> {
        workspace::unpack_changes(self, id, pack)
    }

    // SHIM: call workspace::merge_trees(base, ours, theirs) instead
    pub fn merged(&self, ours: &Self, theirs: &Self) -> Result<Option<Self>> {
        workspace::merge_trees(self, ours, theirs)
    }

    // SHIM: call workspace::load_submodules(&mut tree, checkout, origin, network) instead
    pub fn lay_in_submodules(
        &mut self,
        checkout: Option<&Checkout>,
        origin: Option<&Remote>,
        network: &Network,
    ) -> Option<String> {
        workspace::load_submodules(self, checkout, origin, network)
    }
}
