//! Reads the user's clone. Patchproof may create a clone, but never writes to one that exists.

use std::path::Path;

use anyhow::{Context, Result};
use git2::{
    Config, ErrorCode, IndexAddOption, Oid, Repository, RepositoryInitOptions, Signature,
    StatusOptions, Time,
};

use crate::failure::FailureKind;

const DEFAULT_AUTHOR_NAME: &str = "Patchproof";
const DEFAULT_AUTHOR_EMAIL: &str = "patchproof@localhost";

/// The first of these that exists is taken to be the default branch.
const DEFAULT_BRANCH_CANDIDATES: [&str; 6] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
    "trunk",
];

/// The user's clone of a repository.
pub struct Checkout {
    repository: Repository,
}

impl Checkout {
    pub(super) fn new(repository: Repository) -> Self {
        Self { repository }
    }

    /// Opens the repository that contains `folder`, if there is one.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        match Repository::discover(folder) {
            Ok(repository) => Ok(Some(Self::new(repository))),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(FailureKind::External.error(
                format!(
                    "cannot open the repository at {}: {}",
                    folder.display(),
                    error.message()
                ),
                "Check that `git status` works there, \
                 or pass --path with a new folder to clone into.",
            )),
        }
    }

    /// Turns `folder` into a new repository, with one commit that holds its files.
    pub fn init_and_commit(folder: &Path) -> Result<()> {
        let mut options = RepositoryInitOptions::new();
        options.initial_head("main").external_template(false);
        let repository = Repository::init_opts(folder, &options)?;

        let mut index = repository.index()?;
        index.add_all(["*"], IndexAddOption::DEFAULT, None)?;
        index.write()?;
        let tree = repository.find_tree(index.write_tree()?)?;

        // With a fixed time, the same files always give the same commit id.
        let author = Signature::new(DEFAULT_AUTHOR_NAME, DEFAULT_AUTHOR_EMAIL, &Time::new(0, 0))?;
        let message = "Add the project";
        repository.commit(Some("HEAD"), &author, &author, message, &tree, &[])?;
        Ok(())
    }

    /// Returns the top folder of the working tree, or the git directory of a bare repository.
    pub fn root(&self) -> &Path {
        let root = self.repository.workdir().unwrap_or(self.repository.path());
        // This drops the slash that libgit2 puts at the end.
        root.components().as_path()
    }

    /// Returns the git directory that holds the objects. For a linked worktree, that is the main
    /// repository's.
    pub(super) fn git_folder(&self) -> &Path {
        self.repository.commondir()
    }

    pub(super) fn git(&self) -> &Repository {
        &self.repository
    }

    /// Returns the URL of the remote called `origin`.
    pub fn origin_url(&self) -> Option<String> {
        let config = self.repository.config().ok()?;
        config.get_string("remote.origin.url").ok()
    }

    /// Returns the commit that `revision` names, in any spelling that `git rev-parse` takes.
    pub fn commit_at(&self, revision: &str) -> Option<Oid> {
        let object = self.repository.revparse_single(revision).ok()?;
        let commit = object.peel_to_commit().ok()?;
        Some(commit.id())
    }

    /// Returns a revision that names the default branch of `origin`. If the clone does not record
    /// which that is, a branch with a conventional name is taken.
    pub fn default_branch(&self) -> Option<String> {
        DEFAULT_BRANCH_CANDIDATES
            .into_iter()
            .find(|name| self.commit_at(name).is_some())
            .map(String::from)
    }

    /// Whether any tracked file differs from `HEAD`. Untracked files and submodules do not count.
    pub fn has_uncommitted_edits(&self) -> bool {
        let mut options = StatusOptions::new();
        options.exclude_submodules(true);
        self.repository
            .statuses(Some(&mut options))
            .is_ok_and(|statuses| !statuses.is_empty())
    }

    /// Whether `file`, which is a path on disk, is in git's index.
    pub fn is_tracked(&self, file: &Path) -> Result<bool> {
        // Only the folder is resolved, because the file may itself be a tracked link.
        let folder = file.parent().context("no folder")?.canonicalize()?;
        let root = self.root().canonicalize()?;
        let relative_folder = folder.strip_prefix(root).unwrap_or(Path::new(""));

        let index = self.repository.index()?;
        let relative_path = relative_folder.join(file.file_name().context("no name")?);
        Ok(index.get_path(&relative_path, 0).is_some())
    }

    /// Returns the name and the email address for new commits.
    ///
    /// They come from git's settings for `checkout`, or from the user's global settings if there is
    /// no checkout. Unless both are set, Patchproof's name and address are used.
    pub fn author(checkout: Option<&Self>) -> (String, String) {
        let config = match checkout {
            Some(checkout) => checkout.repository.config(),
            None => Config::open_default(),
        };

        if let Ok(config) = config
            && let Some(name) = non_blank_setting(&config, "user.name")
            && let Some(email) = non_blank_setting(&config, "user.email")
        {
            return (name, email);
        }
        (DEFAULT_AUTHOR_NAME.into(), DEFAULT_AUTHOR_EMAIL.into())
    }
}

fn non_blank_setting(config: &Config, key: &str) -> Option<String> {
    let value = config.get_string(key).ok()?;
    (!value.trim().is_empty()).then_some(value)
}
