//! Each test gives the routing a state, and checks the edge that it picks.

use super::*;
use crate::evidence::Finding;
use crate::run::{Challenge, PinnedBase, Plan};
use crate::tools::{Review, ReviewVerdict};

/// A run in the first of three cycles, whose place is `stage`.
fn run_at(stage: Stage) -> State {
    State {
        stage,
        pinned_base: Some(PinnedBase {
            commit: String::new(),
            name: String::new(),
        }),
        cycle: 1,
        max_cycles: 3,
        ..State::default()
    }
}

/// A run that has just been reviewed.
fn reviewed(evidence: Evidence, verdict: ReviewVerdict) -> State {
    let review = Review {
        verdict,
        feedback: String::new(),
        title: String::new(),
        summary: String::new(),
    };
    State {
        evidence: Some(evidence),
        review: Some(review),
        ..run_at(Stage::Review)
    }
}

fn one_test(is_new: bool) -> Vec<Finding> {
    vec![Finding {
        new: is_new,
        file: "test".into(),
        ..Finding::default()
    }]
}

/// The evidence for a patch with code and a test that passes with and without the code.
fn proves_nothing() -> Evidence {
    Evidence {
        code_files: vec!["code".into()],
        test_files: vec!["test".into()],
        ..Evidence::default()
    }
}

fn fixes_a_test() -> Evidence {
    Evidence {
        fixed: one_test(true),
        ..proves_nothing()
    }
}

fn breaks_a_test(is_new: bool) -> Evidence {
    Evidence {
        broken: one_test(is_new),
        ..proves_nothing()
    }
}

fn has_no_tests() -> Evidence {
    Evidence {
        test_files: Vec::new(),
        ..proves_nothing()
    }
}

#[test]
fn a_new_run_enters_each_opening_stage() {
    let new_run = State::default();
    assert_eq!(first(&new_run), Enter(Stage::Preflight));
    assert_eq!(
        next(Stage::Preflight, &new_run),
        Some(Enter(Stage::ReadIssue))
    );

    for (finished, expected) in [
        (Stage::ReadIssue, Stage::LoadContext),
        (Stage::LoadContext, Stage::Plan),
    ] {
        assert_eq!(next(finished, &run_at(finished)), Some(Enter(expected)));
    }
}

#[test]
fn a_resumed_run_revisits_the_opening_stages_and_then_its_place() {
    for place in [
        Stage::Plan,
        Stage::ExecuteStep,
        Stage::Test,
        Stage::Review,
        Stage::DropTests,
    ] {
        let state = run_at(place);

        assert_eq!(first(&state), Revisit(Stage::Preflight));
        assert_eq!(
            next(Stage::Preflight, &state),
            Some(Revisit(Stage::ReadIssue))
        );
        assert_eq!(
            next(Stage::ReadIssue, &state),
            Some(Revisit(Stage::LoadContext))
        );
        assert_eq!(next(Stage::LoadContext, &state), Some(Revisit(place)));
    }
}

#[test]
fn a_run_that_is_resumed_for_publishing_sets_nothing_up() {
    let mut state = run_at(Stage::Publish);
    assert_eq!(
        next(Stage::ReadIssue, &state),
        Some(Revisit(Stage::Publish))
    );

    state.phase = Phase::Done;
    assert_eq!(next(Stage::ReadIssue, &state), None);
}

#[test]
fn each_step_of_the_plan_is_executed_once() {
    let mut state = run_at(Stage::Plan);
    state.plan = Plan {
        summary: String::new(),
        steps: vec!["first".into(), "second".into()],
    };
    assert_eq!(next(Stage::Plan, &state), Some(Enter(Stage::ExecuteStep)));

    state.step_summaries.push("first".into());
    assert_eq!(
        next(Stage::ExecuteStep, &state),
        Some(Enter(Stage::ExecuteStep))
    );

    state.step_summaries.push("second".into());
    assert_eq!(
        next(Stage::ExecuteStep, &state),
        Some(Enter(Stage::Reflect))
    );
}

#[test]
fn a_dry_run_ends_with_its_plan_and_declining_ends_any_run() {
    let dry_run = State {
        plan_only: true,
        ..run_at(Stage::Plan)
    };
    assert_eq!(next(Stage::Plan, &dry_run), None);

    for stage in [
        Stage::Plan,
        Stage::ExecuteStep,
        Stage::Reflect,
        Stage::Attempts,
    ] {
        let mut declined = reviewed(fixes_a_test(), ReviewVerdict::Approved);
        declined.decline_reason = Some(String::new());
        assert_eq!(next(stage, &declined), None, "{stage:?}");
    }
}

