//! Decides whether a failure on after is the patch's fault, which makes it `broken`, or was there
//! on the base, which makes it `already failing`.

use std::path::Path;

use super::fixed::Fixes;
use super::flaky::ids_flaky_on_base;
use crate::evidence::findings::Finding;
use crate::evidence::observations::Observations;
use crate::evidence::suite::{BuildFailure, Case, CaseStatus, Suite};

/// The failures on after, apart from those of flaky tests.
#[derive(Default)]
pub(super) struct Failures {
    pub broken: Vec<Finding>,
    pub already_failing: Vec<Finding>,
}

/// Sorts everything that fails on after. There are three ways to become broken.
pub(super) fn find_failures(observations: &Observations, fixes: &Fixes) -> Failures {
    let project = &observations.project;
    let flaky_ids = ids_flaky_on_base(observations, fixes);
    let mut failures = Failures::default();

    // 1. A file stops building, or is new and does not build.
    for failure in &observations.after.build_failures {
        let mut finding = Finding::for_path(project, &failure.path, &failure.message);
        if is_old_build_failure(observations, failure) {
            failures.already_failing.push(finding);
        } else {
            finding.new = observations.new_unbuilt_paths.contains(&failure.path);
            failures.broken.push(finding);
        }
    }

    // 2. A test fails that is new or did not fail on the base.
    for case in observations.after.failed_cases() {
        if flaky_ids.contains(case.id.as_str()) {
            continue;
        }
        let finding = failed_case_finding(observations, case);
        if is_already_failing(observations, case) {
            failures.already_failing.push(finding);
        } else {
            failures.broken.push(finding);
        }
    }

    // 3. A test that looked fixed passes only some of the time.
    for case in &fixes.flaky_on_after {
        if flaky_ids.contains(case.id.as_str()) {
            continue;
        }
        failures.broken.push(Finding {
            new: observations.is_new(case),
            ..Finding::for_case(project, case, "passes only some of the time with the patch")
        });
    }
    failures
}

/// Returns whether the path did not build on the base either, and the failure hides no test that
/// passed there.
fn is_old_build_failure(observations: &Observations, failure: &BuildFailure) -> bool {
    let Observations { base, after, .. } = observations;
    let is_hidden = |case: &Case| {
        Path::new(&case.file).starts_with(&failure.path) && after.get(&case.id).is_none()
    };
    base.build_failure(&failure.path).is_some() && !base.passed_cases().any(is_hidden)
}

/// Returns whether `case`, which fails on after, did not work on the base either.
fn is_already_failing(observations: &Observations, case: &Case) -> bool {
    let base_case = observations.base.get(&case.id);
    let failed_on_base = base_case.is_some_and(Case::failed);
    // An old test has no result on the base only if its file did not build there.
    let is_old_test_unbuilt_on_base = base_case.is_none() && !observations.is_new(case);

    failed_on_base || is_old_test_unbuilt_on_base || is_renumbered_failure(observations, case)
}

/// Returns whether `case` looks like an old failure under another id. Adding a row to a test's
/// parameters shifts the ids of the rows below it, including those that were failing.
fn is_renumbered_failure(observations: &Observations, case: &Case) -> bool {
    if !observations.patch.adds_or_edits(&case.file, &case.name) {
        return false;
    }

    let base_rows = rows_of_test(&observations.base, case);
    let after_rows = rows_of_test(&observations.after, case);
    // With the same number of rows nothing has shifted: one may be fixed and another broken.
    if base_rows.len() == after_rows.len() {
        return false;
    }

    let first_line = case.message.lines().next();
    let count_similar_failures = |rows: &[&Case]| {
        rows.iter()
            .filter(|row| row.failed() && row.message.lines().next() == first_line)
            .count()
    };
    count_similar_failures(&after_rows) <= count_similar_failures(&base_rows)
}

/// Returns the cases in `suite` that belong to the same test as `case`.
fn rows_of_test<'a>(suite: &'a Suite, case: &Case) -> Vec<&'a Case> {
    let cases = suite.cases().iter();
    cases.filter(|row| row.test() == case.test()).collect()
}

fn failed_case_finding(observations: &Observations, case: &Case) -> Finding {
    let repeats = &observations.regression_repeats;
    let remark = if repeats.iter().any(|repeat| repeat.has_passed(&case.id)) {
        "(passed when run again) "
    } else {
        ""
    };

    let message = format!("{remark}{}", case.message);
    Finding {
        new: observations.is_new(case),
        ..Finding::for_case(&observations.project, case, &message)
    }
}

/// Returns the tests that passed on base and failed on after, unless they hung or are flaky.
///
/// These are worth running once more. A test that then passes stays broken, but whoever has to
/// repair it should know that it does not always fail.
pub fn regressions_to_repeat<'a>(observations: &'a Observations, fixes: &Fixes) -> Vec<&'a Case> {
    let Observations { base, after, .. } = observations;
    let flaky_ids = ids_flaky_on_base(observations, fixes);
    after
        .cases()
        .iter()
        .filter(|case| case.status == CaseStatus::Failed && base.has_passed(&case.id))
        .filter(|case| !flaky_ids.contains(case.id.as_str()))
        .collect()
}
