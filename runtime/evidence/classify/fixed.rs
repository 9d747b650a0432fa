//! Decides which tests are `fixed`: they fail on before and pass on after, every time.

use super::load::{FAILED_UNDER_LOAD, fails_without_load};
use super::step::Step;
use crate::evidence::comparison::Comparison;
use crate::evidence::findings::{Basis, Finding, Findings};
use crate::evidence::later_run::{LaterRun, Tally};
use crate::evidence::request::Purpose::{FindFix, RepeatAll};
use crate::evidence::request::TreeKind::{After, Before};
use crate::evidence::suite::Case;

/// A result counts as steady once this many runs agree on it.
pub const STEADY_RUN_COUNT: usize = 3;

/// What a test turns out to be that passed in the full run on after and failed once on before.
pub enum FixOutcome<'a> {
    Fixed(FailureOnBefore<'a>),
    /// It counts for nothing, and the text says why.
    Flaky(&'static str),
    /// It passes only some of the time with the patch.
    Broken,
    /// With the patch, it has failed only while another run went on.
    FailedUnderLoad,
}

/// How a test failed without the fix.
pub struct FailureOnBefore<'a> {
    basis: Basis,
    message: &'a str,
}

/// Returns each candidate for a fix, with its outcome or the runs that it still needs.
pub fn fix_outcomes<'a>(comparison: &Comparison<'a>) -> Vec<(&'a Case, Step<'a, FixOutcome<'a>>)> {
    let mut steps = Vec::new();
    for case in comparison.after.suite.passed_cases() {
        let mut searches = comparison.runs_for(FindFix);
        if let Some(failure) = searches.find_map(|run| failure_on_before(comparison, run, case)) {
            steps.push((case, fix_outcome(comparison, case, failure)));
        }
    }
    steps
}

fn fix_outcome<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
    failure: FailureOnBefore<'a>,
) -> Step<'a, FixOutcome<'a>> {
    // A candidate is repeated alone on both trees, so that a test which fails only because it runs
    // without its neighbours is not mistaken for a fix.
    let on_before = tally_on_before(comparison, case);
    let missing_repeats = on_before.missing(STEADY_RUN_COUNT);
    if on_before.passes == 0 && missing_repeats > 0 {
        return Step::repeat_alone(Before, case, missing_repeats);
    }

    // It has already passed once on after.
    let wanted_passes = STEADY_RUN_COUNT - 1;
    let on_after = comparison.alone(After, case);
    let missing_repeats = on_after.missing(wanted_passes);
    if missing_repeats > 0 {
        return Step::repeat_alone(After, case, missing_repeats);
    }

    let in_suite = comparison.in_suite(After, case);
    if on_after.failures + in_suite.failures == 0 {
        let always_fails = on_before.has_hung || on_before.failures >= STEADY_RUN_COUNT;
        return Step::Done(if on_before.passes > 0 {
            FixOutcome::Flaky("fails only some of the time without the fix")
        } else if always_fails && on_after.passes >= wanted_passes {
            FixOutcome::Fixed(failure)
        } else {
            FixOutcome::Flaky("gave no result when it ran again")
        });
    }

    if is_old_and_flaky(comparison, case, &on_before) {
        return Step::Done(FixOutcome::Flaky(
            "gives both results with and without the fix",
        ));
    }
    if on_after.passes > 0 || in_suite.failures > 0 {
        return fails_without_load(comparison, case).map(|fails| {
            if fails {
                FixOutcome::Broken
            } else {
                FixOutcome::FailedUnderLoad
            }
        });
    }
    // It never passes alone. Either it needs its neighbours, or its one pass was luck.
    if in_suite.missing(1) > 0 {
        return Step::run_once(After, RepeatAll, case);
    }
    Step::Done(FixOutcome::Flaky(
        "passes with the whole suite, but fails when it runs alone",
    ))
}

/// Returns whether the patch leaves `case` as it was, and it has also passed without the fix.
fn is_old_and_flaky<'a>(comparison: &Comparison<'a>, case: &'a Case, on_before: &Tally) -> bool {
    let patch = comparison.patch;
    let Some(base_case) = comparison.on_base(case) else {
        return false;
    };
    // A changed support file may be why a test passes on base and fails on before.
    let passed_on_base = base_case.passed() && patch.support_files.is_empty();
    !patch.adds_or_edits(case.test()) && (passed_on_base || on_before.passes > 0)
}

