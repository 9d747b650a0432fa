//! Reads the issue, and stops if there is nothing to do for it.

use anyhow::Result;

use super::preflight::Site;
use super::session::Run;
use super::{Event, Goal, Request, Subject, pull_request};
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
        if matches!(run.goal, Goal::PullRequest { .. })
            && !request.force
            && let Some(open) =
                upstream.github.open_pull_request(repo, |branch| pull_request::is_branch_for(number, branch))?
        {
            let message = format!("{repo}#{number} already has a pull request from Patchproof: {}", open.html_url);
            run.state.pr_url = Some(open.html_url);
            return Err(Kind::Declined.error(message, "Close it first, or pass --force to open another."));
        }
    }
    run.emit(Event::IssueRead { issue: &run.state.issue });
    Ok(())
}
