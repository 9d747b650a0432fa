//! Chooses the tests that a project's mutants run against.

use std::collections::BTreeSet;

use crate::evidence::{Case, Finding, Observations, TestRun, TestSelection};

/// The files with fixed tests run whole unless they exceed the allowance by this factor.
const FIXED_FILES_FACTOR: f64 = 3.0;
/// Choosing among tests that take less than this together would save next to nothing.
const QUICK_TESTS_SECONDS: f64 = 1.0;

/// A project's run of its whole scope on after.
pub(super) struct MeasuredSuite<'a> {
    pub observations: &'a Observations,
    pub after_run: &'a TestRun,
    /// Any run takes this long, however few its tests are.
    start_seconds: f64,
}

impl<'a> MeasuredSuite<'a> {
    pub fn of(observations: &'a Observations) -> Option<Self> {
        let after_run = observations.full_after_run()?;
        let suites = observations.runs.iter().map(|run| &run.suite);
        let start_seconds = suites
            .filter(|suite| suite.counts().passed > 0)
            .map(|suite| suite.seconds)
            .fold(after_run.suite.seconds, f64::min);
        Some(Self {
            observations,
            after_run,
            start_seconds,
        })
    }
}

/// Returns as many of the likeliest tests as should take about `seconds`. Runners report no time for
/// each case, so all are taken to be equally slow. `related_files` has the closest first.
pub(super) fn select_tests(
    measured: &MeasuredSuite,
    fixed: &[&Finding],
    related_files: &[String],
    seconds: f64,
) -> TestSelection {
    let after_run = measured.after_run;
    let suite = &after_run.suite;
    let test_seconds = suite.seconds - measured.start_seconds;
    if test_seconds <= QUICK_TESTS_SECONDS {
        return after_run.request.selection.clone();
    }
    let cases_per_second = suite.cases().len() as f64 / test_seconds;
    let allowance = cases_per_second * (seconds - measured.start_seconds);
    let fixed_files_allowance =
        (allowance * FIXED_FILES_FACTOR).max(cases_per_second * QUICK_TESTS_SECONDS);
    let size_of = |files: &BTreeSet<String>| {
        let is_selected = |case: &&Case| files.contains(&case.file);
        suite.cases().iter().filter(is_selected).count() as f64
    };

    let mut files: BTreeSet<String> = fixed.iter().map(|test| test.file.clone()).collect();
    if size_of(&files) > fixed_files_allowance {
        let tests = fixed
            .iter()
            .map(|test| (test.file.clone(), test.name.clone()));
        return TestSelection::Named(tests.collect());
    }

    for file in related_files {
        let size = size_of(&BTreeSet::from([file.clone()]));
        if size > 0.0 && (files.is_empty() || size_of(&files) + size <= allowance) {
            files.insert(file.clone());
        }
    }
    if files.is_empty() {
        return after_run.request.selection.clone();
    }
    TestSelection::Files(files)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::evidence::{CaseStatus, Purpose, RunRequest, Suite, TreeKind};

    #[test]
    fn fewer_tests_are_chosen_as_time_gets_short() {
        let mut suite = Suite::default();
        for (file, count) in [("fixed", 10), ("large", 80), ("small", 5), ("other", 5)] {
            for _ in 0..count {
                suite.add(Case::new(
                    "t".into(),
                    (file, "t"),
                    CaseStatus::Passed,
                    String::new(),
                ));
            }
        }
        suite.seconds = 100.0;
        let request = RunRequest {
            tree: TreeKind::After,
            selection: TestSelection::All,
            purpose: Purpose::Full,
            timeout: Duration::ZERO,
        };
        let run = TestRun::new(request, suite);
        let fixed = Finding {
            file: "fixed".into(),
            name: "t".into(),
            ..Finding::default()
        };
        let related = ["large".into(), "small".into()];
        let select_with_start = |start_seconds, seconds| {
            let measured = MeasuredSuite {
                observations: &Observations::default(),
                after_run: &run,
                start_seconds,
            };
            select_tests(&measured, &[&fixed], &related, seconds)
        };
        let select = |seconds| select_with_start(0.0, seconds);

        assert_eq!(
            select(20.0),
            TestSelection::Files(["fixed".into(), "small".into()].into())
        );
        assert_eq!(select(5.0), TestSelection::Files(["fixed".into()].into()));
        assert_eq!(
            select(1.0),
            TestSelection::Named([("fixed".into(), "t".into())].into())
        );

        // The runner's start uses up the time, or is nearly all that the suite takes.
        let fixed_file = TestSelection::Files(["fixed".into()].into());
        assert_eq!(select_with_start(95.0, 20.0), fixed_file);
        assert_eq!(select_with_start(99.5, 20.0), TestSelection::All);
    }
}
