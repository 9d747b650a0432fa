//! Reads the issue, and stops if there is nothing to do for it.

use anyhow::Result;

use super::preflight::Site;
use super::publish::refuse_duplicate;
use super::session::Run;
use super::{Event, Request, Subject, follow_up};
use crate::failure::Kind;
use crate::github::Issue;

/// Only someone with write access can have a run started for them.
pub fn check_sender(run: &Run, site: &Site, request: &Request) -> Result<()> {
    let sender = request
        .trigger
        .as_ref()
        .and_then(|trigger| trigger.sender.as_ref())
        .filter(|_| run.state.start.is_none());
    match sender.zip(site.upstream.as_ref()) {
        Some((sender, upstream)) if !upstream.github.may_write(&upstream.repo, sender)? => {
            let message = format!("{sender} has no write access to {}", upstream.repo);
            Err(Kind::Declined.error(message, "A maintainer can start the run."))
        }
        _ => Ok(()),
    }
}

/// A resumed run keeps the text that it began with.
pub fn run(run: &mut Run, site: &mut Site, request: &Request) -> Result<()> {
    let is_new = run.state.start.is_none();
    match (&request.subject, &site.upstream) {
        (Subject::Given(issue), _) => run.state.issue = issue.clone(),
        // Once a branch is pushed, the pull request that closes the issue may be this run's own.
        (Subject::OnGitHub { number, .. }, Some(upstream)) if run.state.push.is_none() => {
            let issue = upstream.github.issue(&upstream.repo, *number)?;
            if issue.closed && !request.force {
                let message = format!("{}#{number} is closed", upstream.repo);
                return Err(Kind::Declined.error(message, "Reopen it, or pass --force."));
            }
            if is_new {
                run.state.issue = request.trigger.iter().fold(issue, Issue::seen_by);
            }
            if !request.force {
                refuse_duplicate(run, upstream)?;
            }
        }
        (
            Subject::FollowUp {
                number, max_rounds, ..
            },
            _,
        ) => follow_up::read(run, site, *number, *max_rounds, request)?,
        _ => {}
    }
    run.emit(Event::IssueRead {
        issue: &run.state.issue,
        follows_up: run.state.follow_up.as_ref().map(|round| round.pull),
    });
    Ok(())
}
