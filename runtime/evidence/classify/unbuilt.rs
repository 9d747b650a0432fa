//! Decides whether a file that does not build on after is `broken` or `already failing`.

use std::collections::HashSet;

use crate::evidence::comparison::Comparison;
use crate::evidence::findings::{Finding, Findings};

/// A path is excused if it did not build on the base either, and hides no test that passed there.
pub(super) fn add_build_failures(comparison: &Comparison, findings: &mut Findings) {
    let Comparison {
        patch, base, after, ..
    } = comparison;

    let paths_that_hide_tests: HashSet<&str> = base
        .suite
        .passed_cases()
        .filter(|case| comparison.on_after(case).is_none())
        .filter_map(|case| after.unbuilt.covering(&case.file))
        .map(|failure| failure.path.as_str())
        .collect();

    for failure in &after.suite.build_failures {
        let path = &failure.path;
        let moved_from = patch.moved_files.get(path);
        let failed_on_base = base.unbuilt.covering(moved_from.unwrap_or(path)).is_some();

        let mut finding = Finding::for_path(comparison.label(), path, &failure.message);
        if failed_on_base && !paths_that_hide_tests.contains(path.as_str()) {
            findings.already_failing.push(finding);
        } else {
            finding.new = patch.added_files.contains(path);
            findings.broken.push(finding);
        }
    }
}
