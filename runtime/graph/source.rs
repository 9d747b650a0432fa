//! Finds the repository and the commit that a run starts from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::session::Run;
use crate::digest;
use crate::failure::{Hint, Kind};
use crate::github::RepoName;
use crate::sandbox::Choice;
use crate::secret::without_url_credentials;
use crate::workspace::{Checkout, Objects, Oid, Remote};

#[derive(Clone, Serialize, Deserialize)]
pub struct Location {
    /// The user's clone. For an issue on GitHub, it is made if it is missing.
    pub path: Option<PathBuf>,
    pub current_folder: PathBuf,
}

/// What `--path`, or else the current folder, holds.
pub enum Local {
    /// `named` is whether `--path` gave it.
    Clone {
        checkout: Checkout,
        named: bool,
    },
    /// `--path` is a place to clone into.
    Vacant(PathBuf),
    Nothing,
}

impl Local {
    pub fn find(location: &Location) -> Result<Self> {
        let Some(path) = &location.path else {
            let found = Checkout::around(&location.current_folder)?;
            return Ok(found.map_or(Self::Nothing, |checkout| Self::Clone {
                checkout,
                named: false,
            }));
        };
        if !path.exists()
            || path
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
        {
            return Ok(Self::Vacant(path.clone()));
        }
        let found = if path.is_dir() {
            Checkout::around(path)?
        } else {
            None
        };
        found
            .map(|checkout| Self::Clone {
                checkout,
                named: true,
            })
            .ok_or_else(|| not_a_repository(path))
    }

    /// For an issue that is not on GitHub, where there is nothing to clone.
    pub fn required(self, location: &Location) -> Result<Checkout> {
        match self {
            Self::Clone { checkout, .. } => Ok(checkout),
            Self::Vacant(path) => Err(not_a_repository(&path)),
            Self::Nothing => Err(not_a_repository(&location.current_folder)),
        }
    }

    pub fn origin(&self) -> Option<RepoName> {
        match self {
            Self::Clone { checkout, .. } => RepoName::from_remote_url(&checkout.origin()?),
            Self::Vacant(_) | Self::Nothing => None,
        }
    }

    /// The clone to use for a repository that has `names`, or `None` for the cached one.
    pub fn for_repository(
        self,
        run: &Run,
        names: [&RepoName; 2],
        remote: &Remote,
    ) -> Result<Option<Checkout>> {
        let matches = self
            .origin()
            .is_some_and(|origin| names.iter().any(|name| name.is(&origin)));
        match self {
            Self::Clone { checkout, .. } if matches => Ok(Some(checkout)),
            Self::Clone {
                checkout,
                named: true,
            } => Err(mismatch(&checkout, names[0])),
            Self::Clone { .. } | Self::Nothing => Ok(None),
            Self::Vacant(path) => {
                run.emit(super::Event::Note {
                    text: &format!("cloning into {}", path.display()),
                });
                Checkout::clone_from(remote, &path)
                    .context("cannot clone")
                    .hint(GIT_HINT)
                    .map(Some)
            }
        }
    }

    /// The error for a named clone of some other repository, if this is one.
    pub fn mismatch_with(&self, repo: &RepoName) -> Option<anyhow::Error> {
        match self {
            Self::Clone {
                checkout,
                named: true,
            } if !self.origin().is_some_and(|origin| origin.is(repo)) => {
                Some(mismatch(checkout, repo))
            }
            _ => None,
        }
    }
}

const GIT_HINT: &str =
    "Check GITHUB_SERVER_URL, and that the token can read the repository's contents.";

fn not_a_repository(path: &Path) -> anyhow::Error {
    let hint = "Pass --path with a clone of the project, or `git init` and commit it. For an issue on GitHub, a new folder will do too.";
    Kind::Usage.error(format!("{} is not a git repository", path.display()), hint)
}

