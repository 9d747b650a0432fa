//! Has GitHub make and sign the commit, and checks that it is the tested one.

use anyhow::Result;

use super::destination::Destination;
use crate::github::{Commit, GitHub, NewCommit, Refusal, WrittenFile};
use crate::run::{Run, RunRepository};
use crate::workspace::{Tree, TreeEntry};

/// The ways to have GitHub sign a commit.
#[derive(Clone, Copy, PartialEq)]
pub enum SigningRoute {
    /// The REST API makes any tree, and needs no branch. It signs only for an App or a workflow.
    GitDatabase,
    /// The GraphQL API signs for any token. It commits only to a branch, and takes no file modes.
    TemporaryBranch,
}

/// Names the branch on which a commit for `branch` is made and checked. A resumed run finds it.
pub fn signing_branch_name(branch: &str, run_id: &str) -> String {
    format!("{branch}-{run_id}")
}

/// A tested change that GitHub is to commit.
pub struct Signing<'a> {
    pub run: &'a Run<'a>,
    pub repository: &'a RunRepository,
    pub github: &'a GitHub,
    pub destination: &'a Destination,
    pub route: SigningRoute,
    pub parent: &'a Tree,
    pub patched: &'a Tree,
}

impl Signing<'_> {
    /// Returns the id of a signed commit of exactly the patched tree, or fails with a [`Refusal`].
    ///
    /// `message_for` writes the message for an author, whom GitHub is expected to name as `author`.
    pub fn commit(
        &self,
        author: &(String, String),
        message_for: impl Fn(&(String, String)) -> String,
    ) -> Result<String> {
        let mut commit = self.checked_commit(message_for(author))?;
        // A person may have set another address for commits that are made on the web.
        if has_foreign_sign_off(&commit) {
            if self.route == SigningRoute::TemporaryBranch {
                self.github
                    .delete_branch(&self.destination.repo, &self.signing_branch())?;
            }
            commit = self.checked_commit(message_for(&commit.author_identity()))?;
        }
        if has_foreign_sign_off(&commit) {
            return Err(refusal(
                "GitHub names another author than the sign-off does",
            ));
        }
        Ok(commit.sha)
    }

    fn checked_commit(&self, message: String) -> Result<Commit> {
        let new_commit = self.describe_change(message)?;
        let repo = &self.destination.repo;
        let commit = match self.route {
            SigningRoute::GitDatabase => self.github.create_commit(repo, &new_commit)?,
            SigningRoute::TemporaryBranch => {
                self.github
                    .create_commit_on_branch(repo, &self.signing_branch(), &new_commit)?
            }
        };

        if !commit.has_tree_and_parent(&self.patched.id().to_string(), &new_commit.parent) {
            return Err(refusal("GitHub's commit differs from the tested tree"));
        }
        if !commit.is_signed() {
            return Err(refusal("GitHub did not sign its commit"));
        }
        Ok(commit)
    }

    fn describe_change(&self, message: String) -> Result<NewCommit> {
        let objects = &self.repository.objects;
        let parent = self.repository.parent_commit();
        let mut commit = NewCommit {
            parent: parent.to_string(),
            parent_tree: objects.tree_id_of(parent)?.to_string(),
            message,
            removed_paths: Vec::new(),
            written_files: Vec::new(),
        };

        for path in self.parent.changed_paths(self.patched) {
            let Some(path) = path.to_str() else {
                return Err(refusal("GitHub's API takes only file names in UTF-8"));
            };
            let Some(entry) = self.patched.entry(path) else {
                commit.removed_paths.push(path.to_owned());
                continue;
            };
            let old_mode = self
                .parent
                .entry(path)
                .map_or(TreeEntry::FILE, |old| old.mode);
            if self.route == SigningRoute::TemporaryBranch && entry.mode != old_mode {
                return Err(refusal(&format!(
                    "{path} is a link or needs another mode, which GitHub signs only for an App"
                )));
            }
            commit.written_files.push(WrittenFile {
                path: path.to_owned(),
                mode: entry.mode,
                contents: objects.read_blob(entry.blob)?,
            });
        }
        Ok(commit)
    }

    fn signing_branch(&self) -> String {
        signing_branch_name(&self.destination.branch, self.run.id())
    }
}

fn has_foreign_sign_off(commit: &Commit) -> bool {
    let author = format!("{} <{}>", commit.author.name, commit.author.email);
    // The first line is the model's title, which is no trailer whatever it says.
    let lines = commit.message.lines().skip(1);
    lines
        .filter_map(|line| line.strip_prefix("Signed-off-by: "))
        .any(|signer| signer != author)
}

fn refusal(problem: &str) -> anyhow::Error {
    Refusal(problem.to_owned()).into()
}
