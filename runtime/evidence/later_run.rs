//! Reads the runs that follow the full runs on base and after, and counts what they show of a case.

use std::collections::{HashMap, HashSet};

use super::align::{Reference, UnbuiltPaths};
use super::observations::TestRun;
use super::request::{Purpose, RunRequest};
use super::suite::{Case, Suite, TestKey};

/// A run whose cases are paired with those of the full run that has the same version of the tests.
pub(super) struct LaterRun<'a> {
    pub request: &'a RunRequest,
    pub suite: &'a Suite,
    pub unbuilt: UnbuiltPaths<'a>,
    /// This is [`TestRun::is_parallel`].
    pub is_parallel: bool,
    /// This is [`Suite::ran_out_of_time`].
    pub ran_out_of_time: bool,
    /// This is true if a test hung, and did not merely run out of time.
    pub has_hang: bool,
    /// The keys are ids of the full run.
    results: HashMap<&'a str, &'a Case>,
    tests_with_extra_rows: HashSet<TestKey<'a>>,
}

impl<'a> LaterRun<'a> {
    pub fn new(run: &'a TestRun, reference: &Reference<'a>) -> Self {
        let suite = &run.suite;
        let ran_out_of_time = suite.ran_out_of_time();

        let mut results = HashMap::new();
        let mut tests_with_extra_rows = HashSet::new();
        for (case, partner) in suite.cases().iter().zip(reference.pair(suite)) {
            match partner {
                Some(_) if case.hung() && ran_out_of_time => {}
                Some(partner) => {
                    results.insert(partner.id.as_str(), case);
                }
                None => {
                    tests_with_extra_rows.insert(case.test());
                }
            }
        }

        Self {
            request: &run.request,
            suite,
            unbuilt: UnbuiltPaths::new(suite),
            is_parallel: run.is_parallel,
            ran_out_of_time,
            has_hang: !ran_out_of_time && suite.cases().iter().any(Case::hung),
            results,
            tests_with_extra_rows,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.suite.unfinished.is_none()
    }

    /// Returns whether this run was asked for `case`, a case of the full run, or ran it anyway.
    pub fn has_tried(&self, case: &Case) -> bool {
        // Any run can fail outside its tests.
        case.is_outside_the_tests()
            || self.request.purpose == Purpose::RepeatAll
            || self.results.contains_key(case.id.as_str())
            || self.request.selection.includes(case)
    }

    /// Returns this run's result for `case`, a case of the full run.
    pub fn result(&self, case: &Case) -> Option<&'a Case> {
        self.results.get(case.id.as_str()).copied()
    }

    /// Returns whether this run has cases of `test` that the full run does not have.
    pub fn has_extra_rows(&self, test: TestKey<'a>) -> bool {
        self.tests_with_extra_rows.contains(&test)
    }
}

/// How often one case passed and failed in some runs on one tree.
#[derive(Default)]
pub(super) struct Tally {
    pub passes: usize,
    pub failures: usize,
    /// This counts the runs that tried the case, whether or not they gave a result.
    pub tries: usize,
    pub has_hung: bool,
    /// This is the time that those runs took.
    pub seconds: f64,
}

impl Tally {
    /// Counts the result of `case` in `run`.
    ///
    /// A run that did not finish proves nothing, and so hides nothing: of its results, only those
    /// that speak against the patch count. A hang is the exception, since it may end the run.
    pub fn count(&mut self, run: &LaterRun, case: &Case) {
        if !run.has_tried(case) {
            return;
        }
        self.tries += 1;
        self.seconds += run.suite.seconds;

        let has_new_code = run.request.tree.has_new_code();
        let pass_counts = run.is_finished() || !has_new_code;
        let failure_counts = run.is_finished() || has_new_code;

        if case.is_outside_the_tests() {
            let has_failed = run.suite.has_failed(&case.id);
            self.failures += usize::from(has_failed && failure_counts);
            self.passes += usize::from(!has_failed && run.is_finished());
        } else if let Some(result) = run.result(case) {
            self.has_hung |= result.hung();
            self.failures += usize::from(result.hung() || (result.failed() && failure_counts));
            self.passes += usize::from(result.passed() && pass_counts);
        }
    }

    /// Returns how many more runs are worth making, to have `wanted` results.
    ///
    /// One run that gave no result is made up for. A hang is waited for only once.
    pub fn missing(&self, wanted: usize) -> usize {
        if self.has_hung {
            return 0;
        }
        let missing_results = wanted.saturating_sub(self.passes + self.failures);
        missing_results.min((wanted + 1).saturating_sub(self.tries))
    }
}
