//! Chooses the runs that a project still needs, from the results so far.
//!
//! 1. Base and after run in full, as `full_runs.rs` decides. If one does not finish, that is all.
//! 2. Before runs the files that are likely to hold a fixed test, and the candidates are repeated.
//! 3. If that finds nothing and support files changed, step 2 is repeated with the whole scope.
//! 4. The tests that fail on after are repeated, until it is clear what is to blame.
//! 5. The old versions of the changed tests run on the patched code.
//! 6. If that casts doubt on a failure that seemed only to have moved, before runs in full.

use std::collections::{BTreeSet, HashSet};

use super::classify::{
    FixOutcome, Need, Step, blame_failures, fix_outcomes, may_mistake_break_for_move,
};
use super::comparison::Comparison;
use super::full_runs::{FullRuns, full_runs};
use super::observations::Observations;
use super::patch::PatchFacts;
use super::request::{Purpose, RunRequest, TestSelection, TreeKind};
use super::suite::Case;

/// Returns the runs to make next, which do not depend on each other. It is empty once all is seen.
pub fn next_runs(patch: &PatchFacts, observations: &Observations) -> Vec<RunRequest> {
    match full_runs(patch, observations) {
        FullRuns::Need(request) => vec![request],
        FullRuns::UnusableBase(_) | FullRuns::Unfinished { .. } => Vec::new(),
        FullRuns::Finished(comparison) => fix_runs(&comparison)
            .or_else(|| repeats_for(&comparison, &blame_failures(&comparison)))
            .or_else(|| old_tests_run(&comparison))
            .or_else(|| check_of_moved_failures(&comparison))
            .unwrap_or_default(),
    }
}

fn fix_runs(comparison: &Comparison) -> Option<Vec<RunRequest>> {
    if !comparison.patch.has_fix {
        return None;
    }
    let search = |selection| request(comparison, TreeKind::Before, selection, Purpose::FindFix);
    let searches = || comparison.runs_for(Purpose::FindFix);

    if searches().next().is_none() {
        let files = files_to_run_on_before(comparison);
        if !files.is_empty() {
            return Some(vec![search(TestSelection::Files(files))]);
        }
    }

    let outcomes = fix_outcomes(comparison);
    if let Some(repeats) = repeats_for(comparison, &outcomes) {
        return Some(repeats);
    }

    // Any test may read a support file, so the fixed test could be anywhere.
    let has_found_nothing = outcomes
        .iter()
        .all(|(_, step)| matches!(step, Step::Done(FixOutcome::Flaky(_))));
    let needs_wider_search = has_found_nothing
        && !comparison.patch.support_files.is_empty()
        && comparison.after.suite.passed_cases().next().is_some()
        && searches().all(|run| run.request.selection != *comparison.scope);
    needs_wider_search.then(|| vec![search(comparison.scope.clone())])
}

/// Returns the files that are likely to hold a fixed test, or a failure that has only moved.
fn files_to_run_on_before(comparison: &Comparison) -> BTreeSet<String> {
    let base_failures = comparison.base.suite.failed_cases();
    let tests_red_on_base: HashSet<_> = base_failures.map(Case::test).collect();

    let mut files = BTreeSet::new();
    for case in comparison.after.suite.cases() {
        let is_file_changed = comparison.patch.test_files.contains_key(&case.file);
        let passed_on_base = comparison.on_base(case).is_some_and(Case::passed);
        let may_be_fixed = case.passed() && (is_file_changed || !passed_on_base);

        let may_have_moved = case.failed()
            && !case.is_outside_the_tests()
            && tests_red_on_base.contains(&case.test())
            && comparison.same_case_on_base(case).is_none();

        if may_be_fixed || may_have_moved {
            files.insert(case.file.clone());
        }
    }
    files
}

/// Returns the runs that the first undecided case needs. The other cases that need the same kind of
/// run join it.
fn repeats_for<T>(comparison: &Comparison, steps: &[(&Case, Step<T>)]) -> Option<Vec<RunRequest>> {
    let mut needs: Vec<&Need> = steps.iter().filter_map(|(_, step)| step.need()).collect();

    // The cheap runs come first, and among them the old code before the new.
    let kind = |need: &Need| (need.purpose, need.tree);
    let first_need = needs.iter().min_by_key(|need| {
        let is_dear = need.purpose != Purpose::RepeatAlone;
        (is_dear, need.tree.has_new_code())
    })?;
    let (purpose, tree) = kind(first_need);
    needs.retain(|need| kind(need) == (purpose, tree));

    let selection = match purpose {
        Purpose::RepeatAll => comparison.scope.clone(),
        Purpose::PassingOnly => TestSelection::tests_of(comparison.base.wholly_passing_tests()),
        _ => TestSelection::tests_of(needs.iter().map(|need| need.case)),
    };
    let times = needs.iter().map(|need| need.times).min()?;
    Some(vec![request(comparison, tree, selection, purpose); times])
}

fn old_tests_run(comparison: &Comparison) -> Option<Vec<RunRequest>> {
    // A run that died gets a second try. One that met its deadline would only meet it again.
    let earlier_runs: Vec<_> = comparison.runs_for(Purpose::OldTests).collect();
    match earlier_runs.as_slice() {
        [] => {}
        [run] if !run.is_finished() && !run.suite.too_slow => {}
        _ => return None,
    }

    let selection = old_tests_selection(comparison)?;
    let run = request(comparison, TreeKind::OldTests, selection, Purpose::OldTests);
    Some(vec![run])
}

fn check_of_moved_failures(comparison: &Comparison) -> Option<Vec<RunRequest>> {
    let scope = comparison.scope;
    let mut before_runs = comparison.runs_on(TreeKind::Before);
    let is_needed = comparison.patch.has_fix
        && !before_runs.any(|run| run.request.selection == *scope)
        && may_mistake_break_for_move(comparison);
    is_needed.then(|| {
        vec![request(
            comparison,
            TreeKind::Before,
            scope.clone(),
            Purpose::RepeatAll,
        )]
    })
}

/// Selects the tests whose old version has to be run on the patched code, if there are any.
fn old_tests_selection(comparison: &Comparison) -> Option<TestSelection> {
    let patch = comparison.patch;

    // Without a change to the code, the base's results already say how the old tests do.
    if patch.code_files.is_empty() {
        return None;
    }
    // A changed support file may have changed what any test expects.
    if !patch.support_files.is_empty() {
        return Some(comparison.scope.clone());
    }

    let base_cases = comparison.base.suite.cases().iter();
    let base_files: HashSet<&String> = base_cases.map(|case| &case.file).collect();
    let edited_files: BTreeSet<String> = base_files
        .into_iter()
        .filter(|file| patch.test_files.contains_key(*file))
        .cloned()
        .collect();
    (!edited_files.is_empty()).then_some(TestSelection::Files(edited_files))
}

fn request(
    comparison: &Comparison,
    tree: TreeKind,
    selection: TestSelection,
    purpose: Purpose,
) -> RunRequest {
    // Every later run repeats some of the same tests, so one that takes far longer has hung.
    let base_timeout = comparison.base.suite.rerun_timeout();
    let generous_timeout = base_timeout.max(comparison.after.suite.rerun_timeout());
    RunRequest {
        tree,
        selection,
        purpose,
        timeout: generous_timeout.min(comparison.observations.time_limit),
    }
}
