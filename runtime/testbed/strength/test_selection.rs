//! Chooses the tests that a project's mutants run against.

use std::collections::BTreeSet;

use crate::evidence::{Case, Finding, TestRun, TestSelection};

/// The files with fixed tests run whole unless they exceed the allowance by this factor.
const FIXED_FILES_FACTOR: f64 = 3.0;

/// Returns as many of the likeliest tests as should take about `seconds`. Runners report no time for
/// each case, so all are taken to be equally slow. `related_files` has the closest first.
pub(super) fn select_tests(
    after_run: &TestRun,
    fixed: &[&Finding],
    related_files: &[String],
    seconds: f64,
) -> TestSelection {
    let suite = &after_run.suite;
    if suite.seconds <= seconds {
        return after_run.request.selection.clone();
    }
    let allowance = suite.cases().len() as f64 * seconds / suite.seconds;
    let size_of = |files: &BTreeSet<String>| {
        let is_selected = |case: &&Case| files.contains(&case.file);
        suite.cases().iter().filter(is_selected).count() as f64
    };

    let mut files: BTreeSet<String> = fixed.iter().map(|test| test.file.clone()).collect();
    if size_of(&files) > allowance * FIXED_FILES_FACTOR {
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
        let run = TestRun {
            request: RunRequest {
                tree: TreeKind::After,
                selection: TestSelection::All,
                purpose: Purpose::Full,
                timeout: Duration::ZERO,
            },
            suite,
            refused_sockets: BTreeSet::new(),
        };
        let fixed = Finding {
            file: "fixed".into(),
            name: "t".into(),
            ..Finding::default()
        };
        let related = ["large".into(), "small".into()];
        let select = |seconds| select_tests(&run, &[&fixed], &related, seconds);

        assert_eq!(select(100.0), TestSelection::All);
        assert_eq!(
            select(20.0),
            TestSelection::Files(["fixed".into(), "small".into()].into())
        );
        assert_eq!(select(5.0), TestSelection::Files(["fixed".into()].into()));
        assert_eq!(
            select(1.0),
            TestSelection::Named([("fixed".into(), "t".into())].into())
        );
    }
}
