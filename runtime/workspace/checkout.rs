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
const DEFAULT_BRANCH_CANDIDATES: [&str; 9] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
    "trunk",
    "origin/trunk",
    "origin/develop",
    "develop",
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
            Err(error) => Err(unreadable_repository(folder, error.message())),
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

    /// Whether the clone lacks the older part of its history.
    pub fn is_shallow(&self) -> bool {
        self.git_folder().join("shallow").exists()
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
    /// which that is, a branch with a conventional name is taken, or else its only branch.
    pub fn default_branch(&self) -> Option<String> {
        DEFAULT_BRANCH_CANDIDATES
            .into_iter()
            .find(|name| self.commit_at(name).is_some())
            .map(String::from)
            .or_else(|| self.only_branch())
    }

    /// Returns the checked-out branch if the clone knows no other. Its copy on `origin` counts as
    /// the same branch and is preferred, as it is for a conventional name.
    fn only_branch(&self) -> Option<String> {
        let head = self.repository.head().ok()?;
        let local_name = String::from_utf8_lossy(head.shorthand_bytes()).into_owned();
        let remote_name = format!("origin/{local_name}");

        let mut only_name = None;
        for (branch, _) in self.repository.branches(None).ok()?.flatten() {
            let name = branch.name_bytes().ok()?;
            if name == remote_name.as_bytes() {
                only_name = Some(&remote_name);
            } else if name == local_name.as_bytes() {
                only_name.get_or_insert(&local_name);
            } else {
                return None;
            }
        }
        only_name.cloned()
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
        if let Ok(config) = Self::settings(checkout)
            && let Some(name) = non_blank_setting(&config, "user.name")
            && let Some(email) = non_blank_setting(&config, "user.email")
        {
            return (name, email);
        }
        (DEFAULT_AUTHOR_NAME.into(), DEFAULT_AUTHOR_EMAIL.into())
    }

    /// Whether the settings that [`Self::author`] reads tell git to sign every commit.
    pub fn signs_commits(checkout: Option<&Self>) -> bool {
        let setting = Self::settings(checkout).and_then(|config| config.get_bool("commit.gpgsign"));
        setting.unwrap_or(false)
    }

    fn settings(checkout: Option<&Self>) -> Result<Config, git2::Error> {
        match checkout {
            Some(checkout) => checkout.repository.config(),
            None => Config::open_default(),
        }
    }
}

/// Explains why libgit2 cannot open the repository around `folder`, given its `message`.
fn unreadable_repository(folder: &Path, message: &str) -> anyhow::Error {
    let lowercase_message = message.to_lowercase();
    let hint = if lowercase_message.contains("sha256") {
        "Patchproof does not support SHA-256 repositories. \
         Commit the files to one made by `git init --object-format=sha1`, and pass it as --path."
    } else if lowercase_message.contains("refstorage") {
        "Patchproof does not support the reftable format. \
         Convert the clone with `git refs migrate --ref-format=files`."
    } else if lowercase_message.contains("unsupported") {
        "Patchproof does not support this format of repository. \
         Pass --path with a clone that was made with git's default settings."
    } else {
        "Check that `git status` works there, or pass --path with a new folder to clone into."
    };
    let folder = folder.display();
    FailureKind::External.error(
        format!("cannot open the repository at {folder}: {message}"),
        hint,
    )
}

fn non_blank_setting(config: &Config, key: &str) -> Option<String> {
    let value = config.get_string(key).ok()?;
    (!value.trim().is_empty()).then_some(value)
}
