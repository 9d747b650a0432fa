//! The graph's edges.

use super::state::{Stage, State};
use crate::evidence::{Evidence, Verdict};

/// The stage after `state.stage`, or `None` at the end.
pub fn next(state: &State) -> Option<Stage> {
    Some(match state.stage {
        _ if state.declined.is_some() => return None,
        Stage::Preflight => Stage::ReadIssue,
        Stage::ReadIssue => Stage::LoadContext,
        Stage::LoadContext => Stage::Plan,
        Stage::Plan if state.plan_only => return None,
        Stage::Plan | Stage::ExecuteStep if state.done.len() < state.plan.steps.len() => {
            Stage::ExecuteStep
        }
        Stage::Plan | Stage::ExecuteStep => Stage::Reflect,
        Stage::Reflect => Stage::Test,
        Stage::Test if state.review.is_none() && !state.evidence.as_ref()?.is_of_empty_patch() => {
            Stage::Review
        }
        // Back to the test stage, which drops the tests that the review found wrong.
        Stage::Review if state.approved() && state.evidence.as_ref()?.only_new_tests_fail() => {
            Stage::Test
        }
        Stage::Test | Stage::Review => return settle(state, state.evidence.as_ref()?),
        Stage::Publish => return None,
    })
}

fn settle(state: &State, evidence: &Evidence) -> Option<Stage> {
    // An approval of a patch with no test that runs is the review's word that it can have none.
    let is_untested = evidence.test_files.is_empty()
        || !evidence.not_run.is_empty() && evidence.own_tests_run == 0;
    let as_good_as_it_gets =
        evidence.lost.is_empty() && (is_untested || !evidence.dropped.is_empty());
    match state.verdict().0 {
        Verdict::Verified => Some(Stage::Publish),
        Verdict::Unverified if state.approved() && as_good_as_it_gets => Some(Stage::Publish),
        _ if state.cycle < state.cycles => Some(Stage::Plan),
        Verdict::Unverified => Some(Stage::Publish),
        Verdict::Failed => None,
    }
}
