//! Runs one project's tests on a mutant, and reads the result.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::evidence::{Case, Suite, TestSelection};
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::testbed::tree_run::{TreeRun, run_on_tree};
use crate::workspace::Tree;

/// A mutant has hung if it takes this many times as long as the control run, plus the margin.
const HANG_FACTOR: f64 = 3.0;
const HANG_MARGIN_SECONDS: f64 = 3.0;

/// What the tests made of a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Killed,
    Survived,
    /// It did not build, or the run shows nothing about it.
    Void,
}

/// Some of a project's tests, with their results on code that has no mutant.
pub(super) struct Trial {
    project_index: usize,
    selection: TestSelection,
    control: Suite,
    /// This is how long the control run took, with its build.
    pub duration: Duration,
}

impl Trial {
    /// Makes the control run. Returns `None` if that does not finish with a passing test.
    pub fn start(
        testbed: &mut Testbed,
        run: TreeRun,
        selection: TestSelection,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Option<Self>> {
        let project_index = run.project_index;
        let start_time = Instant::now();
        let control = run_on_tree(testbed, run, progress)?;
        let label = testbed.projects[project_index].label();
        progress(TestbedProgress::tested(
            label,
            "after",
            "the tests for mutants".into(),
            &control,
        ));

        let is_usable = control.unfinished.is_none()
            && !control.cases().iter().any(Case::hung)
            && control.counts().passed > 0;
        Ok(is_usable.then(|| Self {
            project_index,
            selection,
            control,
            duration: start_time.elapsed(),
        }))
    }

    /// Runs the tests on `tree`. The failure of a test in `flaky_ids` kills nothing.
    pub fn run(
        &self,
        testbed: &mut Testbed,
        tree: &Tree,
        location: &str,
        flaky_ids: &[String],
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Outcome> {
        let seconds = HANG_MARGIN_SECONDS + HANG_FACTOR * self.control.seconds;
        let run = TreeRun {
            project_index: self.project_index,
            tree,
            selection: self.selection.for_runner(),
            timeout: Duration::from_secs_f64(seconds).min(testbed.command_timeout()),
        };
        testbed.stops_at_first_hang = true;
        let result = run_on_tree(testbed, run, progress);
        testbed.stops_at_first_hang = false;
        let suite = result?;

        let label = testbed.projects[self.project_index].label();
        progress(TestbedProgress::tested(
            label,
            "mutant",
            location.into(),
            &suite,
        ));
        Ok(outcome_of(&suite, &self.control, flaky_ids))
    }
}

fn outcome_of(suite: &Suite, control: &Suite, flaky_ids: &[String]) -> Outcome {
    let mut build_failures = suite.build_failures.iter();
    if suite.is_build_too_slow
        || build_failures.any(|failure| control.build_failure(&failure.path).is_none())
    {
        return Outcome::Void;
    }

    let is_kill = |case: &Case| {
        if case.is_outside_the_tests() {
            control.counts().failed == 0
        } else {
            control.has_passed(&case.id) && !flaky_ids.contains(&case.id)
        }
    };
    if suite.too_slow || suite.aligned_with(control).failed_cases().any(is_kill) {
        Outcome::Killed
    } else if suite.unfinished.is_some() || suite.counts().passed == 0 {
        Outcome::Void
    } else {
        Outcome::Survived
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::BuildFailure;
    use crate::evidence::CaseStatus::{self, Failed, Hung, Passed};

    fn suite(statuses: [CaseStatus; 3]) -> Suite {
        let mut suite = Suite::default();
        for (id, status) in ["good", "red", "flaky"].into_iter().zip(statuses) {
            suite.add(Case::new(id.into(), ("file", id), status, String::new()));
        }
        suite
    }

    #[test]
    fn only_a_test_that_passes_without_the_mutant_kills_it() {
        let control = suite([Passed, Failed, Passed]);
        let outcome = |suite: &Suite| outcome_of(suite, &control, &["flaky".into()]);

        assert_eq!(outcome(&suite([Passed, Failed, Failed])), Outcome::Survived);
        assert_eq!(outcome(&suite([Hung, Failed, Passed])), Outcome::Killed);
        assert_eq!(outcome(&Suite::unfinished("no report")), Outcome::Void);

        let mut silent = Suite::unfinished("no result within 4 s");
        silent.too_slow = true;
        assert_eq!(outcome(&silent), Outcome::Killed);

        let mut unbuilt = suite([Failed, Failed, Passed]);
        assert_eq!(outcome(&unbuilt), Outcome::Killed);
        unbuilt.build_failures.push(BuildFailure {
            path: "other".into(),
            message: String::new(),
        });
        assert_eq!(outcome(&unbuilt), Outcome::Void);
    }
}
