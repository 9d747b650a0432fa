//! Decides what is to blame for a failure on after: the patch, the base or chance.
//!
//! However the repeats turn out, a test that passes in every full run on base and fails in every
//! full run on after is the patch's fault. So no steady break is ever excused.

use super::load::{FAILED_UNDER_LOAD, fails_without_load};
use super::moved::moved_failures;
use super::step::Step;
use crate::evidence::comparison::Comparison;
use crate::evidence::findings::{Finding, Findings};
use crate::evidence::request::Purpose::{PassingOnly, RepeatAll};
use crate::evidence::request::TreeKind::{After, Base};
use crate::evidence::suite::{Case, Suite};

/// A test that starts failing is run alone on after this many times.
const AFTER_REPEATS: usize = 4;
/// If it fails in all of those, it gets this many runs to pass on base.
const TRIES_TO_PASS_ON_BASE: usize = 3;
/// If it fails only in some, it gets this many runs to fail on base.
const TRIES_TO_FAIL_ON_BASE: usize = 20;
/// If it does fail on base, it gets this many full runs to pass on after.
const TRIES_TO_PASS_IN_SUITE: usize = 3;
/// A test that seems to hang may only have lacked time, if the base's suite takes more than this
/// share of the time limit.
const NOTABLE_SHARE_OF_LIMIT: f64 = 0.1;

const FAILED_ONCE: &str = "failed once with the patch, and passed every time that it ran again";

/// Why a case fails on after.
pub enum Blame {
    /// The case is broken.
    Patch,
    /// The case is already failing.
    Base,
    /// The case is flaky, and the text says what was seen.
    Chance(&'static str),
    /// The case passes when it has the whole time limit to itself.
    LackOfTime,
    /// The case has failed only while another run went on.
    Load,
    /// The base's run stopped at a failure before it reached the case.
    Unknown,
}

/// Returns each case that fails on after, with its blame or the runs that it still needs.
pub fn blame_failures<'a>(comparison: &Comparison<'a>) -> Vec<(&'a Case, Step<'a, Blame>)> {
    let may_be_hidden = may_base_hide_failure(comparison);
    let may_have_stopped = may_base_have_stopped(comparison);
    let mut steps = Vec::new();
    for case in comparison.after.suite.cases() {
        // The exit status cannot speak for a test that passed on base and is reported as failed.
        let is_disputed_break =
            case.is_disputed && comparison.on_base(case).is_some_and(Case::passed);
        if is_disputed_break {
            steps.push((case, Step::Done(Blame::Patch)));
        } else if case.failed() && case.is_outside_the_tests() {
            steps.push((
                case,
                blame_outside_the_tests(comparison, case, may_be_hidden),
            ));
        } else if case.failed() && may_have_stopped && comparison.base.rows(case.test()).is_empty()
        {
            steps.push((case, Step::Done(Blame::Unknown)));
        } else if case.failed() {
            steps.push((case, blame_test(comparison, case)));
        }
    }
    steps
}

/// Returns whether the base's run may have stopped at a failure that the patch mends, as `make`
/// does. The patch must add and rename no test, since that would explain further cases on after.
fn may_base_have_stopped(comparison: &Comparison) -> bool {
    let Comparison { patch, base, .. } = comparison;
    let is_mended = |case: &Case| comparison.on_after(case).is_some_and(Case::passed);
    let is_kept = |case: &Case| comparison.on_after(case).is_some();
    patch.test_files.is_empty()
        && patch.support_files.is_empty()
        && base.suite.build_failures.is_empty()
        && base.suite.failed_cases().any(is_mended)
        && base.suite.passed_cases().all(is_kept)
}

