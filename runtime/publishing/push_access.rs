//! Makes sure, before anything is spent, that the token can push and open the pull request.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::destination::BranchTips;
use super::rule_check::check_rules;
use crate::failure::{FailureKind, Hint};
use crate::github::RepoName;
use crate::network::{Network, backoff};
use crate::run::{Run, RunRepository, Upstream};
use crate::workspace::{AccessDenied, ObjectStore};

/// GitHub fills a new fork in the background, which can take minutes.
const FORK_TIMEOUT: Duration = Duration::from_secs(300);
const NO_ACCESS_HINT: &str = "Use a token with write access to the repository's contents, \
                              or pass --no-pr to get only the patch.";
const FINE_GRAINED_HINT: &str = "A fine-grained token cannot open a pull request from a fork. \
                                 Use a classic token, give this one write access to the \
                                 repository's contents, or pass --no-pr to get only the patch.";

/// Checks that the token can publish, and that the rules allow it. If the token cannot push to the
/// repository, this makes a fork if it may.
pub fn ensure_push_access(run: &mut Run, repository: &RunRepository) -> Result<()> {
    let Some(upstream) = &repository.upstream else {
        return Ok(());
    };
    if !run.goal.publishes() || run.state.push.is_some() {
        return Ok(());
    }
    if let Some(reason) = upstream.details.reason_against_pull_requests() {
        return Err(FailureKind::Declined.error(
            format!("{} takes no pull request, as {reason}", upstream.repo),
            "Pass --no-pr to get only the patch.",
        ));
    }

    let target = match &run.state.follow_up {
        Some(round) => &round.head_repo,
        None => &upstream.repo,
    };
    // Git itself is asked, because the API's `permissions` say nothing of an App's token.
    let remote = upstream.github.remote(target)?;
    let tips = match remote.branches_for_push(&repository.objects) {
        Ok(tips) => {
            if run.state.follow_up.is_none() {
                let github = &upstream.github;
                github.check_right_to_open_pull_requests(&upstream.details)?;
            }
            run.state.fork = None;
            tips
        }
        Err(error) => {
            let refusal = error.context(format!("the token cannot push to {target}"));
            switch_to_fork(run, repository, upstream, refusal)?
        }
    };
    check_rules(run, repository, upstream, &tips)
}

/// Makes a fork the run's target, and returns its branches. `refusal` is why one is needed.
fn switch_to_fork(
    run: &mut Run,
    repository: &RunRepository,
    upstream: &Upstream,
    refusal: anyhow::Error,
) -> Result<BranchTips> {
    let may_fork = run.settings.allow_fork
        && run.state.follow_up.is_none()
        && upstream.details.is_open_to_outside_contributors();
    // An outage is no reason to fork.
    if !may_fork || !refusal.is::<AccessDenied>() {
        return Err(refusal).hint(NO_ACCESS_HINT);
    }
    if run.settings.github.has_fine_grained_token() {
        return Err(refusal).hint(FINE_GRAINED_HINT);
    }
    let github = &upstream.github;
    github
        .check_right_to_open_pull_requests(&upstream.details)
        .with_context(|| format!("{refusal:#}"))?;

    let fork = create_fork(upstream, &refusal)?;
    run.session()
        .note(format!("{refusal}, so the branch goes to the fork {fork}"));
    let tips = wait_for_fork(&run.network, upstream, &fork, &repository.objects)?;
    run.state.fork = Some(fork);
    Ok(tips)
}

/// `refusal` is why a fork is needed. It is part of any error.
fn create_fork(upstream: &Upstream, refusal: &anyhow::Error) -> Result<RepoName> {
    let problem = match upstream.github.fork(&upstream.repo) {
        // GitHub answers with the repository itself to its owner, whose token may only read.
        Ok(fork) if fork.is_same_as(&upstream.repo) => format!("{refusal:#}"),
        Ok(fork) => return Ok(fork),
        Err(error) => format!("{refusal}, and {error:#}"),
    };
    Err(FailureKind::External.error(problem, NO_ACCESS_HINT))
}

fn wait_for_fork(
    network: &Network,
    upstream: &Upstream,
    fork: &RepoName,
    objects: &ObjectStore,
) -> Result<BranchTips> {
    let started = Instant::now();
    let mut attempt = 0;
    loop {
        let problem = match upstream.github.remote(fork)?.branches_for_push(objects) {
            Ok(branches) if branches.is_empty() => "it is empty".to_owned(),
            Ok(branches) => return Ok(branches),
            Err(error) => format!("{error:#}"),
        };
        if started.elapsed() >= FORK_TIMEOUT {
            let message = format!("the fork {fork} is not ready: {problem}");
            return Err(FailureKind::External.error(message, NO_ACCESS_HINT));
        }
        network.sleep(backoff(attempt))?;
        attempt += 1;
    }
}
