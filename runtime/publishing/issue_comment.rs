//! Keeps one comment on the issue up to date, with the run's progress and then its result.

use crate::evidence::Verdict;
use crate::failure::{Failure, FailureKind};
use crate::github::{CommentThread, inert};
use crate::run::{Request, Run, RunRepository, Stage, State, Subject};
use crate::text;

/// The hidden mark by which the comment is found again.
pub const STATUS_COMMENT_MARK: &str = "status";
/// The comment after an error. The error's message may name paths and servers, so it stays private.
pub const ERROR_COMMENT: &str = "Patchproof could not go on. Whoever runs it can see why.";

const MAX_QUOTE_BYTES: usize = 1500;
const MAX_TEST_ID_BYTES: usize = 200;
const MAX_LISTED_TESTS: usize = 3;

/// Says on the issue what the run is doing, if an event on GitHub started the run.
pub fn post_progress(run: &Run, repository: &RunRepository, request: &Request) {
    if request.trigger.is_none() {
        return;
    }
    let state = &run.state;
    let text = match state.stage {
        Stage::Test | Stage::DropTests => format!(
            "Patchproof is testing its change, in cycle {} of at most {}.",
            state.cycle, state.max_cycles
        ),
        _ => "Patchproof is working on this.".into(),
    };
    post(run, repository, request, &text);
}

/// Says on the issue how the run ended. `failure` is the error that ended it, if one did.
///
/// A run that GitHub started always reports. With `--comment`, a run reports why it has no fix.
pub fn post_result(
    run: &Run,
    repository: &RunRepository,
    request: &Request,
    failure: Option<&Failure>,
) {
    let is_triggered = request.trigger.is_some();
    let text = match why_there_is_no_fix(&run.state, failure) {
        Some(explanation) if is_triggered || request.comment => explanation,
        None if is_triggered => result_text(&run.state, failure),
        _ => return,
    };
    post(run, repository, request, &text);
}

/// Cuts the model's words to the size of a comment, and keeps them from acting as Markdown.
pub fn quote_model(text: &str) -> String {
    inert::prose(&text::truncate(text.trim(), MAX_QUOTE_BYTES))
}

/// Returns `None` if the run has a fix, or ended for a reason that is not about the issue.
fn why_there_is_no_fix(state: &State, failure: Option<&Failure>) -> Option<String> {
    if let Some(failure) = failure {
        let has_given_up = failure.kind == FailureKind::GaveUp;
        return has_given_up.then(|| no_fix_text(state, &format!("It stopped, as {failure}.")));
    }
    if let Some(reason) = &state.decline_reason {
        let reason = quote_model(reason);
        return Some(format!(
            "Patchproof opened no pull request for this.\n\n{reason}"
        ));
    }
    let has_failed = !state.plan_only && state.verdict() == Verdict::Failed;
    has_failed.then(|| no_fix_text(state, &state.verdict_reason()))
}

fn no_fix_text(state: &State, reason: &str) -> String {
    let reason = inert::line(reason);
    let mut text = format!("Patchproof found no fix that passes the tests. {reason}");
    if !state.plan.summary.trim().is_empty() {
        text += "\n\nWhat the model found, which nothing has confirmed:\n\n";
        text += &quote_model(&state.plan.summary);
    }
    if let Some(evidence) = &state.evidence {
        for test in evidence.broken.iter().take(MAX_LISTED_TESTS) {
            let id = inert::code(&text::truncate(&test.id, MAX_TEST_ID_BYTES));
            text += &format!("\n\nIts attempt left {id} failing.");
        }
    }
    text
}

fn result_text(state: &State, failure: Option<&Failure>) -> String {
    match (failure.map(|failure| failure.kind), &state.pr_url) {
        (None, Some(url)) => {
            let reason = inert::line(&state.verdict_reason());
            format!("Patchproof has opened <{url}>. {reason}")
        }
        (None, None) if state.awaits_confirmation => {
            "Patchproof has a change, which waits for a maintainer's approval.".into()
        }
        (None, None) => "Patchproof has finished, and is set not to publish this result.".into(),
        (Some(FailureKind::Declined), Some(url)) => {
            format!("Patchproof stopped, as there is a pull request already: <{url}>.")
        }
        (Some(_), _) => ERROR_COMMENT.into(),
    }
}

/// Creates or replaces the comment. The run's outcome matters more, so a failure is only a warning.
fn post(run: &Run, repository: &RunRepository, request: &Request, text: &str) {
    let Subject::OnGitHub { number, .. } = request.subject else {
        return;
    };
    let Some(upstream) = &repository.upstream else {
        return;
    };

    let run_name = format!("Run `{}`", run.id());
    let link = request
        .trigger
        .as_ref()
        .and_then(|trigger| trigger.link.as_ref());
    let body = match link {
        Some(link) => format!("{text}\n\n[{run_name}]({link})."),
        None => format!("{text}\n\n{run_name}."),
    };
    let result = upstream.github.upsert_comment(
        &upstream.repo,
        number,
        CommentThread::Conversation,
        STATUS_COMMENT_MARK,
        &run.settings.redactor.redact(&body),
    );
    if let Err(error) = result
        && !run.network.interrupt.is_raised()
    {
        run.session()
            .warn(format!("No comment was left: {error:#}"));
    }
}