fn blame_test<'a>(comparison: &Comparison<'a>, case: &'a Case) -> Step<'a, Blame> {
    let base_case = comparison.same_case_on_base(case);

    let time_limit = comparison.observations.time_limit.as_secs_f64();
    let is_time_short = comparison.base.suite.seconds > NOTABLE_SHARE_OF_LIMIT * time_limit;
    if case.hung() && is_time_short && !base_case.is_some_and(Case::failed) {
        let on_after = comparison.alone(After, case);
        if on_after.tries == 0 {
            return Step::repeat_alone(After, case, 1);
        }
        if on_after.passes > 0 && on_after.failures == 0 {
            return Step::Done(Blame::LackOfTime);
        }
    }

    match base_case {
        Some(base_case) if base_case.passed() => blame_new_failure(comparison, case, base_case),
        Some(base_case) if base_case.failed() => blame_old_failure(comparison, case, base_case),
        // An old test has no result on the base only if its file did not build there.
        None if comparison.on_base(case).is_none() && !comparison.is_new(case) => {
            Step::Done(Blame::Base)
        }
        _ => blame_first_result(comparison, case),
    }
}

/// Decides about a test that neither passed nor failed on base, such as a new one.
fn blame_first_result<'a>(comparison: &Comparison<'a>, case: &'a Case) -> Step<'a, Blame> {
    let full_run = comparison.observations.full_after_run();
    if case.hung() || full_run.is_none_or(|run| !run.is_parallel) {
        return Step::Done(Blame::Patch);
    }
    fails_without_load(comparison, case).map(|fails| if fails { Blame::Patch } else { Blame::Load })
}

/// Decides about a test that failed on base too. That may have been chance, so it is checked once,
/// or more often if it now fails in another way.
fn blame_old_failure<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
    base_case: &'a Case,
) -> Step<'a, Blame> {
    let on_base = comparison.alone(Base, base_case);
    let wanted_tries = if case.has_cause_of(base_case) {
        1
    } else {
        TRIES_TO_PASS_ON_BASE
    };
    if !base_case.hung() && !on_base.has_hung && on_base.passes == 0 && on_base.tries < wanted_tries
    {
        return Step::repeat_alone(Base, base_case, 1);
    }
    if on_base.passes == 0 {
        return Step::Done(Blame::Base);
    }

    let on_after = comparison.alone(After, case);
    if !case.hung() && on_after.passes == 0 && on_after.missing(AFTER_REPEATS) > 0 {
        return Step::repeat_alone(After, case, 1);
    }
    let never_passes = on_after.passes == 0 && (case.hung() || on_after.failures > 0);
    Step::Done(if never_passes {
        Blame::Patch
    } else {
        Blame::Base
    })
}

/// Decides about a test that passed on base.
fn blame_new_failure<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
    base_case: &'a Case,
) -> Step<'a, Blame> {
    let on_base = comparison.alone(Base, base_case);
    let on_after = comparison.alone(After, case);
    let in_base_suite = comparison.in_suite(Base, base_case);
    let in_after_suite = comparison.in_suite(After, case);

    let missing_repeats = on_after.missing(AFTER_REPEATS);
    if !case.hung() && missing_repeats > 0 {
        return Step::repeat_alone(After, case, missing_repeats);
    }

    // The usual break ends here: the test keeps failing on after, and still passes on base.
    let fails_alone = case.hung() || on_after.failures > 0;
    if fails_alone && on_after.passes == 0 {
        if on_base.passes > 0 {
            return Step::Done(Blame::Patch);
        }
        if on_base.missing(TRIES_TO_PASS_ON_BASE) > 0 {
            return Step::repeat_alone(Base, base_case, 1);
        }
    }

    // Passing alone proves little, since the patch may harm the test through its neighbours.
    if !fails_alone && in_after_suite.failures == 0 {
        if in_after_suite.passes > 0 {
            return Step::Done(Blame::Chance(FAILED_ONCE));
        }
        if in_after_suite.missing(1) > 0 {
            return Step::run_once(After, RepeatAll, case);
        }
    }

    // It has failed more than once with the patch. Only a failure on base can excuse that.
    if on_base.failures + in_base_suite.failures == 0 {
        let has_time = on_base.seconds < comparison.observations.time_limit.as_secs_f64();
        if has_time && on_base.missing(TRIES_TO_FAIL_ON_BASE) > 0 {
            return Step::repeat_alone(Base, base_case, 1);
        }
        if in_base_suite.missing(1) > 0 {
            return Step::run_once(Base, RepeatAll, base_case);
        }
        return Step::Done(Blame::Patch);
    }

    // It fails on base too, but perhaps only when it runs alone. The full runs decide.
    if in_after_suite.passes > 0 {
        return Step::Done(Blame::Chance("gives both results on the base"));
    }
    if in_base_suite.failures > 0 {
        return Step::Done(Blame::Base);
    }
    if on_base.passes == 0 && in_base_suite.missing(1) > 0 {
        return Step::run_once(Base, RepeatAll, base_case);
    }
    if !case.hung() && in_after_suite.missing(TRIES_TO_PASS_IN_SUITE) > 0 {
        return Step::run_once(After, RepeatAll, case);
    }
    Step::Done(Blame::Patch)
}

