//! Finds the failing tests that a patch only moves from one project or suite to another.
//!
//! The rules in `classify` see one project at a time, and to them such a test is new.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::findings::{Evidence, Finding};
use super::full_runs::{FullRuns, full_runs};
use super::observations::{Measurement, ProjectId};
use super::renames::ChangedTests;
use super::request::TreeKind;
use super::suite::{Case, TestKey};

/// Moves these tests from `broken` to `already_failing`. Only a test whose source is unchanged,
/// all of whose cases failed on the base, and none of which passes on before, counts. Each old
/// failure excuses one.
pub(super) fn excuse_failures_moved_across_projects(
    measurement: &Measurement,
    evidence: &mut Evidence,
) {
    let patch = &measurement.patch;
    if measurement.projects.len() < 2 || evidence.broken.is_empty() {
        return;
    }

    // This holds the project and its number of failures, or `None` if a case did not fail.
    let mut old_failures: HashMap<TestKey, Option<(&ProjectId, usize)>> = HashMap::new();
    let mut passing_before: HashSet<TestKey> = HashSet::new();
    for observations in &measurement.projects {
        let FullRuns::Finished(comparison) = full_runs(patch, observations) else {
            continue;
        };
        for case in comparison.base.suite.cases() {
            let start = Some((&observations.project, 0));
            let entry = old_failures.entry(case.test()).or_insert(start);
            *entry = entry
                .filter(|_| case.failed())
                .map(|(project, count)| (project, count + 1));
        }

        // A test that has moved inside its project has had its excuse there.
        let local_moves = ChangedTests::new(patch, &observations.test_files).origins();
        for (test, origin) in local_moves {
            if !comparison.after.rows(test).is_empty() && !comparison.base.rows(origin).is_empty() {
                old_failures.insert(origin, None);
            }
        }

        let before_runs = comparison.runs_on(TreeKind::Before);
        let before_passes = before_runs.flat_map(|run| run.suite.passed_cases());
        passing_before.extend(before_passes.map(Case::test));
    }

    let test_files: BTreeSet<String> = patch.test_files.keys().cloned().collect();
    let origins = ChangedTests::new(patch, &test_files).origins();
    for finding in std::mem::take(&mut evidence.broken) {
        let test = (finding.file.as_str(), finding.name.as_str());
        let origin = origins
            .get(&test)
            .filter(|_| !passing_before.contains(&test));
        match origin.and_then(|origin| old_failures.get_mut(origin)?.as_mut()) {
            Some((project, count)) if !finding.belongs_to(project) && *count > 0 => {
                *count -= 1;
                evidence.already_failing.push(Finding {
                    new: false,
                    ..finding
                });
            }
            _ => evidence.broken.push(finding),
        }
    }
}
