//! The commits that led to the base: what each said, and which files it changed.

use std::path::PathBuf;

use super::{Bag, key_of};
use crate::store::Records;
use crate::text;
use crate::workspace::{Objects, Oid};

const MOST_COMMITS: usize = 1000;
/// A commit that changes more is a reformatting or a release, and says nothing of any one file.
const MOST_FILES: usize = 20;
const MESSAGE_BYTES: usize = 1000;

/// First parents only, so a merged branch counts as one change. Newest first.
pub struct History {
    records: Records,
    commits: Vec<Oid>,
}

/// As it is cached.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Change<'a> {
    parent: &'a [u8],
    message: &'a [u8],
    #[serde(borrow)]
    pub files: Vec<&'a str>,
}

impl Change<'_> {
    pub fn message(&self) -> Bag<'_> {
        Bag::new(self.message)
    }
}

impl History {
    /// Ends early at the edge of a shallow clone.
    pub fn load(cache: PathBuf, objects: &Objects, base: Oid) -> Self {
        let mut history = Self {
            records: Records::open(cache),
            commits: Vec::new(),
        };
        let (mut commit, mut unknown) = (base, Vec::new());
        while history.commits.len() < MOST_COMMITS {
            let cached = history
                .change(commit)
                .and_then(|change| Oid::from_bytes(change.parent).ok());
            let Some(parent) = cached.or_else(|| objects.first_parent(commit)) else {
                break;
            };
            unknown.extend(cached.is_none().then_some((commit, parent)));
            history.commits.push(commit);
            commit = parent;
        }
        let changes = objects.read_each(&unknown, |reader, (id, parent)| {
            let commit = reader.commit(*id, MOST_FILES)?;
            let message = &Bag::encode(text::start(&commit.message, MESSAGE_BYTES).as_bytes());
            let files = commit.files.iter().map(String::as_str).collect();
            postcard::to_allocvec(&Change {
                parent: parent.as_bytes(),
                message,
                files,
            })
            .ok()
        });
        for ((id, _), change) in unknown.iter().zip(changes) {
            change.inspect(|change| history.records.insert(key_of(*id), change));
        }
        history
            .records
            .save(history.commits.iter().copied().map(key_of));
        history
    }

    pub fn changes(&self) -> Vec<Change<'_>> {
        self.commits
            .iter()
            .filter_map(|commit| self.change(*commit))
            .collect()
    }

    fn change(&self, commit: Oid) -> Option<Change<'_>> {
        postcard::from_bytes(self.records.get(&key_of(commit))?).ok()
    }
}
