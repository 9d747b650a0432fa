//! Opens the pull request, or adds a commit to the one that is followed up.
//!
//! Any step here may have happened already, in a process that died before it could record that.

use std::fs::File;

use anyhow::{Context, Result};

use super::branch::is_branch_for_issue;
use super::push::{TestedChange, push_change, subject_of};
use super::report::pull_request_body;
use super::template;
use crate::failure::FailureKind;
use crate::github::{NewPullRequest, issues_closed_by};
use crate::run::{Run, RunRepository, Upstream};
use crate::{digest, store};

const LOCK_NAME_CHARS: usize = 16;

/// Publishes `change`. With `force`, another pull request for the same issue does not stop that.
pub fn publish_change(
    run: &mut Run,
    repository: &RunRepository,
    upstream: &Upstream,
    change: TestedChange,
    force: bool,
) -> Result<()> {
    let _lock = lock_issue(run, upstream)?;

    if run.state.follow_up.is_some() {
        refresh_token(upstream)?;
        push_change(run, repository, upstream, &change)?;
    } else if !adopt_earlier_pull_request(run, upstream)? {
        if force {
            refresh_token(upstream)?;
        } else {
            refuse_duplicate(run, upstream)?;
        }
        push_and_open(run, repository, upstream, change)?;
    }
    run.state.is_published = true;
    Ok(())
}

/// Fails if the issue has an open pull request, whoever opened it.
pub fn refuse_duplicate(run: &mut Run, upstream: &Upstream) -> Result<()> {
    let Some(number) = run.state.issue.number else {
        return Ok(());
    };
    // GitHub answers 404 for the list of such a repository.
    if upstream.details.has_pull_requests_turned_off() {
        return Ok(());
    }
    let repo = &upstream.repo;
    for pull in upstream.github.list_open_pull_requests(repo)? {
        let body = pull.body.as_deref().unwrap_or_default();
        let is_for_issue = is_branch_for_issue(&pull.head.branch, number)
            || issues_closed_by(body, repo).contains(&number);
        if is_for_issue {
            let message = format!(
                "{repo}#{number} already has a pull request: {}",
                pull.html_url
            );
            run.state.pr_url = Some(pull.html_url);
            return Err(FailureKind::Declined.error(
                message,
                "Close it first, or pass --force to go on all the same.",
            ));
        }
    }
    Ok(())
}

/// Makes runs for one issue on this machine take turns, so the second sees the first's pull request.
fn lock_issue(run: &Run, upstream: &Upstream) -> Result<File> {
    let issue = format!("{} {:?}", upstream.repo, run.state.issue.number).to_lowercase();
    let folder = store::create_private_folder(&run.settings.paths.cache.join("locks"))?;
    store::lock_file(&folder.join(&digest::sha256_hex([issue])[..LOCK_NAME_CHARS]))
}

/// Any call of the API renews an App's token if it has expired. Git's requests do not.
fn refresh_token(upstream: &Upstream) -> Result<()> {
    upstream.github.get_repository(&upstream.repo)?;
    Ok(())
}

/// Looks for a pull request that this run opened before it was stopped, and says if there is one.
fn adopt_earlier_pull_request(run: &mut Run, upstream: &Upstream) -> Result<bool> {
    let Some(push) = &run.state.push else {
        return Ok(false);
    };
    let github = &upstream.github;
    let Some(pull) =
        github.find_pull_request_of_run(&upstream.repo, &push.repo, &push.branch, run.id())?
    else {
        return Ok(false);
    };
    run.state.branch = Some(push.branch.clone());
    run.state.pr_url = Some(pull.html_url);
    Ok(true)
}

fn push_and_open(
    run: &mut Run,
    repository: &RunRepository,
    upstream: &Upstream,
    change: TestedChange,
) -> Result<()> {
    let push = push_change(run, repository, upstream, &change)?;

    let evidence = run.state.evidence.as_ref();
    let evidence = evidence.context("there is no evidence to publish")?;
    let body = pull_request_body(
        &run.state,
        evidence,
        run.id(),
        &template::read(&change.base),
    );
    let new_pull = NewPullRequest {
        // A ruleset may have called for another subject, which a squash merge needs too.
        title: subject_of(&push, repository, upstream).unwrap_or(change.title),
        body: run.settings.redactor.redact(&body),
        head_repo: push.repo,
        branch: push.branch,
        run_id: run.id().to_owned(),
        base: repository.base_name.clone(),
        is_draft: change.is_draft,
    };
    let pull = upstream
        .github
        .create_pull_request(&upstream.repo, &new_pull)?;
    run.state.pr_url = Some(pull.html_url);
    Ok(())
}
