//! Commits the tested tree, pushes it to a new branch, and opens the pull request.

use anyhow::{Context, Result};

use super::preflight::Upstream;
use super::session::{Run, Work};
use super::{Event, Goal, pull_request};
use crate::evidence::Verdict;
use crate::failure::{Hint, Kind};
use crate::github::NewPullRequest;
use crate::workspace::{Checkout, USUAL_CONTEXT};

pub fn run(run: &mut Run, work: &Work, force: bool) -> Result<()> {
    let (site, tree) = (&work.site, &work.toolbox.draft.tree);
    let (Goal::PullRequest { confirm }, Some(upstream)) = (run.goal, &site.upstream) else { return Ok(()) };
    let draft = run.state.verdict().0 != Verdict::Verified;
    if draft && !run.settings.drafts {
        run.state.withheld = Some("Nothing was published, as `drafts` is off in config.toml.".into());
        return Ok(());
    }
    let redactor = &run.settings.redactor;
    let clean = |text: &str| redactor.clean(text);
    let (title, diff) = (clean(&pull_request::title(&run.state)), work.toolbox.base.diff_to(tree, USUAL_CONTEXT)?);
    if diff.lines().any(|line| line.starts_with('+') && clean(line) != line) {
        let hint = "Nothing was published. Revoke that credential, and find out how the run came by it.";
        return Err(Kind::Outside.error("the patch holds one of your credentials", hint));
    }
    if confirm && !run.observer.confirm(&title, &diff) {
        run.state.withheld = Some("Nothing was published, as you did not confirm it.".into());
        return run.network.interrupt.check();
    }

    if !force {
        refuse_duplicate(run, upstream)?;
    }
    let by_hand = "The tested patch is kept: `git apply` it on the base branch to publish it yourself.";
    let taken = upstream.remote.branches_for_push(&site.objects).hint(by_hand)?;
    let branch = pull_request::free_branch(upstream.number, &run.state.issue.title, &taken);
    let message = clean(&pull_request::commit_message(&run.state, &run.journal.run_id));
    let commit = site.objects.commit(tree, site.base, &Checkout::author(site.checkout.as_ref()), &message)?;
    upstream.remote.push(&site.objects, commit, &branch).hint(by_hand)?;
    run.emit(Event::Note { text: &format!("pushed {:.10} to {branch}", commit.to_string()) });

    let evidence = run.state.evidence.as_ref().context("there is no evidence to publish")?;
    let body = clean(&pull_request::body(&run.state, evidence, &run.journal.run_id));
    run.state.branch = Some(branch.clone());
    let new = NewPullRequest { title, body, head: branch, base: site.base_name.clone(), draft };
    run.state.pr_url = Some(upstream.github.create_pull_request(&upstream.repo, new)?.html_url);
    Ok(())
}

/// One issue gives one pull request.
pub fn refuse_duplicate(run: &mut Run, upstream: &Upstream) -> Result<()> {
    let Upstream { github, repo, number, .. } = upstream;
    let Some(open) = github.open_pull_request(repo, |branch| pull_request::is_branch_for(*number, branch))? else {
        return Ok(());
    };
    let message = format!("{repo}#{number} already has a pull request from Patchproof: {}", open.html_url);
    run.state.pr_url = Some(open.html_url);
    Err(Kind::Declined.error(message, "Close it first, or pass --force to open another."))
}
