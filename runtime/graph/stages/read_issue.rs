//! The stage that reads the issue, and stops the run if it could not lead to a pull request.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::publishing;
use crate::run::{Event, PinnedBase, Request, Run, RunRepository, Subject, Upstream};

/// Fails if an event on GitHub started this run, and its sender has no write access.
pub fn check_sender(run: &Run, repository: &RunRepository, request: &Request) -> Result<()> {
    // A run that got past this stage before has been checked.
    if run.state.pinned_base.is_some() {
        return Ok(());
    }
    if let Some(trigger) = &request.trigger
        && let Some(sender) = &trigger.sender
        && let Some(upstream) = &repository.upstream
        && !upstream.github.has_write_access(&upstream.repo, sender)?
    {
        return Err(FailureKind::Declined.error(
            format!("{sender} has no write access to {}", upstream.repo),
            "A maintainer can start the run.",
        ));
    }
    Ok(())
}

pub fn run(run: &mut Run, repository: &mut RunRepository, request: &Request) -> Result<()> {
    match request.subject {
        Subject::Given(ref issue) => run.state.issue = issue.clone(),
        Subject::OnGitHub { number, .. } => {
            if let Some(upstream) = &repository.upstream {
                read_from_github(run, upstream, request, number)?;
            }
        }
        Subject::FollowUp {
            number, max_rounds, ..
        } => {
            publishing::read_feedback(run, repository, request, number, max_rounds)?;
        }
    }
    // The branch is named after the title, in a spelling in which a credential is not recognised.
    run.state.issue.title = run.settings.redactor.redact(&run.state.issue.title);
    run.emit(Event::IssueRead {
        issue: run.state.issue.clone(),
        follows_up: run.state.follow_up.as_ref().map(|round| round.pull_number),
    });

    publishing::ensure_push_access(run, repository)?;

    // From here on the run keeps its base and its issue, however often it is resumed.
    run.state.pinned_base = Some(PinnedBase {
        commit: repository.base.to_string(),
        name: repository.base_name.clone(),
    });
    if run.state.needs_model() {
        publishing::post_progress(run, repository, request);
    }
    Ok(())
}

fn read_from_github(
    run: &mut Run,
    upstream: &Upstream,
    request: &Request,
    number: u64,
) -> Result<()> {
    // Once the run has pushed, the pull request that closes the issue may be its own.
    if run.state.push.is_some() {
        return Ok(());
    }

    let issue = upstream.github.get_issue(&upstream.repo, number)?;
    if issue.is_closed && !request.force {
        return Err(FailureKind::Declined.error(
            format!("{}#{number} is closed", upstream.repo),
            "Reopen it, or pass --force.",
        ));
    }
    // A resumed run keeps the text that it began with.
    if run.state.pinned_base.is_none() {
        run.state.issue = match &request.trigger {
            Some(trigger) => issue.at_time_of(trigger),
            None => issue,
        };
    }
    if !request.force {
        publishing::refuse_duplicate(run, upstream)?;
    }
    Ok(())
}
