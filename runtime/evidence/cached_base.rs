//! Decides how far the base's cached results can be relied on.
//!
//! A cache only saves time. The date, the machine or chance may have changed a result since, so any
//! that would excuse or condemn a test is seen again. If one no longer holds, none is used.

use std::collections::{BTreeSet, HashSet};

use super::comparison::Comparison;
use super::later_run::LaterRun;
use super::request::{Purpose, TestSelection};
use super::suite::Case;

/// What has to be done about the cached results.
pub(super) enum CacheAction {
    Use,
    /// Run these tests on the base, and compare.
    Check(TestSelection),
    /// Run the whole base.
    Replace,
}

pub(super) fn cache_action(comparison: &Comparison) -> CacheAction {
    // A failure outside the tests can be seen again only with the whole suite.
    let mut after_failures = comparison.after.suite.failed_cases();
    if after_failures.any(Case::is_outside_the_tests) {
        return CacheAction::Replace;
    }

    let cases = decisive_cases(comparison);
    let mut paths = unbuilt_paths(comparison);
    if let Some(check) = comparison.runs_for(Purpose::CheckCache).next() {
        return if confirms_cache(comparison, check, &paths) {
            CacheAction::Use
        } else {
            CacheAction::Replace
        };
    }

    if paths.is_empty() && cases.is_empty() {
        return CacheAction::Use;
    }
    if paths.is_empty() {
        return CacheAction::Check(TestSelection::tests_of(cases));
    }
    paths.extend(cases.iter().map(|case| case.file.as_str()));
    // The empty path stands for everything.
    if paths.contains("") {
        return CacheAction::Replace;
    }
    let files = paths.into_iter().map(String::from);
    CacheAction::Check(TestSelection::Files(files.collect()))
}

/// Returns the base's cases whose results could decide the verdict.
fn decisive_cases<'a>(comparison: &Comparison<'a>) -> Vec<&'a Case> {
    // Rows can change places, so a failing row makes every row of its test matter.
    let after_failures = comparison.after.suite.failed_cases();
    let failing_tests: HashSet<_> = after_failures.map(Case::test).collect();

    let is_decisive = |case: &&'a Case| match comparison.on_after(case) {
        _ if failing_tests.contains(&case.test()) => true,
        Some(after_case) if after_case.skipped() && case.skipped() => {
            comparison.patch.adds_or_edits(case.test())
        }
        Some(after_case) => !after_case.passed(),
        None => !case.is_outside_the_tests(),
    };
    let cases = comparison.base.suite.cases().iter();
    cases.filter(is_decisive).collect()
}

/// Returns the paths of the base that did not build there or on after.
fn unbuilt_paths<'a>(comparison: &Comparison<'a>) -> BTreeSet<&'a str> {
    let base_failures = comparison.base.suite.build_failures.iter();
    base_failures
        .chain(&comparison.after.suite.build_failures)
        .map(|failure| failure.path.as_str())
        .filter(|path| !comparison.patch.added_files.contains(*path))
        .collect()
}

fn confirms_cache(comparison: &Comparison, check: &LaterRun, paths: &BTreeSet<&str>) -> bool {
    let base = &comparison.base;
    let builds_alike = |path: &&str| {
        base.unbuilt.covering(path).is_some() == check.unbuilt.covering(path).is_some()
    };
    let ends_alike = |case: &Case| {
        // A test that fails in another way may do so only because it ran without its neighbours.
        check.result(case).is_some_and(|result| {
            result.status == case.status && (!case.failed() || result.has_cause_of(case))
        })
    };

    let cases = base.suite.cases().iter();
    let mut checked_cases =
        cases.filter(|case| !case.is_outside_the_tests() && check.has_tried(case));
    check.is_finished() && paths.iter().all(builds_alike) && checked_cases.all(ends_alike)
}
