//! Looks for the user's clone, and checks that it is a clone of the right repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::commits::GIT_ACCESS_HINT;
use crate::failure::{FailureKind, Hint};
use crate::github::RepoName;
use crate::run::{Location, Session};
use crate::secret::without_url_credentials;
use crate::workspace::{self, Checkout, Remote};

/// What was found at `--path`, or else around the current folder.
pub enum LocalClone {
    /// `--path` names this clone.
    AtPath(Checkout),
    /// The current folder is inside this clone.
    AroundCurrentFolder(Checkout),
    /// `--path` is missing or empty, so it can be cloned into.
    EmptyPath(PathBuf),
    /// There is no `--path`, and the current folder is in no clone.
    Absent,
}

impl LocalClone {
    pub fn find(location: &Location) -> Result<Self> {
        let Some(path) = &location.path else {
            let checkout = Checkout::discover(&location.current_folder)?;
            return Ok(checkout.map_or(Self::Absent, Self::AroundCurrentFolder));
        };

        let is_empty_folder = path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        if !path.exists() || is_empty_folder {
            return Ok(Self::EmptyPath(path.clone()));
        }
        if path.is_dir()
            && let Some(checkout) = Checkout::discover(path)?
        {
            return Ok(Self::AtPath(checkout));
        }
        Err(not_a_repository(path))
    }

    /// Returns the clone, for work that has no repository on GitHub to fall back on.
    pub fn require(self, location: &Location) -> Result<Checkout> {
        match self {
            Self::AtPath(checkout) | Self::AroundCurrentFolder(checkout) => Ok(checkout),
            Self::EmptyPath(path) => Err(not_a_repository(&path)),
            Self::Absent => Err(not_a_repository(&location.current_folder)),
        }
    }

    /// The repository on GitHub that the clone's `origin` remote names.
    pub fn origin(&self) -> Option<RepoName> {
        match self {
            Self::AtPath(checkout) | Self::AroundCurrentFolder(checkout) => {
                RepoName::from_remote_url(&checkout.origin_url()?)
            }
            Self::EmptyPath(_) | Self::Absent => None,
        }
    }

    fn has_origin(&self, repo: &RepoName) -> bool {
        self.origin().is_some_and(|origin| origin.is_same_as(repo))
    }

    /// Returns the clone to use for a repository on GitHub, or `None` to work from the cache.
    ///
    /// The two names differ if the repository was renamed, and the clone may have either.
    pub(super) fn into_checkout_of(
        self,
        session: Session,
        requested_name: &RepoName,
        current_name: &RepoName,
        remote: &Remote,
    ) -> Result<Option<Checkout>> {
        let is_same_repository = self.has_origin(requested_name) || self.has_origin(current_name);
        match self {
            Self::AtPath(checkout) | Self::AroundCurrentFolder(checkout) if is_same_repository => {
                Ok(Some(checkout))
            }
            Self::AtPath(checkout) => Err(wrong_repository(&checkout, requested_name)),
            Self::AroundCurrentFolder(_) | Self::Absent => Ok(None),
            Self::EmptyPath(path) => {
                session.note(format!("cloning into {}", path.display()));
                let checkout = workspace::clone_repository(remote, &path)
                    .context("cannot clone")
                    .hint(GIT_ACCESS_HINT)?;
                Ok(Some(checkout))
            }
        }
    }

    /// Returns the error to show if `--path` names a clone of something other than `repo`.
    pub(super) fn wrong_repository_error(&self, repo: &RepoName) -> Option<anyhow::Error> {
        match self {
            Self::AtPath(checkout) if !self.has_origin(repo) => {
                Some(wrong_repository(checkout, repo))
            }
            _ => None,
        }
    }
}

fn not_a_repository(path: &Path) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("{} is not a git repository", path.display()),
        "Pass --path with a clone of the project, or `git init` and commit it. \
         For an issue on GitHub, a new folder will do too.",
    )
}

fn wrong_repository(checkout: &Checkout, repo: &RepoName) -> anyhow::Error {
    let folder = checkout.root().display();
    let origin = match checkout.origin_url() {
        Some(url) => without_url_credentials(&url).into_owned(),
        None => "not set".into(),
    };
    FailureKind::Declined.error(
        format!("the issue is in {repo}, but the origin of {folder} is {origin}"),
        format!("Pass --path with a clone of {repo}, or leave --path out to use a cached clone."),
    )
}
