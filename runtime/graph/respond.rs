//! What a run says on GitHub besides its pull request: its answers to feedback, its progress, or why it has no fix.

use anyhow::Result;

use super::follow_up::Round;
use super::preflight::{Site, Upstream};
use super::session::Run;
use super::state::{Stage, State};
use super::{Event, Request, Subject, pull_request};
use crate::evidence::Verdict;
use crate::failure::{Failure, Kind};
use crate::github::{Feedback, Origin, Thread, inert};
use crate::text;

const LONGEST_ANSWER: usize = 1500;
/// Leaves room for the evidence within GitHub's 65,536 characters.
const ANSWERS_BYTES: usize = 6000;

/// Of the one comment on an issue.
pub const ISSUE_MARK: &str = "status";
pub const COULD_NOT_GO_ON: &str = "Patchproof could not go on. Whoever runs it can see why.";

/// For a run that an event asked for.
pub fn show_progress(run: &Run, site: &Site, request: &Request) {
    let state = &run.state;
    let doing = match state.stage {
        Stage::Test => format!(
            "testing its change, in cycle {} of at most {}",
            state.cycle, state.cycles
        ),
        _ => "working on this".into(),
    };
    if request.trigger.is_some() {
        tell_issue(run, site, request, &format!("Patchproof is {doing}."));
    }
}

/// `result` is that of the stages.
pub fn run(run: &Run, site: &Site, request: &Request, result: &Result<()>) -> Result<()> {
    let (state, Some(upstream)) = (&run.state, &site.upstream) else {
        return Ok(());
    };
    if let Some(round) = &state.follow_up {
        let is_withheld = state.withheld.is_some() && state.verdict().0 == Verdict::Verified;
        return if result.is_ok() && run.goal.publishes() && !is_withheld {
            answer(run, upstream, round)
        } else {
            Ok(())
        };
    }
    let failure = result.as_ref().err().map(Failure::of);
    let findings = match (&failure, &state.declined) {
        (None, Some(reason)) => Some(format!(
            "Patchproof opened no pull request for this.\n\n{}",
            prose(reason)
        )),
        (None, None) if !state.plan_only && state.verdict().0 == Verdict::Failed => {
            Some(findings(state, &state.verdict().1))
        }
        (Some(failure), _) if failure.kind == Kind::GaveUp => {
            Some(findings(state, &format!("It stopped, as {failure}.")))
        }
        _ => None,
    };
    match findings {
        Some(text) if request.comment || request.trigger.is_some() => {
            tell_issue(run, site, request, &text)
        }
        None if request.trigger.is_some() => {
            tell_issue(run, site, request, &ending(state, failure))
        }
        _ => {}
    }
    Ok(())
}

/// An outside fault's message may name paths and servers, so it is nothing for an issue's readers.
fn ending(state: &State, failure: Option<Failure>) -> String {
    match (failure.map(|failure| failure.kind), &state.pr_url) {
        (None, Some(url)) => format!(
            "Patchproof has opened <{url}>. {}",
            inert::line(&state.verdict().1)
        ),
        (None, None) if state.unconfirmed => {
            "Patchproof has a change, which waits for a maintainer's approval.".into()
        }
        (None, None) => "Patchproof has finished, and is set not to publish this result.".into(),
        (Some(Kind::Declined), Some(url)) => {
            format!("Patchproof stopped, as there is a pull request already: <{url}>.")
        }
        (Some(_), _) => COULD_NOT_GO_ON.into(),
    }
}

/// The run's own outcome matters more than this, so a failure is only a warning.
fn tell_issue(run: &Run, site: &Site, request: &Request, text: &str) {
    let (Subject::OnGitHub { number, .. }, Some(Upstream { github, repo, .. })) =
        (&request.subject, &site.upstream)
    else {
        return;
    };
    let (run_id, link) = (
        &run.journal.run_id,
        request
            .trigger
            .as_ref()
            .and_then(|trigger| trigger.link.as_ref()),
    );
    let name = link.map_or(format!("Run `{run_id}`."), |link| {
        format!("[Run `{run_id}`]({link}).")
    });
    let text = run.settings.redactor.clean(&format!("{text}\n\n{name}"));
    match github.keep_comment_current(repo, *number, Thread::Conversation, ISSUE_MARK, &text) {
        Err(error) if !run.network.interrupt.is_raised() => {
            run.warn(&format!("No comment was left: {error:#}"))
        }
        _ => {}
    }
}

fn prose(text: &str) -> String {
    inert::prose(&text::start(text.trim(), LONGEST_ANSWER))
}

fn findings(state: &State, reason: &str) -> String {
    let mut text = format!(
        "Patchproof found no fix that passes the tests. {}",
        inert::line(reason)
    );
    if !state.plan.summary.trim().is_empty() {
        text += &format!(
            "\n\nWhat the model found, which nothing has confirmed:\n\n{}",
            prose(&state.plan.summary)
        );
    }
    let broken = state
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.broken)
        .take(3);
    text.extend(broken.map(|test| {
        format!(
            "\n\nIts attempt left {} failing.",
            inert::code(&text::start(&test.id, 200))
        )
    }));
    text
}

/// One reply in each thread, and one comment for all the rest.
fn answer(run: &Run, Upstream { github, repo, .. }: &Upstream, round: &Round) -> Result<()> {
    let state = &run.state;
    let outcome = match (&state.push, &state.declined) {
        (Some(push), _) => format!("Pushed {}, which the tests verify.", push.commit),
        (None, Some(_)) => "Nothing was changed.".into(),
        (None, None) => {
            format!(
                "Nothing was pushed, as no change could be verified. {}",
                inert::line(&state.verdict().1)
            )
        }
    };
    // Words about a change that was not pushed would mislead.
    let words = |id| {
        let own = round
            .answers
            .get(&id)
            .filter(|_| state.push.is_some() || state.declined.is_some() && state.tree.is_none());
        own.or(state.declined.as_ref()).map(|words| prose(words))
    };
    let post = |thread, mark: String, text: String| {
        github.keep_comment_current(
            repo,
            round.pull,
            thread,
            &mark,
            &run.settings.redactor.clean(text.trim()),
        )
    };

    let in_vain = state.push.is_none() && state.declined.is_none();
    let (mut rest, mut answers) = (Vec::new(), String::new());
    for (id, item) in (1..).zip(&round.feedback) {
        if let Origin::Inline(top) = item.origin {
            post(
                Thread::Inline(top),
                Feedback::mark([item], in_vain),
                format!("{}\n\n{outcome}", words(id).unwrap_or_default()),
            )?;
        } else {
            rest.push(item);
            if let Some(words) = words(id).filter(|_| answers.len() < ANSWERS_BYTES) {
                answers += &format!("**On the {}**\n\n{words}\n\n", inert::line(&item.label));
            }
        }
    }
    let evidence = state.evidence.as_ref().filter(|_| state.push.is_some());
    if !rest.is_empty() || evidence.is_some() {
        let evidence = evidence
            .map(|evidence| pull_request::bare_evidence(state, evidence))
            .unwrap_or_default();
        let mark = format!("{} {}", Feedback::mark(rest, in_vain), run.journal.run_id);
        post(
            Thread::Conversation,
            mark,
            format!("{answers}{outcome}\n\n{evidence}"),
        )?;
    }
    run.emit(Event::Note {
        text: &format!(
            "answered {} of feedback",
            text::counted(round.feedback.len(), "item")
        ),
    });
    Ok(())
}
