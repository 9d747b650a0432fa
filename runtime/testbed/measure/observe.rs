//! Makes the test runs for one project, and hands their results to the rules in `evidence`.
//!
//! The runs are made in this order:
//!
//! 1. Base runs in full, or only the related tests if it is too slow. The baseline usually serves.
//! 2. After runs with the same scope. If it does not finish, nothing more is run.
//! 3. Before runs the files that are likely to hold a fixed test. Each candidate for a fix is then
//!    repeated on before and on after.
//! 4. If that finds nothing and support files changed, step 3 is repeated with the whole scope.
//! 5. The tests that may be flaky are repeated on base.
//! 6. The tests that started failing are run once more on after.
//! 7. The old versions of the changed tests run on the patched code.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::project_runs::ProjectRuns;
use super::selections;
use crate::evidence::{
    AfterRun, Evidence, FixSearch, Observations, Suite, TreeKind, classify, fatal_build_failure,
    find_fixes, fix_candidates, flaky_suspects, regressions_to_repeat,
};
use crate::plugin::types::runner::Selection;
use crate::testbed::affected::{files_of_project, related_test_files};
use crate::testbed::baseline::unusable_base_error;

/// A result counts as steady once this many runs agree on it.
const STEADY_RUN_COUNT: usize = 3;

/// Measures one project, and adds what is found to `evidence`.
pub(super) fn measure_project(runs: &mut ProjectRuns, evidence: &mut Evidence) -> Result<()> {
    let (scope, base) = observe_base(runs)?;
    if !matches!(scope, Selection::All) {
        evidence.scope = Evidence::SCOPE_RELATED.into();
    }

    let after = runs.run(TreeKind::After, scope.clone())?;
    let after = after.aligned_with(&base);
    if let Some(failure) = fatal_build_failure(&base, &after) {
        let label = runs.project().label();
        return Err(unusable_base_error(&label, &failure.message));
    }

    evidence.base += base.counts();
    evidence.after += after.counts();
    if after.unfinished.is_some() {
        evidence.unfinished = after.unfinished;
        return Ok(());
    }

    // Every later run repeats some of the same tests, so one that takes far longer has hung.
    runs.lower_timeout(base.rerun_timeout().max(after.rerun_timeout()));

    let mut observations = start_observations(runs, base, after);
    observe_fixes(runs, &mut observations, &scope)?;
    observe_flaky_suspects(runs, &mut observations)?;
    observe_regressions(runs, &mut observations)?;
    observe_old_tests(runs, &mut observations, &scope)?;

    evidence.add(classify(&observations));
    evidence.after_runs.push(AfterRun {
        project_index: runs.project_index,
        scope,
        suite: observations.after,
    });
    Ok(())
}

/// Returns the scope for base and after, and the base's results in that scope. The scope is the
/// whole suite, or only the related tests if the whole suite is too slow.
fn observe_base(runs: &mut ProjectRuns) -> Result<(Selection, Suite)> {
    if let Some(failure) = &runs.project().setup_failure {
        return Err(failure.clone().into());
    }

    let mut scope = Selection::All;
    let mut base = runs.project().baseline.clone().unwrap_or_default();
    if base.too_slow
        && let Some(related_scope) = related_scope(runs)
    {
        scope = related_scope;
        base = runs.run(TreeKind::Base, scope.clone())?;
    }

    match &base.unfinished {
        Some(problem) => Err(unusable_base_error(&runs.project().label(), problem)),
        None => Ok((scope, base)),
    }
}

/// Selects the test files that are related to the change, on the base or on after.
fn related_scope(runs: &ProjectRuns) -> Option<Selection> {
    let base = &runs.testbed.base;
    let after = &runs.patch.after;
    let changed_paths = base.changed_paths(after);

    let mut files = BTreeSet::new();
    for tree in [base, after] {
        files.extend(related_test_files(runs.project(), tree, &changed_paths));
    }

    if files.is_empty() {
        return None;
    }
    Some(Selection::Files(files.into_iter().collect()))
}

