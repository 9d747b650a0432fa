//! Turns the names of branches, tags and pull requests into commits, fetching them if need be.

use anyhow::{Context, Result};

use crate::failure::{FailureKind, Hint};
use crate::run::{Goal, Session};
use crate::workspace::{Checkout, ObjectStore, Oid, Remote};

pub(super) const GIT_ACCESS_HINT: &str =
    "Check GITHUB_SERVER_URL, and that the token can read the repository's contents.";

/// Finds `name` in the user's clone, as it is or among the branches of `origin`.
pub fn commit_named(checkout: &Checkout, name: &str) -> Result<Oid> {
    let commit = checkout
        .commit_at(name)
        .or_else(|| checkout.commit_at(&format!("origin/{name}")));
    commit.ok_or_else(|| {
        FailureKind::Usage.error(
            format!("{} has no commit named {name}", checkout.root().display()),
            "Name a branch or a commit that the clone has, or fetch it with \
             `git fetch origin NAME:NAME`. A new project needs a commit first.",
        )
    })
}

/// Fetches the newest commit of `branch`.
///
/// The clone's copy of the branch serves as a fallback, but not if the goal is a pull request:
/// no unpushed commit may reach one.
pub(super) fn fetch_branch(
    session: Session,
    goal: Goal,
    objects: &ObjectStore,
    checkout: Option<&Checkout>,
    remote: &Remote,
    branch: &str,
) -> Result<Oid> {
    let tracking_reference = format!("refs/remotes/origin/{branch}");
    let last_fetched = checkout.and_then(|checkout| checkout.commit_at(&tracking_reference));
    let fetched = remote.fetch_reference(objects, &format!("refs/heads/{branch}"), last_fetched);
    session.check_interrupt()?;

    let fallback = if goal.publishes() {
        None
    } else {
        last_fetched.or_else(|| checkout?.commit_at(branch))
    };
    match (fetched, fallback) {
        (Ok(Some(commit)), _) | (Ok(None), Some(commit)) => Ok(commit),
        (Err(error), Some(commit)) => {
            session.warn(format!(
                "Using your clone's {branch}, as it cannot be fetched: {error:#}"
            ));
            Ok(commit)
        }
        (Ok(None), None) => Err(FailureKind::Usage.error(
            format!("{} has no branch named {branch}", remote.url),
            "Name one with --base.",
        )),
        (Err(error), None) => Err(error)
            .with_context(|| format!("cannot fetch {branch}"))
            .hint(GIT_ACCESS_HINT),
    }
}

/// Fetches the last commit of a pull request.
pub fn fetch_pull_request_head(objects: &ObjectStore, remote: &Remote, number: u64) -> Result<Oid> {
    // A fork's branch is not in the repository, but this reference is.
    let reference = format!("refs/pull/{number}/head");
    remote
        .fetch_reference(objects, &reference, None)
        .and_then(|head| head.context("the pull request has no head"))
        .hint("Try again in a moment.")
}

/// Fetches the commit of a branch or a tag.
pub(super) fn fetch_revision(
    session: Session,
    objects: &ObjectStore,
    remote: &Remote,
    name: &str,
) -> Result<Oid> {
    let fetched = remote.fetch_revision(objects, name);
    session.check_interrupt()?;

    let commit = fetched
        .with_context(|| format!("cannot fetch {name}"))
        .hint(GIT_ACCESS_HINT)?;
    commit.ok_or_else(|| {
        FailureKind::Usage.error(
            format!("{} has no branch or tag named {name}", remote.url),
            "Name a branch or a tag with --rev. For any other commit, pass --path with a clone.",
        )
    })
}
