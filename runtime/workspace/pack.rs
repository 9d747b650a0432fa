//! Carries a patched tree as a git pack, so that it outlives the cache, and merges two of them.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use git2::{Buf, Oid};

use super::Tree;

impl Tree {
    /// Every object that `patched` has and this tree lacks.
    pub fn pack_to(&self, patched: &Self) -> Result<Vec<u8>> {
        let changed = self.differences(patched);
        let paths: BTreeSet<&Path> = changed.iter().flat_map(|path| path.ancestors()).collect();
        let git = self.objects().git();
        let (root, mut builder, mut pack) =
            (git.find_tree(patched.id())?, git.packbuilder()?, Buf::new());
        builder.insert_object(root.id(), None)?;
        for entry in paths
            .into_iter()
            .filter_map(|path| root.get_path(path).ok())
        {
            builder.insert_object(entry.id(), None)?;
        }
        builder.write_buf(&mut pack)?;
        Ok(pack.to_vec())
    }

    /// The tree `id`, of which [`Self::pack_to`] made `pack`.
    pub fn unpacked(&self, id: Oid, pack: &[u8]) -> Result<Self> {
        {
            let git = self.objects().git();
            let store = git.odb()?;
            let mut writer = store.packwriter()?;
            writer.write_all(pack)?;
            writer.commit()?;
        }
        self.sibling(id)
    }

    /// This tree with the changes of both `one` and `other`, unless they clash.
    pub fn merged(&self, one: &Self, other: &Self) -> Result<Option<Self>> {
        let id = {
            let git = self.objects().git();
            let [base, one, other] = [self, one, other].map(|tree| git.find_tree(tree.id()));
            let mut index = git.merge_trees(&base?, &one?, &other?, None)?;
            if index.has_conflicts() {
                return Ok(None);
            }
            index.write_tree_to(&git)?
        };
        self.sibling(id).map(Some)
    }
}
