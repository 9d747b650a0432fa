//! Opens a repository at the commit that the work starts from.

use anyhow::{Context, Result};

use super::commits::{GIT_ACCESS_HINT, commit_named, fetch_branch, fetch_revision};
use super::local_clone::LocalClone;
use crate::config::Settings;
use crate::digest;
use crate::failure::{FailureKind, Hint};
use crate::github::{GitHub, RepoName};
use crate::run::{Goal, RunRepository, Session, Upstream};
use crate::sandbox::BackendChoice;
use crate::workspace::{Checkout, ObjectStore};

/// A cache folder is named by the start of the repository's name, and the start of a digest.
const FOLDER_NAME_CHARS: usize = 24;
const FOLDER_DIGEST_CHARS: usize = 12;

/// A repository on GitHub, and the user's clone of it if there is one.
pub struct Connection {
    pub upstream: Upstream,
    pub checkout: Option<Checkout>,
}

/// Looks up `repo` on GitHub. Without `repo`, the origin of the user's clone is looked up.
pub fn connect(
    session: Session,
    goal: Goal,
    local: LocalClone,
    repo: Option<&RepoName>,
) -> Result<Connection> {
    let Some(requested_name) = repo.cloned().or_else(|| local.origin()) else {
        return Err(FailureKind::Usage.error(
            "an issue or a pull request of which repository?",
            "Write owner/repo#NUMBER, or run inside a clone that has an origin.",
        ));
    };

    let access = &session.settings.github;
    let github = GitHub::new(access, session.network)?.for_repo(&requested_name);
    let details = if goal.publishes() && access.is_anonymous() {
        Err(FailureKind::Usage.error(
            "opening a pull request needs a GitHub token",
            "Set GITHUB_TOKEN, run `gh auth login`, or pass --no-pr to get only the patch.",
        ))
    } else {
        github.get_repository(&requested_name)
    };
    // If the look-up fails and `--path` is another repository's clone, that is the likelier mistake.
    let details = details.map_err(|error| {
        local
            .wrong_repository_error(&requested_name)
            .unwrap_or(error)
    })?;

    let upstream = Upstream {
        github,
        repo: details.full_name.clone(),
        details,
    };
    let remote = upstream.remote()?;
    let checkout = local.into_checkout_of(session, &requested_name, &upstream.repo, &remote)?;
    Ok(Connection { upstream, checkout })
}

/// Starts from the revision `base` in the user's clone, or else from what is checked out.
pub fn open_checkout(
    session: Session,
    checkout: Checkout,
    base: Option<String>,
) -> Result<RunRepository> {
    let base_name = base.unwrap_or("HEAD".into());
    let base = commit_named(&checkout, &base_name)?;
    let objects = open_objects(session.settings, Some(&checkout), "")?;
    Ok(RunRepository {
        checkout: Some(checkout),
        objects,
        base,
        base_name,
        head: None,
        upstream: None,
    })
}

/// Starts from `branch` as it is on GitHub now.
pub fn open_branch(
    session: Session,
    goal: Goal,
    connection: Connection,
    branch: String,
) -> Result<RunRepository> {
    let Connection { upstream, checkout } = connection;
    let remote = upstream.remote()?;
    let objects = open_objects(session.settings, checkout.as_ref(), &remote.url)?;
    let base = fetch_branch(session, goal, &objects, checkout.as_ref(), &remote, &branch)?;
    Ok(RunRepository {
        checkout,
        objects,
        base,
        base_name: branch,
        head: None,
        upstream: Some(upstream),
    })
}

/// Works like [`open_branch`], for a pull request's base, whose history must reach back to where
/// the pull request branched off.
///
/// A shallow clone may stop short of that, so the objects then come from the cached clone.
pub fn open_branch_with_history(
    session: Session,
    goal: Goal,
    connection: Connection,
    branch: String,
) -> Result<RunRepository> {
    if !connection
        .checkout
        .as_ref()
        .is_some_and(Checkout::is_shallow)
    {
        return open_branch(session, goal, connection, branch);
    }

    let remote = connection.upstream.remote()?;
    let objects = open_objects(session.settings, None, &remote.url)?;
    let fetched = remote
        .fetch_reference(&objects, &format!("refs/heads/{branch}"), None)
        .with_context(|| format!("cannot fetch {branch}"))
        .hint(GIT_ACCESS_HINT)?;
    // `--base` may name something that only the clone has.
    let Some(base) = fetched else {
        return open_branch(session, goal, connection, branch);
    };
    Ok(RunRepository {
        checkout: connection.checkout,
        objects,
        base,
        base_name: branch,
        head: None,
        upstream: Some(connection.upstream),
    })
}

/// Starts from a branch or a tag on GitHub, for a repository of which the user has no clone.
pub fn open_remote_revision(
    session: Session,
    upstream: Upstream,
    revision: String,
) -> Result<RunRepository> {
    let remote = upstream.remote()?;
    let objects = open_objects(session.settings, None, &remote.url)?;
    let base = fetch_revision(session, &objects, &remote, &revision)?;
    Ok(RunRepository {
        checkout: None,
        objects,
        base,
        base_name: revision,
        head: None,
        upstream: Some(upstream),
    })
}

/// Opens the repository's folder in the cache.
///
/// Each clone of the user's has one folder, and so has each remote `url` that has no clone.
fn open_objects(
    settings: &Settings,
    checkout: Option<&Checkout>,
    url: &str,
) -> Result<ObjectStore> {
    let identity = match checkout {
        Some(checkout) => checkout.root().to_string_lossy().into_owned(),
        None => url.to_lowercase(),
    };
    let last_segment = identity.rsplit('/').next().unwrap_or_default();
    let name: String = last_segment
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(FOLDER_NAME_CHARS)
        .collect();
    let digest = digest::sha256_hex([&identity]);
    // A container's downloads are for another system, and its files may be another user's.
    let suffix = match settings.sandbox.choice {
        BackendChoice::Container => "-container",
        _ => "",
    };

    let folder = format!("{name}-{}{suffix}", &digest[..FOLDER_DIGEST_CHARS]);
    ObjectStore::open(&settings.paths.repositories.join(folder), checkout)
}
