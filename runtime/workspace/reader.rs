//! Reading many objects on all cores.

use std::collections::BTreeMap;

use git2::{Oid, Repository};
use rayon::prelude::*;

use super::Objects;

/// Opening a reader costs about as much as reading ten objects.
const SMALLEST_SHARE: usize = 16;
const DEEPEST: usize = 64;

/// One thread's own way into the git directory. Whatever a partial or damaged clone lacks is `None`.
pub struct Reader(Repository);

/// A commit, as its first parent sees it.
pub struct Commit {
    pub message: String,
    /// The files that it added or changed. Empty if there are more than were asked for.
    pub files: Vec<String>,
}

impl Objects {
    /// What `read` gives for each item, in order.
    pub fn read_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        read: impl Fn(&Reader, &T) -> Option<R> + Sync,
    ) -> Vec<Option<R>> {
        let open = || {
            Repository::open_bare(self.folder().join("git"))
                .ok()
                .map(Reader)
        };
        items
            .par_iter()
            .with_min_len(SMALLEST_SHARE)
            .map_init(open, |reader, item| read(reader.as_ref()?, item))
            .collect()
    }

    pub fn first_parent(&self, commit: Oid) -> Option<Oid> {
        self.git().find_commit(commit).ok()?.parent_id(0).ok()
    }
}

impl Reader {
    pub fn size(&self, blob: Oid) -> Option<usize> {
        Some(self.0.odb().ok()?.read_header(blob).ok()?.0)
    }

    pub fn with_contents<R>(&self, blob: Oid, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
        Some(read(self.0.odb().ok()?.read(blob).ok()?.data()))
    }

    pub fn commit(&self, id: Oid, most_files: usize) -> Option<Commit> {
        let commit = self.0.find_commit(id).ok()?;
        let mut files = Vec::new();
        self.compare(
            Some(commit.parent(0).ok()?.tree_id()),
            commit.tree_id(),
            "",
            &mut files,
            most_files,
        )?;
        if files.len() > most_files {
            files.clear();
        }
        Some(Commit {
            message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
            files,
        })
    }

    /// libgit2's own diff also walks the folders that are equal, which takes many times as long.
    fn compare(
        &self,
        old: Option<Oid>,
        new: Oid,
        folder: &str,
        files: &mut Vec<String>,
        most: usize,
    ) -> Option<()> {
        let (old, new) = (
            old.and_then(|id| self.0.find_tree(id).ok()),
            self.0.find_tree(new).ok()?,
        );
        let known: BTreeMap<Vec<u8>, Oid> = old
            .iter()
            .flatten()
            .map(|entry| (entry.name_bytes().to_vec(), entry.id()))
            .collect();
        for entry in &new {
            let earlier = known.get(entry.name_bytes()).copied();
            if earlier == Some(entry.id()) || files.len() > most {
                continue;
            }
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            if entry.kind() == Some(git2::ObjectType::Tree) && path.matches('/').count() < DEEPEST {
                self.compare(earlier, entry.id(), &(path + "/"), files, most)?;
            } else {
                files.push(path);
            }
        }
        Some(())
    }
}
