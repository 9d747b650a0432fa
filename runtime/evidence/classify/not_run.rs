//! Decides which of the patch's tests are `not run`: they gave no result, so they show nothing.

use std::collections::HashSet;

use crate::evidence::comparison::Comparison;
use crate::evidence::findings::Finding;
use crate::evidence::suite::Case;

/// Returns the changed test files that gave no result on after, and the new or edited tests that
/// were skipped there.
pub(super) fn find_not_run(comparison: &Comparison) -> Vec<Finding> {
    let label = comparison.label();
    let mut findings = Vec::new();

    for path in files_without_results(comparison) {
        if let Some(cause) = reason_file_did_not_run(comparison, path) {
            findings.push(Finding::for_path(label, path, cause));
        }
    }

    for case in comparison.after.suite.cases() {
        if case.skipped() && (comparison.is_new(case) || is_edited_and_never_run(comparison, case))
        {
            let cause = format!("is skipped: {}", case.message);
            // A skip need not give a reason.
            let cause = cause.trim_end_matches([':', ' ']);
            findings.push(comparison.finding(case, cause));
        }
    }
    findings
}

/// An edited test that ran on base and is skipped now is for `lost.rs` to report.
fn is_edited_and_never_run(comparison: &Comparison, case: &Case) -> bool {
    let is_skipped_throughout = |rows: &[&Case]| rows.iter().all(|row| row.skipped());
    comparison.patch.adds_or_edits(case.test())
        && is_skipped_throughout(comparison.base.rows(case.test()))
        && is_skipped_throughout(comparison.after.rows(case.test()))
}

/// Returns the project's files that have added or edited tests, and no result on after.
fn files_without_results<'a>(comparison: &Comparison<'a>) -> Vec<&'a str> {
    let mut files_run = HashSet::new();
    let mut names_run = HashSet::new();
    for case in comparison.after.suite.cases() {
        if !case.is_outside_the_tests() {
            files_run.insert(&case.file);
            names_run.insert(&case.name);
        }
    }

    let mut files = Vec::new();
    for path in &comparison.observations.test_files {
        let Some(test_file) = comparison.patch.test_files.get(path) else {
            continue;
        };
        let names = test_file.patched_sources.keys();
        let changed_names: Vec<_> = names.filter(|name| test_file.adds_or_edits(name)).collect();
        // Some runners can only guess a test's file, so a matching name counts too.
        let has_results =
            files_run.contains(path) || changed_names.iter().any(|name| names_run.contains(name));
        if !has_results && !changed_names.is_empty() {
            files.push(path.as_str());
        }
    }
    files
}

/// Returns why a file gave no result, unless the patch is to blame.
fn reason_file_did_not_run(comparison: &Comparison, path: &str) -> Option<&'static str> {
    if comparison.after.unbuilt.covering(path).is_none() {
        Some("the runner takes up no test of this file")
    } else if comparison.base.unbuilt.covering(path).is_some() {
        Some("it does not build on the base either")
    } else {
        // The patch broke the build, which `unbuilt.rs` reports.
        None
    }
}

/// Counts the cases that the patch added or edited and that passed or failed on after.
pub(super) fn count_patch_tests_run(comparison: &Comparison) -> usize {
    let cases = comparison.after.suite.cases().iter();
    cases
        .filter(|case| !case.skipped())
        .filter(|case| comparison.is_new(case) || comparison.patch.adds_or_edits(case.test()))
        .count()
}
