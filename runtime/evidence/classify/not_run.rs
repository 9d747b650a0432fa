//! Decides which of the patch's tests are `not run`: they gave no result, so they show nothing.

use crate::evidence::findings::Finding;
use crate::evidence::observations::Observations;
use crate::evidence::patch::TestFile;

/// Returns the changed test files that gave no result on after, and the new tests that were
/// skipped there.
pub(super) fn find_not_run(observations: &Observations) -> Vec<Finding> {
    let project = &observations.project;
    let mut findings = Vec::new();

    for (path, test_file) in &observations.patch.test_files {
        if observations.project_test_files.contains(path)
            && let Some(cause) = reason_file_did_not_run(observations, path, test_file)
        {
            findings.push(Finding::for_path(project, path, cause));
        }
    }

    for case in observations.after.cases() {
        if case.skipped() && observations.is_new(case) {
            let cause = format!("is skipped: {}", case.message);
            // A skip need not give a reason.
            let cause = cause.trim_end_matches([':', ' ']);
            findings.push(Finding {
                new: true,
                ..Finding::for_case(project, case, cause)
            });
        }
    }
    findings
}

/// Returns why a file with added or edited tests gave no result, unless the patch is to blame.
fn reason_file_did_not_run(
    observations: &Observations,
    path: &str,
    test_file: &TestFile,
) -> Option<&'static str> {
    let Observations { base, after, .. } = observations;

    let mut test_names = test_file.patched_sources.keys();
    let has_changed_tests = test_names.any(|name| test_file.adds_or_edits(name));
    // Some runners can only guess a test's file, so a matching name counts too.
    let has_results = after
        .cases()
        .iter()
        .any(|case| case.file == path || test_file.adds_or_edits(&case.name));
    if has_results || !has_changed_tests {
        return None;
    }

    if after.build_failure(path).is_none() {
        Some("the runner takes up no test of this file")
    } else if base.build_failure(path).is_some() {
        Some("it does not build on the base either")
    } else {
        // The patch broke the build, which `broken.rs` reports.
        None
    }
}

/// Counts the cases that the patch added or edited and that passed or failed on after.
pub(super) fn count_patch_tests_run(observations: &Observations) -> usize {
    let patch = observations.patch;
    let cases = observations.after.cases().iter();
    cases
        .filter(|case| !case.skipped())
        .filter(|case| observations.is_new(case) || patch.adds_or_edits(&case.file, &case.name))
        .count()
}
