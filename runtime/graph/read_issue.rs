//! Reads the issue, and stops if there is nothing to do for it.

use anyhow::Result;

use super::preflight::Site;
use super::publish::refuse_duplicate;
use super::session::Run;
use super::{Event, Goal, Request, Subject};
use crate::failure::Kind;

pub fn run(run: &mut Run, site: &Site, request: &Request) -> Result<()> {
    if let Subject::Given(issue) = &request.subject {
        run.state.issue = issue.clone();
    }
    if let Some(upstream) = &site.upstream {
        let (repo, number) = (&upstream.repo, upstream.number);
        run.state.issue = upstream.github.issue(repo, number)?;
        if run.state.issue.closed && !request.force {
            return Err(Kind::Declined.error(format!("{repo}#{number} is closed"), "Reopen it, or pass --force."));
        }
        if matches!(run.goal, Goal::PullRequest { .. }) && !request.force {
            refuse_duplicate(run, upstream)?;
        }
    }
    run.emit(Event::IssueRead { issue: &run.state.issue });
    Ok(())
}
