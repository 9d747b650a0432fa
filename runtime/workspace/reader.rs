//! Reads blobs and commits from one thread, so that many threads can read at the same time.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{ObjectType, Oid, Repository};

/// A folder that is nested deeper than this is reported as if it were one changed file.
const MAX_DEPTH: usize = 64;

/// One thread's handle on the object store, which needs no lock.
///
/// Each method returns `None` for an object that a partial or damaged clone lacks.
pub struct ObjectReader {
    repository: Repository,
}

/// A commit's message, and how the commit differs from its first parent.
pub struct CommitChanges {
    pub message: String,
    /// These are the files that it added or changed. The list is empty if there are too many.
    pub files: Vec<String>,
}

impl ObjectReader {
    pub(super) fn open(git_folder: &Path) -> Option<Self> {
        let repository = Repository::open_bare(git_folder).ok()?;
        Some(Self { repository })
    }

    /// Returns a blob's size in bytes, without reading its contents.
    pub fn size(&self, blob: Oid) -> Option<usize> {
        let database = self.repository.odb().ok()?;
        let (size, _) = database.read_header(blob).ok()?;
        Some(size)
    }

    /// Calls `read` with a blob's contents, which saves copying them.
    pub fn with_contents<R>(&self, blob: Oid, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
        let database = self.repository.odb().ok()?;
        let object = database.read(blob).ok()?;
        Some(read(object.data()))
    }

    /// Returns what the commit `id` changed, or `None` if it has no parent. If it changed more than
    /// `max_files` files, none is listed.
    pub fn commit_changes(&self, id: Oid, max_files: usize) -> Option<CommitChanges> {
        let commit = self.repository.find_commit(id).ok()?;
        let parent_tree = commit.parent(0).ok()?.tree_id();

        let mut files = Vec::new();
        self.add_changed_files(
            Some(parent_tree),
            commit.tree_id(),
            "",
            &mut files,
            max_files,
        )?;
        if files.len() > max_files {
            files.clear();
        }

        let message = String::from_utf8_lossy(commit.message_bytes()).into_owned();
        Some(CommitChanges { message, files })
    }

    /// Adds the files that are new or different in the tree `new_id` to `files`, with `prefix`
    /// before each path. It stops adding once there are more than `max_files`.
    ///
    /// libgit2's diff is not used, because it also walks the folders that are equal, which takes
    /// many times as long.
    fn add_changed_files(
        &self,
        old_id: Option<Oid>,
        new_id: Oid,
        prefix: &str,
        files: &mut Vec<String>,
        max_files: usize,
    ) -> Option<()> {
        let old_ids_by_name = old_id.map(|id| self.ids_by_name(id)).unwrap_or_default();

        for entry in &self.repository.find_tree(new_id).ok()? {
            let old_entry_id = old_ids_by_name.get(entry.name_bytes()).copied();
            let is_unchanged = old_entry_id == Some(entry.id());
            if is_unchanged || files.len() > max_files {
                continue;
            }

            let path = format!("{prefix}{}", String::from_utf8_lossy(entry.name_bytes()));
            let is_folder = entry.kind() == Some(ObjectType::Tree);
            if is_folder && path.matches('/').count() < MAX_DEPTH {
                let prefix = path + "/";
                self.add_changed_files(old_entry_id, entry.id(), &prefix, files, max_files)?;
            } else {
                files.push(path);
            }
        }
        Some(())
    }

    /// Lists the entries of the tree `id`. There are none if `id` is missing or is not a tree.
    fn ids_by_name(&self, id: Oid) -> BTreeMap<Vec<u8>, Oid> {
        let Ok(tree) = self.repository.find_tree(id) else {
            return BTreeMap::new();
        };
        tree.iter()
            .map(|entry| (entry.name_bytes().to_vec(), entry.id()))
            .collect()
    }
}