/// Returns whether the base's failing tests could hide an outside failure that after shows.
///
/// A runner has one exit status, and a failing test explains it. So a fix that mends the last such
/// test can bring a failure to light that was always there.
fn may_base_hide_failure(comparison: &Comparison) -> bool {
    let has_failing_test = |suite: &Suite| {
        let mut failures = suite.failed_cases();
        !suite.build_failures.is_empty() || failures.any(|case| !case.is_outside_the_tests())
    };
    has_failing_test(comparison.base.suite)
        && !has_failing_test(comparison.after.suite)
        && comparison.base.wholly_passing_tests().next().is_some()
}

/// Decides about a failure that belongs to no test, which only full runs can repeat.
fn blame_outside_the_tests<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
    may_be_hidden_on_base: bool,
) -> Step<'a, Blame> {
    if comparison.on_base(case).is_some_and(Case::failed) {
        return Step::Done(Blame::Base);
    }

    if may_be_hidden_on_base {
        let unmasked = comparison.tally(Base, &[PassingOnly], case);
        if unmasked.failures > 0 {
            return Step::Done(Blame::Base);
        }
        if unmasked.missing(1) > 0 {
            return Step::run_once(Base, PassingOnly, case);
        }
    }

    let on_after = comparison.in_suite(After, case);
    if on_after.passes > 0 && on_after.failures == 0 {
        return Step::Done(Blame::Chance(FAILED_ONCE));
    }
    if on_after.missing(1) > 0 {
        return Step::run_once(After, RepeatAll, case);
    }

    let on_base = comparison.in_suite(Base, case);
    if on_base.failures > 0 {
        return Step::Done(Blame::Base);
    }
    if on_base.missing(1) > 0 {
        return Step::run_once(Base, RepeatAll, case);
    }
    Step::Done(Blame::Patch)
}

/// Adds each case that fails on after to the class that its blame calls for.
pub(super) fn add_failures(comparison: &Comparison, findings: &mut Findings) {
    let moved_ids = moved_failures(comparison);

    for (case, step) in blame_failures(comparison) {
        let finding = |message: &str| comparison.finding(case, message);
        match step {
            Step::Done(Blame::Base) => findings.already_failing.push(finding(&case.message)),
            Step::Done(Blame::Chance(cause)) => findings.flaky.push(finding(cause)),
            Step::Done(Blame::Load) => {
                findings.failed_under_load.push(case.id.clone());
                findings.flaky.push(finding(FAILED_UNDER_LOAD));
            }
            Step::Done(Blame::LackOfTime) => {
                let problem = format!(
                    "{} passes alone, but has no time left in the suite",
                    case.id
                );
                findings.lack_of_time = Some(problem);
            }
            Step::Done(Blame::Unknown) => findings.unreached.push(Finding {
                new: false,
                ..finding(&case.message)
            }),
            _ if moved_ids.contains(case.id.as_str()) => findings.already_failing.push(Finding {
                new: false,
                ..finding(&case.message)
            }),
            Step::Done(Blame::Patch) | Step::Need(_) => {
                let mut finding = finding(&case.message);
                // Whoever has to repair the test should know that it does not always fail.
                if !case.is_outside_the_tests() && comparison.alone(After, case).passes > 0 {
                    const REMARK: &str = "(passed when run again) ";
                    finding.cause.insert_str(0, REMARK);
                    finding.details.insert_str(0, REMARK);
                }
                findings.broken.push(finding);
            }
        }
    }
}
