//! Runs one project's tests on a mutant, and reads the result.

use std::time::Duration;

use anyhow::Result;

use crate::evidence::{Case, Finding, Observations, Purpose, Suite, TestSelection, TreeKind};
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
    /// The tests did not end in time.
    Hung,
    /// It did not build, or the run shows nothing about it.
    Void,
}

/// Some of a project's tests, with their results on code that has no mutant.
pub(super) struct Trial {
    project_index: usize,
    selection: TestSelection,
    control: Suite,
    /// A mutant's run should take at most this long, with its build.
    seconds: f64,
}

impl Trial {
    /// Takes a repeat of the fixed tests on after as the control run, so that none has to be made.
    ///
    /// Returns `None` if the runner cannot run them alone. The other tests may check the files'
    /// format, which only a control run on altered files shows.
    pub fn of_fixed_tests(
        project_index: usize,
        observations: &Observations,
        fixed: &[&Finding],
    ) -> Option<Self> {
        let case_count = observations.full_after_run()?.suite.cases().len();
        let mut repeats = observations.runs.iter().filter(|run| {
            run.request.tree == TreeKind::After
                && run.request.purpose == Purpose::RepeatAlone
                && run.suite.cases().len() < case_count
        });
        let repeat = repeats.find(|run| {
            is_usable(&run.suite) && fixed.iter().any(|test| run.suite.has_passed(&test.id))
        })?;

        // The repeat had nothing to compile. The runs on before had, as a mutant has.
        let runs = observations.runs.iter();
        let seconds = runs
            .filter(|run| run.request.tree == TreeKind::Before && is_finished(&run.suite))
            .map(|run| run.suite.seconds)
            .fold(repeat.suite.seconds, f64::max);
        Some(Self {
            project_index,
            selection: repeat.request.selection.clone(),
            control: repeat.suite.clone(),
            seconds,
        })
    }

    /// Makes the control run. Returns `None` if that does not finish with a passing test.
    pub fn start(
        testbed: &mut Testbed,
        run: TreeRun,
        selection: TestSelection,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Option<Self>> {
        let project_index = run.project_index;
        let control = run_on_tree(testbed, run, progress)?;
        let label = testbed.projects[project_index].label();
        progress(TestbedProgress::tested(
            label,
            "after",
            "the tests for mutants".into(),
            &control,
        ));

        Ok(is_usable(&control).then(|| Self {
            project_index,
            selection,
            seconds: control.seconds,
            control,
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
        let seconds = HANG_MARGIN_SECONDS + HANG_FACTOR * self.seconds;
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

fn is_finished(suite: &Suite) -> bool {
    suite.unfinished.is_none() && !suite.cases().iter().any(Case::hung)
}

fn is_usable(control: &Suite) -> bool {
    is_finished(control) && control.counts().passed > 0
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
    let aligned = suite.aligned_with(control);
    let kills: Vec<&Case> = aligned
        .failed_cases()
        .filter(|case| is_kill(case))
        .collect();
    if kills.iter().any(|case| !case.hung()) {
        Outcome::Killed
    } else if suite.too_slow || !kills.is_empty() {
        Outcome::Hung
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
        assert_eq!(outcome(&suite([Hung, Failed, Passed])), Outcome::Hung);
        assert_eq!(outcome(&Suite::unfinished("no report")), Outcome::Void);

        let mut silent = Suite::unfinished("no result within 4 s");
        silent.too_slow = true;
        assert_eq!(outcome(&silent), Outcome::Hung);

        let mut unbuilt = suite([Failed, Failed, Passed]);
        assert_eq!(outcome(&unbuilt), Outcome::Killed);
        unbuilt.build_failures.push(BuildFailure {
            path: "other".into(),
            message: String::new(),
        });
        assert_eq!(outcome(&unbuilt), Outcome::Void);
    }
}
