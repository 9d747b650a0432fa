//! Commits the tested tree and pushes it, exactly once however often the run is resumed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::branch::unused_branch_name;
use super::commit_style::CommitFormat;
use crate::failure::FailureKind;
use crate::github::RepoName;
use crate::run::{Push, Run, RunRepository, State, Upstream};
use crate::workspace::{Checkout, Oid, Tree};

/// The last commit of each branch on the remote, by the branch's name.
type BranchTips = BTreeMap<String, Oid>;

/// Makes sure that a commit of `tree` is on GitHub, and returns where it is.
pub fn push_tree(
    run: &mut Run,
    repository: &RunRepository,
    upstream: &Upstream,
    tree: &Tree,
    format: &CommitFormat,
) -> Result<Push> {
    let target = target_repo(&run.state, upstream).clone();
    let remote = upstream.github.remote(&target)?;
    let tips = remote
        .branches_for_push(&repository.objects)
        .map_err(with_hint)?;

    let push = match run.state.push.clone() {
        Some(earlier) if has_arrived(&earlier, &tips) => {
            run.state.branch = Some(earlier.branch.clone());
            return Ok(earlier);
        }
        // The earlier push may still be on its way, so the very same commit is sent again.
        Some(earlier) if can_be_repeated(&earlier, &tips, repository) => earlier,
        _ => {
            let branch = choose_branch(&run.state, repository, &tips)?;
            let commit = commit_tree(run, repository, tree, format)?;
            Push {
                repo: target,
                branch,
                commit: commit.to_string(),
            }
        }
    };

    // The push is stored first, so that a resumed run knows what to look for.
    run.state.push = Some(push.clone());
    run.try_checkpoint()?;
    remote
        .push(
            &repository.objects,
            Oid::from_str(&push.commit)?,
            &push.branch,
        )
        .map_err(with_hint)?;
    run.session()
        .note(format!("pushed {:.10} to {}", push.commit, push.branch));
    run.state.branch = Some(push.branch.clone());
    Ok(push)
}

fn target_repo<'a>(state: &'a State, upstream: &'a Upstream) -> &'a RepoName {
    match (&state.follow_up, &state.fork) {
        (Some(round), _) => &round.head_repo,
        (None, Some(fork)) => fork,
        (None, None) => &upstream.repo,
    }
}

fn has_arrived(push: &Push, tips: &BranchTips) -> bool {
    tips.get(&push.branch).copied() == Oid::from_str(&push.commit).ok()
}

/// A push can be repeated if nobody has moved its branch, and its commit is on this machine.
fn can_be_repeated(push: &Push, tips: &BranchTips, repository: &RunRepository) -> bool {
    let has_commit = Oid::from_str(&push.commit)
        .is_ok_and(|commit| repository.objects.peel_to_commit(commit).is_some());
    has_commit && is_unmoved(&push.branch, tips, repository)
}

/// A follow-up's branch must still be at the head that was read. A new branch must not exist.
fn is_unmoved(branch: &str, tips: &BranchTips, repository: &RunRepository) -> bool {
    tips.get(branch).copied() == repository.head
}

fn choose_branch(state: &State, repository: &RunRepository, tips: &BranchTips) -> Result<String> {
    let branch = match &state.follow_up {
        Some(round) => round.branch.clone(),
        None => unused_branch_name(&state.issue, |name| tips.contains_key(name)),
    };
    if !is_unmoved(&branch, tips, repository) {
        return Err(FailureKind::Declined.error(
            format!("{branch} has changed since the run began"),
            "Run follow-up again.",
        ));
    }
    Ok(branch)
}

fn commit_tree(
    run: &Run,
    repository: &RunRepository,
    tree: &Tree,
    format: &CommitFormat,
) -> Result<Oid> {
    let author = Checkout::author(repository.checkout.as_ref());
    let message = format.message(&run.state, run.id(), &author);
    let message = run.settings.redactor.redact(&message);
    repository
        .objects
        .write_commit(tree.id(), repository.parent_commit(), &author, &message)
}

/// Adds the next step to an error from git.
fn with_hint(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let hint = if message.contains("to create or update workflow") {
        "Give the token the `workflow` scope, or the App the `workflows` permission."
    } else {
        "The tested patch is kept: `git apply` it on the base branch to publish it yourself."
    };
    FailureKind::External.error(message, hint)
}
