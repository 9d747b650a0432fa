//! Chooses which tests to run on the before and old tests trees, from the results so far.
//!
//! `scope` is always the selection that was run in full on base and after.

use std::collections::BTreeSet;

use crate::evidence::{Observations, find_fixes};
use crate::plugin::types::runner::Selection;

/// Selects the files that are likely to hold a fixed test. Such a file has a test that passes on
/// after, and either the patch changes the file or the test did not pass on base.
pub(super) fn likely_fixes(observations: &Observations) -> Option<Selection> {
    let mut files = BTreeSet::new();
    for case in observations.after.passed_cases() {
        let is_file_changed = observations.patch.test_files.contains_key(&case.file);
        if is_file_changed || !observations.base.has_passed(&case.id) {
            files.insert(case.file.clone());
        }
    }

    if files.is_empty() {
        return None;
    }
    Some(Selection::Files(files.into_iter().collect()))
}

/// Selects the whole scope if the likely files showed no fix and the patch changes support files.
/// Any test may read those, so the fixed test could be anywhere.
pub(super) fn wider_fix_search(
    observations: &Observations,
    scope: &Selection,
) -> Option<Selection> {
    let fixes = find_fixes(observations);
    let found_nothing = fixes.fixed.is_empty() && fixes.flaky_on_after.is_empty();
    let changes_support_files = !observations.patch.support_files.is_empty();
    let has_passing_test = observations.after.counts().passed > 0;

    (found_nothing && changes_support_files && has_passing_test).then(|| scope.clone())
}

/// Selects the tests whose old version has to be run on the patched code, if there are any.
pub(super) fn old_tests(observations: &Observations, scope: &Selection) -> Option<Selection> {
    let Observations { patch, base, .. } = observations;

    // Without a change to the code, the base's results already say how the old tests do.
    if patch.code_files.is_empty() {
        return None;
    }
    // A changed support file may have changed what any test expects.
    if !patch.support_files.is_empty() {
        return Some(scope.clone());
    }

    let edited_files: Vec<String> = patch
        .test_files
        .keys()
        .filter(|&file| base.cases().iter().any(|case| case.file == *file))
        .cloned()
        .collect();
    if edited_files.is_empty() {
        return None;
    }
    Some(Selection::Files(edited_files))
}
