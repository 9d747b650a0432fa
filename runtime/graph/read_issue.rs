//! Reads the issue, and stops if there is nothing to do for it.

use anyhow::Result;

use super::preflight::Site;
use super::publish::refuse_duplicate;
use super::session::Run;
use super::{Event, Request, Subject, follow_up};
use crate::failure::Kind;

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
                run.state.issue = issue;
            }
            if !request.force {
                refuse_duplicate(run, upstream)?;
            }
        }
        (Subject::FollowUp { number, most_rounds, .. }, _) => {
            follow_up::read(run, site, *number, *most_rounds, request.force)?
        }
        _ => {}
    }
    run.emit(Event::IssueRead { issue: &run.state.issue });
    Ok(())
}