/// Returns observations that hold the two full runs, and the facts that the rules cannot look up.
fn start_observations<'a>(runs: &ProjectRuns<'a>, base: Suite, after: Suite) -> Observations<'a> {
    let patch = &runs.patch.facts;
    let projects = &runs.testbed.projects;
    let test_files = files_of_project(projects, runs.project_index, patch.test_files.keys());

    let new_unbuilt_paths = after
        .build_failures
        .iter()
        .map(|failure| failure.path.clone())
        .filter(|path| !path.is_empty() && runs.testbed.base.entry(path).is_none())
        .collect();

    Observations {
        project: runs.project().label(),
        patch,
        project_test_files: HashSet::from_iter(test_files),
        new_unbuilt_paths,
        base,
        after,
        fix_searches: Vec::new(),
        base_repeats: Vec::new(),
        regression_repeats: Vec::new(),
        old_tests: None,
    }
}

fn observe_fixes(
    runs: &mut ProjectRuns,
    observations: &mut Observations,
    scope: &Selection,
) -> Result<()> {
    // A patch that changes only tests fixes nothing.
    if runs.patch.before.id() == runs.patch.after.id() {
        return Ok(());
    }

    if let Some(selection) = selections::likely_fixes(observations) {
        let search = search_for_fixes(runs, observations, selection)?;
        observations.fix_searches.push(search);
    }
    if let Some(selection) = selections::wider_fix_search(observations, scope) {
        let search = search_for_fixes(runs, observations, selection)?;
        observations.fix_searches.push(search);
    }
    Ok(())
}

/// Runs `selection` on before, and repeats the tests that fail there and pass on after.
fn search_for_fixes(
    runs: &mut ProjectRuns,
    observations: &Observations,
    selection: Selection,
) -> Result<FixSearch> {
    let after = &observations.after;
    let before = runs.run(TreeKind::Before, selection.clone())?;
    let before = before.aligned_with(after);

    // The candidates are repeated on both trees, so that a test which fails only because it runs
    // without its neighbours is not mistaken for a fix. A test that hung on before is not repeated
    // there, since waiting for it again would show nothing new.
    let mut before_cases = Vec::new();
    let mut after_cases = Vec::new();
    for candidate in fix_candidates(observations, &selection, &before) {
        after_cases.push(candidate.case);
        if !candidate.hung_on_before {
            before_cases.push(candidate.case);
        }
    }

    // Each candidate has already run once on each tree.
    let times = STEADY_RUN_COUNT - 1;
    let before_repeats = runs.repeat(TreeKind::Before, &before_cases, times, after)?;
    let after_repeats = runs.repeat(TreeKind::After, &after_cases, times, after)?;

    Ok(FixSearch {
        selection,
        before,
        before_repeats,
        after_repeats,
    })
}

fn observe_flaky_suspects(runs: &mut ProjectRuns, observations: &mut Observations) -> Result<()> {
    let suspects = flaky_suspects(observations, &find_fixes(observations));
    let base = &observations.base;
    observations.base_repeats = runs.repeat(TreeKind::Base, &suspects, STEADY_RUN_COUNT, base)?;
    Ok(())
}

fn observe_regressions(runs: &mut ProjectRuns, observations: &mut Observations) -> Result<()> {
    let cases = regressions_to_repeat(observations, &find_fixes(observations));
    let after = &observations.after;
    observations.regression_repeats = runs.repeat(TreeKind::After, &cases, 1, after)?;
    Ok(())
}

fn observe_old_tests(
    runs: &mut ProjectRuns,
    observations: &mut Observations,
    scope: &Selection,
) -> Result<()> {
    if let Some(selection) = selections::old_tests(observations, scope) {
        let suite = runs.run(TreeKind::OldTests, selection)?;
        observations.old_tests = Some(suite.aligned_with(&observations.base));
    }
    Ok(())
}
