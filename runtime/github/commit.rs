//! Commits that GitHub makes for us, which it can sign with its key.

use serde::Deserialize;
use serde_json::Value;

/// A commit that GitHub is to make. Its author is the owner of the token.
pub struct NewCommit {
    pub parent: String,
    /// This is the id of the parent's tree.
    pub parent_tree: String,
    pub message: String,
    pub removed_paths: Vec<String>,
    pub written_files: Vec<WrittenFile>,
}

/// A file that a commit adds or changes.
pub struct WrittenFile {
    pub path: String,
    /// This is git's mode, such as `0o100644`.
    pub mode: u32,
    pub contents: Vec<u8>,
}

/// A commit as the REST API's git database describes it.
#[derive(Deserialize)]
pub struct Commit {
    pub sha: String,
    pub message: String,
    pub author: Person,
    pub committer: Person,
    tree: Object,
    parents: Vec<Object>,
    #[serde(default)]
    verification: Value,
}

/// The author or the committer of a commit.
#[derive(Deserialize)]
pub struct Person {
    pub name: String,
    pub email: String,
}

/// Any git object, of which only the id matters.
#[derive(Deserialize)]
pub(super) struct Object {
    pub sha: String,
}

impl Commit {
    /// Whether it has a signature that GitHub accepts.
    pub fn is_signed(&self) -> bool {
        self.verification["verified"] == true
    }

    /// Whether it has exactly the tree `tree_id`, and `parent` as its only parent.
    pub fn has_tree_and_parent(&self, tree_id: &str, parent: &str) -> bool {
        self.tree.sha == tree_id && matches!(&self.parents[..], [only] if only.sha == parent)
    }

    /// Returns the author's name and email address.
    pub fn author_identity(&self) -> (String, String) {
        (self.author.name.clone(), self.author.email.clone())
    }
}
