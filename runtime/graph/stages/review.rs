//! The review stage: a fresh conversation judges the diff against the issue and the evidence.
//!
//! The reviewer can read the patched code and try a test on it, but can change nothing.

use anyhow::{Context, Result};

use crate::agent::{self, AgentContext, DiffParts, ToolAnswer, prompts};
use crate::evidence;
use crate::failure::{Failure, FailureKind};
use crate::model::ToolCall;
use crate::run::{Dialogue, Event, ReplyHistory, Run};
use crate::testbed::TrialFile;
use crate::tools::{ParsedCall, Review, ReviewCall, ReviewVerdict, parse_stage_call, review_tools};

const CLOSING_TOOL: &str = "submit_review";
/// The reviewer has this many turns, and one for each further part of the diff that it must read.
const MAX_TURNS: usize = 12;
/// An approval waits for this many parts at most. A longer diff is mostly generated text.
const MAX_REQUIRED_PARTS: usize = 8;

pub fn run(run: &mut Run, agent: &mut AgentContext) -> Result<()> {
    let mut diff = DiffParts::between(&agent.toolbox.base, &agent.toolbox.draft.tree)?;
    if run.state.start_instructing() {
        let evidence = run.state.evidence.as_ref();
        let evidence = evidence.context("there is no evidence to review")?;
        let first_part = diff.show(1).unwrap_or_default();
        let request = prompts::review_request(&run.state, &first_part, evidence);
        let model = agent.reviewer.as_ref().unwrap_or(&agent.model);
        let dialogue = Dialogue::new(prompts::REVIEW, review_tools(), request, model.name());
        run.state.review_dialogue = Some(dialogue);
    }

    let review = wait_for_review(run, agent, &mut diff)?;
    if let Some(review) = &review {
        record_review(run, review, &diff);
    }
    run.state.review = review;
    run.state.review_dialogue = None;
    Ok(())
}

/// Answers the reviewer's calls until it submits its review. Returns `None` if it never does.
fn wait_for_review(
    run: &mut Run,
    agent: &mut AgentContext,
    diff: &mut DiffParts,
) -> Result<Option<Review>> {
    let max_turns = MAX_TURNS + diff.count().min(MAX_REQUIRED_PARTS) - 1;
    let mut early_approval = None;
    loop {
        let (call, parsed) = match next_call(run, agent, diff, max_turns) {
            Ok(Ok(call)) => call,
            Ok(Err(reason)) => {
                let warning = format!("The review gave no verdict, as {reason}.");
                run.session().warn(warning);
                return Ok(None);
            }
            // A server that cannot take the next part must not cost the run the verdict that it has.
            Err(error) if early_approval.is_some() && is_external(&error) => {
                run.session().check_interrupt()?;
                run.session().warn(format!("{error:#}"));
                return Ok(early_approval);
            }
            Err(error) => return Err(error),
        };

        early_approval = None;
        let answer = if let ParsedCall::SubmitReview(review) = parsed {
            let Some(part) = part_to_read_first(&review, diff) else {
                return Ok(Some(review));
            };
            early_approval = Some(review);
            // Submitting again after each part is what the reviewer is asked for, and is no loop.
            run.state.active_dialogue()?.reply_history = ReplyHistory::default();
            Ok(format!(
                "You have not seen the whole diff. Read this, then submit your review again.\n{part}"
            ))
        } else {
            carry_out(run, agent, diff, &call, &parsed)?
        };
        agent::answer_call(run, &call, answer)?;
    }
}

/// Returns the reviewer's next call, and notes in `diff` which parts it had read by then.
fn next_call(
    run: &mut Run,
    agent: &mut AgentContext,
    diff: &mut DiffParts,
    max_turns: usize,
) -> Result<Result<(ToolCall, ParsedCall), String>> {
    let turns = run.state.spent.turns;
    let fresh_starts = run.state.active_dialogue()?.fresh_starts;
    let model = agent.reviewer.as_mut().unwrap_or(&mut agent.model);
    let call = agent::next_call_within(run, model, CLOSING_TOOL, max_turns)?;

    // A new conversation does not get the answers that were meant for the old one.
    if run.state.active_dialogue()?.fresh_starts != fresh_starts {
        diff.discard_pending();
    } else if run.state.spent.turns != turns {
        diff.confirm_pending();
    }
    Ok(call)
}

fn is_external(error: &anyhow::Error) -> bool {
    matches!(Failure::from_error(error).kind, FailureKind::External)
}

/// Returns the next part of the diff, if `review` approves a patch that was not read to its end.
fn part_to_read_first(review: &Review, diff: &mut DiffParts) -> Option<String> {
    let number = diff.unread().next()?;
    if review.verdict != ReviewVerdict::Approved || number > MAX_REQUIRED_PARTS {
        return None;
    }
    if diff.is_pending(number) {
        return Some(format!("Part {number} is in an answer above."));
    }
    diff.show(number).ok()
}

fn carry_out(
    run: &Run,
    agent: &mut AgentContext,
    diff: &mut DiffParts,
    call: &ToolCall,
    parsed: &ParsedCall,
) -> Result<ToolAnswer> {
    match parse_stage_call(call) {
        Some(Ok(ReviewCall::ReadDiff { part })) => Ok(diff.show(part)),
        Some(Ok(ReviewCall::TryTest { path, content })) => {
            let file = TrialFile {
                path: &path,
                content: &content,
            };
            let toolbox = &mut agent.toolbox;
            let trial = toolbox.try_test_file(file, &agent.overrides, &run.session().progress())?;
            Ok(trial.map(|trial| evidence::suite_text(&trial.suite)))
        }
        Some(Err(problem)) => Ok(Err(problem)),
        None => agent.read(run, parsed, CLOSING_TOOL),
    }
}

fn record_review(run: &mut Run, review: &Review, diff: &DiffParts) {
    let unread_count = diff.unread().count();
    if review.verdict == ReviewVerdict::Approved && unread_count > 0 {
        run.session().warn(format!(
            "The review did not read {unread_count} of the diff's {} parts.",
            diff.count()
        ));
    }
    if review.verdict == ReviewVerdict::NeedsWork && !review.feedback.trim().is_empty() {
        run.state.objections.push(review.feedback.clone());
    }
    run.emit(Event::Reviewed {
        review: review.clone(),
    });
}
