//! Shortens the wait for a test that hangs without the fix.
//!
//! The rules allow a run several times as long as the whole suite, because they cannot know what a
//! few of its tests need. A shorter limit is tried first. If that runs out, the same tests are timed
//! on after, which shows whether it was long enough to call them hung.

use std::time::Duration;

use crate::evidence::{Observations, RunRequest, Suite};

/// A part of the suite gets this many times as long as the whole took, plus the margin.
const SUITE_FACTOR: f64 = 2.0;
const MARGIN_SECONDS: f64 = 10.0;
const MIN_SECONDS: f64 = 20.0;
/// Tests have hung if they were given this many times as long as they take on after.
const HANG_FACTOR: f64 = 5.0;

/// Returns `request` with the short limit, if that is the shorter one.
pub(super) fn with_short_limit(request: &RunRequest, observations: &Observations) -> RunRequest {
    let full_runs = [observations.full_base_run(), observations.full_after_run()];
    let times = full_runs.into_iter().flatten().map(|run| run.suite.seconds);
    let seconds = MARGIN_SECONDS + SUITE_FACTOR * times.fold(0.0, f64::max);
    let limit = Duration::from_secs_f64(seconds.max(MIN_SECONDS));
    RunRequest {
        timeout: limit.min(request.timeout),
        ..request.clone()
    }
}

/// Returns whether tests that met `limit` on before have hung, given how they do on after.
pub(super) fn proves_hang(limit: Duration, on_after: &Suite) -> bool {
    on_after.unfinished.is_none()
        && !on_after.has_met_deadline()
        && HANG_FACTOR * on_after.seconds <= limit.as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Purpose, TestRun, TestSelection, TreeKind};

    fn suite_of(seconds: f64) -> Suite {
        let mut suite = Suite::default();
        suite.seconds = seconds;
        suite
    }

    #[test]
    fn the_short_limit_follows_the_suite_and_never_exceeds_the_usual_one() {
        for (suite_seconds, usual_seconds, expected) in [(1.0, 25, 20), (11.0, 75, 32), (1.0, 3, 3)]
        {
            let request = RunRequest {
                tree: TreeKind::Base,
                selection: TestSelection::All,
                purpose: Purpose::Full,
                timeout: Duration::from_secs(usual_seconds),
            };
            let observations = Observations {
                runs: vec![TestRun::new(request.clone(), suite_of(suite_seconds))],
                ..Observations::default()
            };

            let limit = with_short_limit(&request, &observations).timeout;

            assert_eq!(limit.as_secs(), expected);
        }
    }

    #[test]
    fn tests_that_are_slow_with_the_fix_too_have_not_been_shown_to_hang() {
        let limit = Duration::from_secs(30);

        assert!(proves_hang(limit, &suite_of(6.0)));
        assert!(!proves_hang(limit, &suite_of(6.1)));
        assert!(!proves_hang(limit, &Suite::unfinished("it crashed")));
    }
}