/// Counts the results of `case` in every run on before, whatever that run was made for.
fn tally_on_before<'a>(comparison: &Comparison<'a>, case: &'a Case) -> Tally {
    let mut tally = Tally::default();
    for run in comparison.runs_on(Before).filter(|run| run.has_tried(case)) {
        let result = run.result(case);
        tally.tries += 1;
        tally.passes += usize::from(result.is_some_and(Case::passed));
        tally.failures += usize::from(failure_on_before(comparison, run, case).is_some());
        tally.has_hung |= result.is_some_and(Case::hung);
    }
    tally
}

/// Returns how `case` failed in one run on before, if it failed in a way that counts.
fn failure_on_before<'a>(
    comparison: &Comparison<'a>,
    run: &LaterRun<'a>,
    case: &'a Case,
) -> Option<FailureOnBefore<'a>> {
    // If the fix takes a numbered row away, the failing row may be the one that is gone.
    if comparison.may_be_renumbered(case) && run.has_extra_rows(case.test()) {
        return None;
    }

    if let Some(result) = run.result(case) {
        let counts = result.hung() || (result.failed() && run.is_finished());
        return counts.then_some(FailureOnBefore {
            basis: Basis::Test,
            message: &result.message,
        });
    }

    // The test has no result. Whatever stopped it also stopped its neighbours, which may have
    // nothing to do with the fix, so this counts only for a test that the patch added or edited,
    // or whose file did not build on the base either.
    let message = reason_for_missing_result(run, case)?;
    let patch = comparison.patch;
    let is_added = comparison.is_new(case) && patch.test_files.contains_key(&case.file);
    let is_from_patch = is_added || patch.adds_or_edits(case.test());
    let was_unbuilt = comparison.base.unbuilt.covering(&case.file).is_some()
        && run.unbuilt.covering(&case.file).is_some()
        && !patch.test_files.contains_key(&case.file);
    ((is_from_patch || was_unbuilt) && run.has_tried(case)).then_some(FailureOnBefore {
        basis: Basis::Build,
        message,
    })
}

/// Returns the failure that explains why `run` has no result for `case`, if there is one.
fn reason_for_missing_result<'a>(run: &LaterRun<'a>, case: &Case) -> Option<&'a str> {
    if let Some(failure) = run.unbuilt.covering(&case.file) {
        return Some(&failure.message);
    }

    // A runner that reports only at its end cannot say which test killed the process, so it may
    // have been this one. That is not so if another test hung, or if the run was merely slow.
    let problem = run.suite.unfinished.as_deref()?;
    (!run.has_hang && !run.ran_out_of_time).then_some(problem)
}

/// Returns the cases that fail on base and pass on before, although the patch leaves them alone.
fn cases_that_failed_by_chance<'a>(comparison: &Comparison<'a>) -> Vec<&'a Case> {
    let passed_cases = comparison.after.suite.passed_cases();
    passed_cases
        .filter(|case| comparison.same_case_on_base(case).is_some_and(Case::failed))
        .filter(|case| !comparison.patch.may_change_tests_in(&case.file))
        .filter(|case| {
            let on_before = tally_on_before(comparison, case);
            on_before.passes > 0 && on_before.failures == 0
        })
        .collect()
}

/// Adds each candidate for a fix to the class that it turned out to be in.
pub(super) fn add_fixes(comparison: &Comparison, findings: &mut Findings) {
    for case in cases_that_failed_by_chance(comparison) {
        let cause = "failed once on the base, and then passed without the fix";
        findings.flaky.push(comparison.finding(case, cause));
    }

    for (case, step) in fix_outcomes(comparison) {
        let finding = |message: &str| comparison.finding(case, message);
        match step {
            Step::Done(FixOutcome::Fixed(failure)) => findings.fixed.push(Finding {
                basis: Some(failure.basis),
                ..finding(failure.message)
            }),
            Step::Done(FixOutcome::Flaky(cause)) => findings.flaky.push(finding(cause)),
            Step::Done(FixOutcome::Broken) => {
                let cause = "passes only some of the time with the patch";
                findings.broken.push(finding(cause));
            }
            Step::Done(FixOutcome::FailedUnderLoad) => {
                findings.failed_under_load.push(case.id.clone());
                findings.flaky.push(finding(FAILED_UNDER_LOAD));
            }
            Step::Need(_) => findings.flaky.push(finding("was not run again")),
        }
    }
}
