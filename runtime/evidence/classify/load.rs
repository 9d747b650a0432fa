//! Tells a test that fails by itself from one that may have failed because the machine was busy.

use super::step::Step;
use crate::evidence::comparison::Comparison;
use crate::evidence::later_run::Tally;
use crate::evidence::request::Purpose::{self, RepeatAll, RepeatAlone};
use crate::evidence::request::TreeKind::After;
use crate::evidence::suite::Case;

pub const FAILED_UNDER_LOAD: &str = "failed beside another run, and passed every time without one";
/// The test is run alone this many times, unless it fails sooner.
const QUIET_REPEATS: usize = 4;

/// Decides whether `case` also fails on after with nothing beside it. It has failed there before.
pub(super) fn fails_without_load<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
) -> Step<'a, bool> {
    let quiet_tally = |purpose: Purpose| {
        let mut tally = Tally::default();
        for run in comparison.runs_on(After) {
            if run.request.purpose == purpose && !run.is_parallel {
                tally.count(run, case);
            }
        }
        tally
    };
    let alone = quiet_tally(RepeatAlone);
    let in_suite = quiet_tally(RepeatAll);

    if alone.failures + in_suite.failures > 0 {
        return Step::Done(true);
    }
    if alone.missing(QUIET_REPEATS) > 0 {
        return Step::repeat_alone(After, case, 1);
    }
    // Passing alone proves little, since the test may fail through its neighbours in the suite.
    if in_suite.missing(1) > 0 {
        return Step::run_once(After, RepeatAll, case);
    }
    Step::Done(in_suite.passes == 0)
}
