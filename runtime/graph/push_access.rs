//! Makes sure, before anything is spent, that there is somewhere to push: the repository, or a fork of it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Event;
use super::preflight::Site;
use super::session::Run;
use crate::failure::{Hint, Kind};
use crate::network::backoff;
use crate::workspace::Refused;

const FORK_PATIENCE: Duration = Duration::from_secs(300);
const NO_PR: &str = "Use a token with write access to the repository's contents, or pass --no-pr to get only the patch.";

pub fn secure(run: &mut Run, site: &Site) -> Result<()> {
    let Some(upstream) = site
        .upstream
        .as_ref()
        .filter(|_| run.goal.publishes() && run.state.push.is_none())
    else {
        return Ok(());
    };
    let (github, repo) = (&upstream.github, &upstream.repo);
    if let Some(reason) = upstream.facts.refusal() {
        let message = format!("{repo} takes no pull request, as {reason}");
        return Err(Kind::Declined.error(message, "Pass --no-pr to get only the patch."));
    }
    let target = run
        .state
        .follow_up
        .as_ref()
        .map_or(repo, |round| &round.source)
        .clone();
    // Git itself is asked, because the API's `permissions` say nothing of an App's token.
    let refusal = match github.remote(&target)?.branches_for_push(&site.objects) {
        Ok(_) => {
            run.state.fork = None;
            return Ok(());
        }
        Err(error) => error.context(format!("the token cannot push to {target}")),
    };
    let may_fork = run.settings.fork
        && run.state.follow_up.is_none()
        && upstream.facts.takes_strangers_pull_requests();
    if !may_fork || !refusal.is::<Refused>() {
        return Err(refusal).hint(NO_PR);
    }

    let fork = github
        .fork(repo)
        .map_err(|error| Kind::Outside.error(format!("{refusal}, and {error:#}"), NO_PR))?;
    // GitHub answers so to the owner's own token, if that may only read.
    ensure!(
        !fork.is(repo),
        Kind::Outside.error(format!("{refusal:#}"), NO_PR)
    );
    run.emit(Event::Note {
        text: &format!("{refusal}, so the branch goes to the fork {fork}"),
    });
    let (started, mut attempt) = (Instant::now(), 0);
    loop {
        match github.remote(&fork)?.branches_for_push(&site.objects) {
            Ok(branches) if !branches.is_empty() => break,
            _ if started.elapsed() < FORK_PATIENCE => run.network.sleep(backoff(attempt))?,
            late => {
                let problem = late
                    .err()
                    .map_or("it is empty".into(), |error| format!("{error:#}"));
                return Err(
                    Kind::Outside.error(format!("the fork {fork} is not ready: {problem}"), NO_PR)
                );
            }
        }
        attempt += 1;
    }
    run.state.fork = Some(fork);
    Ok(())
}
