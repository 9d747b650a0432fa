//! Answers the feedback on a pull request, at the end of a follow-up.

use anyhow::Result;

use super::issue_comment::quote_model;
use super::report::evidence_comment;
use crate::evidence::Verdict;
use crate::github::{CommentThread, Feedback, FeedbackOrigin, inert};
use crate::run::{FollowUpRound, Run, State, Upstream};
use crate::text::pluralize;

/// The limit for the answers in one comment. It leaves the evidence room within GitHub's limit.
const MAX_ANSWERS_BYTES: usize = 6000;

/// Posts one reply in each inline thread, and one comment for all other feedback.
///
/// Each carries a hidden mark that names the feedback, so a later round does not answer it again.
/// A reply that fails does not hold up the others, and the first such error is returned.
pub fn reply_to_feedback(run: &Run, upstream: &Upstream, round: &FollowUpRound) -> Result<()> {
    let state = &run.state;
    // A verified change that was held back may still be pushed, so its feedback stays open.
    let is_held_back = state.withheld_reason.is_some() && state.verdict() == Verdict::Verified;
    if !run.goal.publishes() || is_held_back {
        return Ok(());
    }

    let post = |thread, mark: &str, text: &str| {
        let text = run.settings.redactor.redact(text.trim());
        let github = &upstream.github;
        github.upsert_comment(&upstream.repo, round.pull_number, thread, mark, &text)
    };
    let result = result_sentence(state);
    let has_failed = state.push.is_none() && state.decline_reason.is_none();

    let mut outcome = Ok(());
    let mut general_items = Vec::new();
    let mut general_answers = String::new();
    for (id, item) in (1..).zip(&round.feedback) {
        let answer = answer_to(id, state, round);
        if let FeedbackOrigin::Inline(first_comment) = item.origin {
            let mark = Feedback::answer_marker([item], has_failed);
            let text = format!("{}\n\n{result}", answer.unwrap_or_default());
            outcome = outcome.and(post(CommentThread::Inline(first_comment), &mark, &text));
            continue;
        }
        general_items.push(item);
        if let Some(answer) = answer
            && general_answers.len() < MAX_ANSWERS_BYTES
        {
            general_answers += &format!("**On the {}**\n\n{answer}\n\n", inert::line(&item.label));
        }
    }

    let evidence = match &state.evidence {
        Some(evidence) if state.push.is_some() => evidence_comment(state, evidence),
        _ => String::new(),
    };
    if !general_items.is_empty() || !evidence.is_empty() {
        let mark = format!(
            "{} {}",
            Feedback::answer_marker(general_items, has_failed),
            run.id()
        );
        let text = format!("{general_answers}{result}\n\n{evidence}");
        outcome = outcome.and(post(CommentThread::Conversation, &mark, &text));
    }
    outcome?;

    let items = pluralize(round.feedback.len(), "item");
    run.session().note(format!("answered {items} of feedback"));
    Ok(())
}

fn result_sentence(state: &State) -> String {
    match (&state.push, &state.decline_reason) {
        (Some(push), _) => format!("Pushed {}, which the tests verify.", push.commit),
        (None, Some(_)) => "Nothing was changed.".into(),
        (None, None) => format!(
            "Nothing was pushed, as no change could be verified. {}",
            inert::line(&state.verdict_reason())
        ),
    }
}

/// Returns the model's answer to item `id`, or else its reason for declining.
fn answer_to(id: u64, state: &State, round: &FollowUpRound) -> Option<String> {
    let is_pushed = state.push.is_some();
    let changed_nothing = state.decline_reason.is_some() && state.patched_tree_id.is_none();
    // An answer that describes a change which was never pushed would mislead.
    let answer = if is_pushed || changed_nothing {
        round.answers.get(&id)
    } else {
        None
    };
    answer
        .or(state.decline_reason.as_ref())
        .map(|text| quote_model(text))
}
