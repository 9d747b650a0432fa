//! The user's own clone. Patchproof reads it and never writes to one that exists.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{
    ErrorCode, IndexAddOption, Oid, Repository, RepositoryInitOptions, Signature, StatusOptions,
};

use super::{Entry, Remote, Tree};
use crate::failure::Kind;

pub struct Checkout(Repository);

impl Checkout {
    /// The repository that holds `folder`, if there is one.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        match Repository::discover(folder) {
            Ok(repository) => Ok(Some(Self(repository))),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(Kind::Outside.error(
                format!("cannot open the repository at {}: {}", folder.display(), error.message()),
                "Check that `git status` works there, or pass --path with a new folder to clone into.",
            )),
        }
    }

    pub fn clone_from(remote: &Remote, folder: &Path) -> Result<Self> {
        remote
            .connected(|| git2::build::RepoBuilder::new().clone(&remote.url, folder))
            .map(Self)
    }

    /// Makes `folder`, with the files in it, a new repository of one commit.
    pub fn commit_new(folder: &Path) -> Result<()> {
        let repository = Repository::init_opts(
            folder,
            RepositoryInitOptions::new()
                .initial_head("main")
                .external_template(false),
        )?;
        let mut index = repository.index()?;
        index.add_all(["*"], IndexAddOption::DEFAULT, None)?;
        index.write()?;
        let tree = repository.find_tree(index.write_tree()?)?;
        let author = Signature::new("Patchproof", "patchproof@localhost", &git2::Time::new(0, 0))?;
        repository.commit(
            Some("HEAD"),
            &author,
            &author,
            "Add the project",
            &tree,
            &[],
        )?;
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.0
            .workdir()
            .unwrap_or(self.0.path())
            .components()
            .as_path()
    }

    /// Holds the objects, also for a linked working tree.
    pub(super) fn git_folder(&self) -> &Path {
        self.0.commondir()
    }

    pub(super) fn git(&self) -> &Repository {
        &self.0
    }

    pub fn origin(&self) -> Option<String> {
        self.0.config().ok()?.get_string("remote.origin.url").ok()
    }

    pub fn commit_at(&self, revision: &str) -> Option<Oid> {
        Some(
            self.0
                .revparse_single(revision)
                .ok()?
                .peel_to_commit()
                .ok()?
                .id(),
        )
    }

    /// The branch that `origin` starts on, or else the one that looks like it.
    pub fn default_branch(&self) -> Option<String> {
        let names = [
            "origin/HEAD",
            "origin/main",
            "origin/master",
            "main",
            "master",
            "trunk",
        ];
        names
            .into_iter()
            .find(|name| self.commit_at(name).is_some())
            .map(String::from)
    }

    pub fn has_uncommitted_edits(&self) -> bool {
        self.0
            .statuses(Some(StatusOptions::new().exclude_submodules(true)))
            .is_ok_and(|found| !found.is_empty())
    }

    /// `head` with the uncommitted changes, and the new files that git does not ignore.
    pub fn working_tree(&self, head: &Tree) -> Result<Tree> {
        let mut options = StatusOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .exclude_submodules(true);
        let mut changes = Vec::new();
        for status in &self.0.statuses(Some(&mut options))? {
            let path = PathBuf::from(OsStr::from_bytes(status.path_bytes()));
            let file = self.root().join(&path);
            let entry = match file.symlink_metadata() {
                Ok(found) if found.is_symlink() => {
                    Some(head.store(file.read_link()?.as_os_str().as_bytes(), Entry::LINK)?)
                }
                Ok(found) if found.is_file() => {
                    let mode = if found.mode() & 0o100 == 0 {
                        Entry::FILE
                    } else {
                        Entry::EXECUTABLE
                    };
                    Some(
                        head.store(
                            &std::fs::read(&file)
                                .with_context(|| format!("cannot read {}", file.display()))?,
                            mode,
                        )?,
                    )
                }
                _ => None,
            };
            changes.push((path, entry));
        }
        head.with(changes)
    }

    pub fn tracks(&self, file: &Path) -> Result<bool> {
        let folder = file.parent().context("no folder")?.canonicalize()?;
        let inside = folder
            .strip_prefix(self.root().canonicalize()?)
            .map(PathBuf::from)
            .unwrap_or_default();
        Ok(self
            .0
            .index()?
            .get_path(&inside.join(file.file_name().context("no name")?), 0)
            .is_some())
    }

    /// The name and address for commits: git's settings for `checkout` or the user, else our own.
    pub fn author(checkout: Option<&Self>) -> (String, String) {
        let config =
            checkout.map_or_else(git2::Config::open_default, |checkout| checkout.0.config());
        let get = |key| {
            config
                .as_ref()
                .ok()?
                .get_string(key)
                .ok()
                .filter(|value| !value.trim().is_empty())
        };
        get("user.name")
            .zip(get("user.email"))
            .unwrap_or(("Patchproof".into(), "patchproof@localhost".into()))
    }
}
