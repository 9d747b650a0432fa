//! Every edge of the graph.
//!
//! ```text
//! Preflight -> ReadIssue -> LoadContext -> Plan -> ExecuteStep -> Reflect -> Test -> Review -> Publish
//!                                |          ^      (once a step)                       |  |       ^
//!                                |          +------------ needs work ------------------+  |       |
//!                                |                                                   DropTests ---+
//!                                +------------------> Attempts -----------------------------------+
//! ```
//!
//! With `--challenge`, `Challenge` comes between `LoadContext` and the stage that follows it here.
//!
//! The functions here only read the state, so `route/tests.rs` tests them without a model or git.

#[cfg(test)]
mod tests;

use super::edge::Edge::{self, Enter, Revisit};
use crate::evidence::{self, Evidence, Verdict};
use crate::run::{Phase, Stage, State};

/// Returns the edge into the first stage, for a new run and for a resumed one.
pub fn first(state: &State) -> Edge {
    enter_or_revisit(Stage::Preflight, state)
}

/// Returns the edge that leaves the stage `finished`, or `None` if the run is complete.
pub fn next(finished: Stage, state: &State) -> Option<Edge> {
    match finished {
        Stage::Preflight => Some(enter_or_revisit(Stage::ReadIssue, state)),
        Stage::ReadIssue => after_reading_issue(state),
        Stage::LoadContext => Some(after_loading_context(state)),
        Stage::Challenge if state.has_several_attempts => Some(Enter(Stage::Attempts)),
        Stage::Challenge => Some(Enter(Stage::Plan)),

        // The model can decline in any of the stages below, and that ends the run.
        _ if state.decline_reason.is_some() => None,
        Stage::Attempts => (state.verdict() != Verdict::Failed).then_some(Enter(Stage::Publish)),
        Stage::Plan if state.plan_only => None,
        Stage::Plan | Stage::ExecuteStep => Some(next_step_or_reflect(state)),
        Stage::Reflect => Some(Enter(Stage::Test)),
        Stage::Test => after_test(state),
        Stage::Review => after_review(state),
        Stage::DropTests => publish_or_retry(state),
        Stage::Publish => None,
    }
}

/// The reason why `runs publish` cannot take a stored run to the publish stage.
#[derive(Debug, PartialEq, Eq)]
pub enum NotPublishable {
    NoPatch,
    Unfinished,
    Failed,
}

/// Returns the stage at which `runs publish` reopens a run, or `None` if it is published already.
pub fn reopen(state: &State) -> Result<Option<Stage>, NotPublishable> {
    if state.plan_only || state.decline_reason.is_some() {
        return Err(NotPublishable::NoPatch);
    }
    if state.needs_model() {
        return Err(NotPublishable::Unfinished);
    }
    if state.verdict() == Verdict::Failed {
        return Err(NotPublishable::Failed);
    }
    Ok((!state.is_published).then_some(Stage::Publish))
}

/// A resumed run goes through the first three stages again, as they open what no checkpoint can
/// hold: the repository, the sandbox and the private copy.
fn enter_or_revisit(stage: Stage, state: &State) -> Edge {
    // A run that stopped before it pinned its base has nothing to keep, and starts over.
    let has_been_there = state.pinned_base.is_some() && state.stage >= stage;
    if has_been_there {
        Revisit(stage)
    } else {
        Enter(stage)
    }
}

fn after_reading_issue(state: &State) -> Option<Edge> {
    if state.needs_model() {
        return Some(enter_or_revisit(Stage::LoadContext, state));
    }
    // This is a resumed run whose work with the model is complete.
    let is_publishing_due = state.stage == Stage::Publish && state.phase != Phase::Done;
    is_publishing_due.then_some(Revisit(Stage::Publish))
}

fn after_loading_context(state: &State) -> Edge {
    if state.needs_challenge() {
        enter_or_revisit(Stage::Challenge, state)
    } else if state.has_several_attempts {
        Enter(Stage::Attempts)
    } else if state.stage <= Stage::Challenge {
        Enter(Stage::Plan)
    } else {
        // A resumed run goes on with the stage in which it stopped.
        Revisit(state.stage)
    }
}

fn next_step_or_reflect(state: &State) -> Edge {
    if state.step_summaries.len() < state.plan.steps.len() {
        Enter(Stage::ExecuteStep)
    } else {
        Enter(Stage::Reflect)
    }
}

fn after_test(state: &State) -> Option<Edge> {
    if state.evidence.as_ref()?.is_patch_empty() {
        // There is nothing to review.
        return publish_or_retry(state);
    }
    Some(Enter(Stage::Review))
}

fn after_review(state: &State) -> Option<Edge> {
    // Approving a patch whose new tests fail means that the tests are wrong, and the code is not.
    if state.is_approved() && state.evidence.as_ref()?.has_only_new_test_failures() {
        return Some(Enter(Stage::DropTests));
    }
    // With sound evidence and no review, the author would have nothing to mend.
    let (evidence_verdict, _) = evidence::verdict(state.evidence.as_ref()?);
    if state.review.is_none() && evidence_verdict == Verdict::Verified {
        return Some(Enter(Stage::Publish));
    }
    publish_or_retry(state)
}

/// Ends a cycle. An unverified patch is published as a draft, and a failed one never is.
fn publish_or_retry(state: &State) -> Option<Edge> {
    let evidence = state.evidence.as_ref()?;
    let has_cycles_left = state.cycle < state.max_cycles;
    match state.verdict() {
        Verdict::Verified => Some(Enter(Stage::Publish)),
        Verdict::Unverified if state.is_approved() && retry_cannot_help(evidence) => {
            Some(Enter(Stage::Publish))
        }
        _ if has_cycles_left => Some(Enter(Stage::Plan)),
        Verdict::Unverified => Some(Enter(Stage::Publish)),
        Verdict::Failed => None,
    }
}

/// Whether an approved but unverified patch would get no better evidence in another cycle.
fn retry_cannot_help(evidence: &Evidence) -> bool {
    // Approving a patch whose tests never ran means that the change cannot be tested.
    let has_no_tests = evidence.test_files.is_empty();
    let none_ran = !evidence.not_run.is_empty() && evidence.patch_tests_run == 0;
    let is_untested = has_no_tests || none_ran;
    let has_dropped_tests = !evidence.dropped.is_empty();

    // A lost test can always be put back.
    evidence.lost.is_empty() && (is_untested || has_dropped_tests)
}