fn mismatch(checkout: &Checkout, repo: &RepoName) -> anyhow::Error {
    let origin = checkout.origin().map_or("not set".into(), |url| {
        without_url_credentials(&url).into_owned()
    });
    Kind::Declined.error(
        format!(
            "the issue is in {repo}, but the origin of {} is {origin}",
            checkout.root().display()
        ),
        format!("Pass --path with a clone of {repo}, or leave --path out to use a cached clone."),
    )
}

/// One folder for each clone of the user's, and one for each remote that has none.
pub fn open_objects(run: &Run, checkout: Option<&Checkout>, url: &str) -> Result<Objects> {
    let identity = checkout.map_or_else(
        || url.to_lowercase(),
        |checkout| checkout.root().to_string_lossy().into_owned(),
    );
    let name = identity
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .chars()
        .filter(char::is_ascii_alphanumeric);
    // A container's downloads are for another system, and its files may be another user's.
    let kind = if run.settings.sandbox.choice == Choice::Container {
        "-container"
    } else {
        ""
    };
    let folder = format!(
        "{}-{}{kind}",
        name.take(24).collect::<String>(),
        &digest::of([&identity])[..12]
    );
    Objects::open(&run.settings.places.repositories.join(folder), checkout)
}

pub fn commit_named(checkout: &Checkout, name: &str) -> Result<Oid> {
    let commit = checkout
        .commit_at(name)
        .or_else(|| checkout.commit_at(&format!("origin/{name}")));
    let hint = "Commit the project first, or name a branch or a commit that the clone has.";
    commit.ok_or_else(|| {
        Kind::Usage.error(
            format!("{} has no commit named {name}", checkout.root().display()),
            hint,
        )
    })
}

/// The branch as it is on the remote now, so that no unpushed commit can reach a pull request.
pub fn remote_base(
    run: &Run,
    objects: &Objects,
    checkout: Option<&Checkout>,
    remote: &Remote,
    branch: &str,
) -> Result<Oid> {
    let known =
        checkout.and_then(|checkout| checkout.commit_at(&format!("refs/remotes/origin/{branch}")));
    let fetched = remote.fetch_reference(objects, &format!("refs/heads/{branch}"), known);
    run.network.interrupt.check()?;
    let local = known
        .or_else(|| checkout?.commit_at(branch))
        .filter(|_| !run.goal.publishes());
    match (fetched, local) {
        (Ok(Some(commit)), _) | (Ok(None), Some(commit)) => Ok(commit),
        (Err(error), Some(commit)) => {
            run.warn(&format!(
                "Using your clone's {branch}, as it cannot be fetched: {error:#}"
            ));
            Ok(commit)
        }
        (Ok(None), None) => Err(Kind::Usage.error(
            format!("{} has no branch named {branch}", remote.url),
            "Name one with --base.",
        )),
        (Err(error), None) => Err(error)
            .with_context(|| format!("cannot fetch {branch}"))
            .hint(GIT_HINT),
    }
}

/// A fork's branch is not in the repository, but this reference is.
pub fn pull_request_head(objects: &Objects, remote: &Remote, number: u64) -> Result<Oid> {
    let head = remote.fetch_reference(objects, &format!("refs/pull/{number}/head"), None);
    head.and_then(|head| head.context("the pull request has no head"))
        .hint("Try again in a moment.")
}

/// A branch or a tag, for a repository of which the user has no clone.
pub fn remote_revision(run: &Run, objects: &Objects, remote: &Remote, name: &str) -> Result<Oid> {
    let found = remote.fetch_revision(objects, name);
    run.network.interrupt.check()?;
    found.with_context(|| format!("cannot fetch {name}")).hint(GIT_HINT)?.ok_or_else(|| {
        let hint = "Name a branch or a tag with --rev. For any other commit, pass --path with a clone.";
        Kind::Usage.error(format!("{} has no branch or tag named {name}", remote.url), hint)
    })
}
