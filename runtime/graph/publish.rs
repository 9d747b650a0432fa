//! Commits the tested tree, pushes it, and opens the pull request. Each of these may have happened
//! already, in a process that died before it could say so.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::commit_style::Style;
use super::preflight::{Site, Upstream};
use super::session::Run;
use super::{Event, Goal, pull_request, template, workbench};
use crate::evidence::Verdict;
use crate::failure::Kind;
use crate::github::{NewPullRequest, RepoName, closed_issues};
use crate::workspace::{Checkout, Oid, Tree, USUAL_CONTEXT};
use crate::{digest, store};

#[derive(Clone, Serialize, Deserialize)]
pub struct Push {
    repo: RepoName,
    branch: String,
    pub commit: String,
}

pub fn run(run: &mut Run, site: &Site, force: bool) -> Result<()> {
    let (Goal::PullRequest { confirm }, Some(upstream)) = (run.goal, &site.upstream) else {
        return Ok(());
    };
    let draft = run.state.verdict().0 != Verdict::Verified;
    if draft && (run.state.follow_up.is_some() || !run.settings.drafts) {
        let reason = if run.settings.drafts {
            "a follow-up adds only verified commits"
        } else {
            "`drafts` is off in config.toml"
        };
        run.state.withheld = Some(format!("Nothing was published, as {reason}."));
        return Ok(());
    }
    let (base, redactor) = (
        workbench::commit_tree(site, site.base)?,
        &run.settings.redactor,
    );
    let origin = site.head.map_or_else(
        || Ok(base.clone()),
        |head| workbench::commit_tree(site, head),
    )?;
    let (tree, style) = (run.patched(&origin)?, Style::of(site, &base)?);
    let (title, diff) = (
        redactor.clean(&style.subject(&run.state)),
        origin.diff_to(&tree, USUAL_CONTEXT)?,
    );
    if diff
        .lines()
        .any(|line| line.starts_with('+') && redactor.clean(line) != line)
    {
        let hint =
            "Nothing was published. Revoke that credential, and find out how the run came by it.";
        return Err(Kind::Outside.error("the patch holds one of your credentials", hint));
    }
    if confirm && run.state.push.is_none() && !run.observer.confirm(&title, &diff) {
        run.state.withheld = Some("Nothing was published, as it was not confirmed.".into());
        run.state.unconfirmed = true;
        return run.network.interrupt.check();
    }

    // Two runs for one issue on this machine take turns, so that the second sees the first's pull request.
    let key =
        digest::of([format!("{} {:?}", upstream.repo, run.state.issue.number).to_lowercase()]);
    let _lock = store::lock(
        &store::private_folder(&run.settings.places.cache.join("locks"))?.join(&key[..16]),
    )?;
    let (github, is_follow_up) = (&upstream.github, run.state.follow_up.is_some());
    let opened = match run.state.push.as_ref().filter(|_| !is_follow_up) {
        Some(push) => github.pull_request_from(
            &upstream.repo,
            &push.repo,
            &push.branch,
            &run.journal.run_id,
        )?,
        None => None,
    };
    if let Some(pull) = opened {
        (run.state.pr_url, run.state.branch) = (
            Some(pull.html_url),
            run.state.push.clone().map(|push| push.branch),
        );
    } else if is_follow_up {
        // This also renews an App's token, if it has run out.
        github.repository(&upstream.repo)?;
        push(run, site, upstream, &tree, &style)?;
    } else {
        if force {
            github.repository(&upstream.repo).map(drop)
        } else {
            refuse_duplicate(run, upstream)
        }?;
        let Push {
            repo: source,
            branch,
            ..
        } = push(run, site, upstream, &tree, &style)?;
        let evidence = run
            .state
            .evidence
            .as_ref()
            .context("there is no evidence to publish")?;
        let body = redactor.clean(&pull_request::body(
            &run.state,
            evidence,
            &run.journal.run_id,
            &template::find(&base),
        ));
        let new = NewPullRequest {
            title,
            body,
            source,
            branch,
            run_id: run.journal.run_id.clone(),
            base: site.base_name.clone(),
            draft,
        };
        run.state.pr_url = Some(github.create_pull_request(&upstream.repo, &new)?.html_url);
    }
    run.state.published = true;
    Ok(())
}

fn push(
    run: &mut Run,
    site: &Site,
    upstream: &Upstream,
    tree: &Tree,
    style: &Style,
) -> Result<Push> {
    let state = &run.state;
    let repo = state
        .follow_up
        .as_ref()
        .map(|round| &round.source)
        .or(state.fork.as_ref())
        .unwrap_or(&upstream.repo)
        .clone();
    let remote = upstream.github.remote(&repo)?;
    let branches = remote.branches_for_push(&site.objects).map_err(explain)?;
    let tip = |push: &Push| branches.get(&push.branch).copied();
    let commit = |push: &Push| Oid::from_str(&push.commit).ok();

    let mut earlier = state.push.clone();
    if earlier
        .as_ref()
        .is_none_or(|push| tip(push) != commit(push))
    {
        // The same commit again, in case the earlier push is still on its way.
        earlier = earlier.filter(|push| {
            tip(push) == site.head
                && commit(push)
                    .and_then(|id| site.objects.peeled(id))
                    .is_some()
        });
        let push = match earlier {
            Some(push) => push,
            None => {
                let branch = match &state.follow_up {
                    Some(round) => round.branch.clone(),
                    None => {
                        pull_request::free_branch(&state.issue, |name| branches.contains_key(name))
                    }
                };
                let moved = format!("{branch} has changed since the run began");
                ensure!(
                    branches.get(&branch).copied() == site.head,
                    Kind::Declined.error(moved, "Run follow-up again.")
                );
                let author = Checkout::author(site.checkout.as_ref());
                let message = run.settings.redactor.clean(&style.message(
                    state,
                    &run.journal.run_id,
                    &author,
                ));
                let commit =
                    site.objects
                        .commit(tree, site.head.unwrap_or(site.base), &author, &message)?;
                Push {
                    repo,
                    branch,
                    commit: commit.to_string(),
                }
            }
        };
        run.state.push = Some(push.clone());
        run.save()?;
        remote
            .push(&site.objects, Oid::from_str(&push.commit)?, &push.branch)
            .map_err(explain)?;
        run.emit(Event::Note {
            text: &format!("pushed {:.10} to {}", push.commit, push.branch),
        });
    }
    let push = run.state.push.clone().context("nothing was pushed")?;
    run.state.branch = Some(push.branch.clone());
    Ok(push)
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let hint = match message.contains("to create or update workflow") {
        true => "Give the token the `workflow` scope, or the App the `workflows` permission.",
        false => {
            "The tested patch is kept: `git apply` it on the base branch to publish it yourself."
        }
    };
    Kind::Outside.error(message, hint)
}

/// One issue gives one pull request, whoever opens it.
pub fn refuse_duplicate(run: &mut Run, Upstream { github, repo, .. }: &Upstream) -> Result<()> {
    let Some(number) = run.state.issue.number else {
        return Ok(());
    };
    let open = github.open_pull_requests(repo)?.into_iter().find(|pull| {
        let is_ours = pull_request::is_branch_for(number, &pull.head.branch);
        is_ours || closed_issues(pull.body.as_deref().unwrap_or_default(), repo).contains(&number)
    });
    let Some(open) = open else { return Ok(()) };
    let message = format!(
        "{repo}#{number} already has a pull request: {}",
        open.html_url
    );
    run.state.pr_url = Some(open.html_url);
    Err(Kind::Declined.error(
        message,
        "Close it first, or pass --force to go on all the same.",
    ))
}
