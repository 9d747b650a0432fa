//! Decides whether the tests work well enough on the base commit to measure a patch against.

use super::suite::{BuildFailure, Suite};

/// A base with fewer failures than this is healthy, however small its suite is.
const MIN_UNHEALTHY_FAILURES: usize = 5;
/// A large suite is unhealthy once one test in this many fails.
const TESTS_PER_TOLERATED_FAILURE: usize = 20;

/// Returns whether the base's results suggest that the installed dependencies suit the project:
/// everything builds, few tests fail, and the run either finished or was merely slow.
pub fn is_base_healthy(base: &Suite) -> bool {
    let counts = base.counts();
    let failure_limit =
        MIN_UNHEALTHY_FAILURES.max(base.cases().len() / TESTS_PER_TOLERATED_FAILURE);
    let has_died = base.unfinished.is_some() && !base.too_slow;

    counts.unbuilt == 0 && counts.failed < failure_limit && !has_died
}

/// Returns the build failure that makes the base useless for comparison, if there is one. That is
/// so when no test ran on the base and none passes with the patch either.
pub(super) fn fatal_build_failure<'a>(base: &'a Suite, after: &Suite) -> Option<&'a BuildFailure> {
    if base.cases().is_empty() && after.counts().passed == 0 {
        base.build_failures.first()
    } else {
        None
    }
}
