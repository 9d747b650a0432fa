//! Holds the rules for a project that has several suites.
//!
//! Each suite is judged by itself. But they may share tests, and each is offered the test files of
//! all of them.

use std::collections::HashSet;

use super::comparison::Comparison;
use super::findings::{Evidence, Finding, Findings};
use super::observations::Measurement;

/// If a suite's own files are not known, a patch that edits them could pass for its fix. So there,
/// a test that was red on the base does not count as fixed.
pub(super) fn drop_unproven_fixes(comparison: &Comparison, findings: &mut Findings) {
    if !comparison.observations.may_miss_test_changes {
        return;
    }
    let old_failures = comparison.base.suite.failed_cases();
    let red_ids: HashSet<&str> = old_failures
        .filter_map(|case| Some(comparison.on_after(case)?.id.as_str()))
        .collect();
    findings
        .fixed
        .retain(|finding| !red_ids.contains(finding.id.as_str()));
}

/// Lists a test once although several suites run it, and does not call a test not run if any did.
pub(super) fn join_suites(measurement: &Measurement, evidence: &mut Evidence) {
    let mut projects = measurement.projects.iter();
    if projects.all(|observations| observations.project.suite.is_none()) {
        return;
    }

    let mut files_and_ids_run = HashSet::new();
    for observations in &measurement.projects {
        let after_run = observations.full_after_run();
        for case in after_run.iter().flat_map(|run| run.suite.cases()) {
            if !case.skipped() {
                // The id of a finding about a whole file is its path.
                files_and_ids_run.insert((&case.file, &case.file));
                files_and_ids_run.insert((&case.file, &case.id));
            }
        }
    }
    evidence
        .not_run
        .retain(|finding| !files_and_ids_run.contains(&(&finding.file, &finding.id)));

    for findings in [
        &mut evidence.fixed,
        &mut evidence.broken,
        &mut evidence.changed,
        &mut evidence.lost,
        &mut evidence.already_failing,
        &mut evidence.not_run,
    ] {
        remove_repeats(findings);
    }
}

fn remove_repeats(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let key = [&finding.project, &finding.file, &finding.id].map(String::clone);
        // Without a file, equal ids may stand for different commands.
        let is_first = seen.insert(key);
        is_first || finding.suite.is_none() || finding.file.is_empty()
    });
}