#[test]
fn only_a_patch_that_changes_something_is_reviewed() {
    let mut state = run_at(Stage::Test);
    state.evidence = Some(breaks_a_test(false));
    assert_eq!(next(Stage::Test, &state), Some(Enter(Stage::Review)));

    state.evidence = Some(Evidence::default());
    assert_eq!(next(Stage::Test, &state), Some(Enter(Stage::Plan)));
}

#[test]
fn the_evidence_and_the_review_decide_how_a_cycle_ends() {
    use ReviewVerdict::{Approved, NeedsWork};
    use Stage::{DropTests, Plan, Publish};
    let loses_a_test = Evidence {
        lost: one_test(false),
        ..has_no_tests()
    };

    // The last two columns are the next stage with cycles left, and after the last cycle.
    let cases = [
        (fixes_a_test(), Approved, Publish, Some(Publish)),
        (fixes_a_test(), NeedsWork, Plan, Some(Publish)),
        (proves_nothing(), Approved, Plan, Some(Publish)),
        (has_no_tests(), Approved, Publish, Some(Publish)),
        (has_no_tests(), NeedsWork, Plan, Some(Publish)),
        (loses_a_test, Approved, Plan, Some(Publish)),
        (breaks_a_test(false), Approved, Plan, None),
        (breaks_a_test(true), NeedsWork, Plan, None),
        (breaks_a_test(true), Approved, DropTests, Some(DropTests)),
    ];
    for (row, (evidence, review, with_cycles_left, at_the_end)) in cases.into_iter().enumerate() {
        let mut state = reviewed(evidence, review);
        assert_eq!(
            next(Stage::Review, &state),
            Some(Enter(with_cycles_left)),
            "row {row}"
        );

        state.cycle = state.max_cycles;
        assert_eq!(
            next(Stage::Review, &state),
            at_the_end.map(Enter),
            "row {row}"
        );
    }
}

#[test]
fn a_patch_whose_tests_were_dropped_is_published_without_another_review() {
    let evidence = Evidence {
        dropped: one_test(true),
        ..proves_nothing()
    };
    let state = reviewed(evidence, ReviewVerdict::Approved);

    assert_eq!(next(Stage::DropTests, &state), Some(Enter(Stage::Publish)));
}

#[test]
fn the_best_attempt_is_published_unless_it_failed() {
    let mut state = reviewed(fixes_a_test(), ReviewVerdict::Approved);
    state.has_several_attempts = true;
    assert_eq!(
        next(Stage::LoadContext, &state),
        Some(Enter(Stage::Attempts))
    );
    assert_eq!(next(Stage::Attempts, &state), Some(Enter(Stage::Publish)));

    state.evidence = Some(breaks_a_test(false));
    assert_eq!(next(Stage::Attempts, &state), None);
}

#[test]
fn only_a_finished_run_with_a_sound_patch_is_reopened_for_publishing() {
    let mut state = reviewed(fixes_a_test(), ReviewVerdict::Approved);
    assert_eq!(reopen(&state), Err(NotPublishable::Unfinished));

    state.phase = Phase::Ended;
    assert_eq!(reopen(&state), Ok(Some(Stage::Publish)));

    state.is_published = true;
    assert_eq!(reopen(&state), Ok(None));

    state.evidence = Some(breaks_a_test(false));
    assert_eq!(reopen(&state), Err(NotPublishable::Failed));

    state.plan_only = true;
    assert_eq!(reopen(&state), Err(NotPublishable::NoPatch));
}

#[test]
fn without_a_review_sound_evidence_gives_a_draft_and_other_evidence_a_new_cycle() {
    for (evidence, expected) in [
        (fixes_a_test(), Stage::Publish),
        (breaks_a_test(true), Stage::Plan),
    ] {
        let state = State {
            evidence: Some(evidence),
            ..run_at(Stage::Review)
        };

        assert_ne!(state.verdict(), Verdict::Verified);
        assert_eq!(next(Stage::Review, &state), Some(Enter(expected)));
    }
}

#[test]
fn the_challenge_is_written_once_before_the_plan_or_the_attempts() {
    for (has_several_attempts, following) in [(false, Stage::Plan), (true, Stage::Attempts)] {
        let mut state = State {
            has_several_attempts,
            challenge: Some(Challenge::default()),
            ..run_at(Stage::LoadContext)
        };
        let after_context = |state: &State| next(Stage::LoadContext, state);
        assert_eq!(after_context(&state), Some(Enter(Stage::Challenge)));

        state.stage = Stage::Challenge;
        assert_eq!(after_context(&state), Some(Revisit(Stage::Challenge)));

        state.challenge.as_mut().unwrap().usage = Some(Default::default());
        assert_eq!(after_context(&state), Some(Enter(following)));
        assert_eq!(next(Stage::Challenge, &state), Some(Enter(following)));
    }
}
