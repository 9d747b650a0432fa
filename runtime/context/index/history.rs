//! Caches the commits that led to the base: the terms of each message, and the files it changed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::bag::TermBag;
use super::keys::object_key;
use crate::store::RecordCache;
use crate::text;
use crate::workspace::{ObjectStore, Oid};

const MAX_COMMITS: usize = 1000;
/// A commit that changes more files is a reformatting or a release, and says nothing about any one
/// of them.
const MAX_FILES_PER_COMMIT: usize = 20;
const MAX_MESSAGE_BYTES: usize = 1000;

/// The most recent commits up to the base, the newest first.
///
/// Only first parents are followed, so a merged branch counts as one change.
pub struct History {
    records: RecordCache,
    commits: Vec<Oid>,
}

/// One commit as it is cached. The order of the fields is part of the cache's format.
#[derive(Serialize, Deserialize)]
pub struct CommitRecord<'a> {
    /// The first parent's id, with which a cached history can be walked without asking git.
    parent: &'a [u8],
    /// The message as an encoded [`TermBag`].
    message: &'a [u8],
    /// The paths of the files that the commit changed.
    #[serde(borrow)]
    pub files: Vec<&'a str>,
}

impl CommitRecord<'_> {
    pub fn message_terms(&self) -> TermBag<'_> {
        TermBag::new(self.message)
    }
}

/// A commit that has to be read from git.
struct UncachedCommit {
    id: Oid,
    parent: Oid,
}

impl History {
    /// Loads the history of `base`, and adds the commits that are new to the file `cache_path`. In
    /// a shallow clone, the history ends where the clone does.
    pub fn load(cache_path: PathBuf, objects: &ObjectStore, base: Oid) -> Self {
        let mut history = Self {
            records: RecordCache::open(cache_path),
            commits: Vec::new(),
        };
        let uncached_commits = history.walk_first_parents(objects, base);
        history.cache_commits(objects, &uncached_commits);
        history
    }

    /// Returns the record of each commit that could be read, the newest first.
    pub fn commit_records(&self) -> Vec<CommitRecord<'_>> {
        self.commits
            .iter()
            .filter_map(|id| self.record_of(*id))
            .collect()
    }

    /// Fills `self.commits`, and returns those of them that are not in the cache.
    fn walk_first_parents(&mut self, objects: &ObjectStore, base: Oid) -> Vec<UncachedCommit> {
        let mut uncached_commits = Vec::new();
        let mut id = base;

        while self.commits.len() < MAX_COMMITS {
            let parent = if let Some(parent) = self.cached_parent_of(id) {
                parent
            } else if let Some(parent) = objects.first_parent(id) {
                uncached_commits.push(UncachedCommit { id, parent });
                parent
            } else {
                break;
            };
            self.commits.push(id);
            id = parent;
        }
        uncached_commits
    }

    /// Reads `commits` from git on all cores, and saves their records.
    fn cache_commits(&mut self, objects: &ObjectStore, commits: &[UncachedCommit]) {
        let encoded_records = objects.read_in_parallel(commits, |reader, commit| {
            let details = reader.commit_changes(commit.id, MAX_FILES_PER_COMMIT)?;
            let message = text::truncate(&details.message, MAX_MESSAGE_BYTES);
            let record = CommitRecord {
                parent: commit.parent.as_bytes(),
                message: &TermBag::encode(message.as_bytes()),
                files: details.files.iter().map(String::as_str).collect(),
            };
            postcard::to_allocvec(&record).ok()
        });

        for (commit, encoded_record) in commits.iter().zip(encoded_records) {
            if let Some(bytes) = encoded_record {
                self.records.insert(object_key(commit.id), &bytes);
            }
        }
        let keys_in_use = self.commits.iter().copied().map(object_key);
        self.records.save(keys_in_use);
    }

    fn cached_parent_of(&self, id: Oid) -> Option<Oid> {
        Oid::from_bytes(self.record_of(id)?.parent).ok()
    }

    fn record_of(&self, id: Oid) -> Option<CommitRecord<'_>> {
        postcard::from_bytes(self.records.get(&object_key(id))?).ok()
    }
}
