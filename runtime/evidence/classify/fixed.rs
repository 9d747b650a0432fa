//! Decides which tests are `fixed`: they fail on before and pass on after, every time.

use crate::evidence::findings::{Basis, Finding};
use crate::evidence::observations::{FixSearch, Observations};
use crate::evidence::suite::{Case, Suite};
use crate::plugin::types::runner::Selection;

/// A test that passed in the full run on after and failed once on before. It is fixed if repeating
/// it confirms both results.
pub struct FixCandidate<'a> {
    /// This is the test's result on after.
    pub case: &'a Case,
    pub hung_on_before: bool,
    failure: FailureOnBefore<'a>,
}

/// How a test failed without the fix.
struct FailureOnBefore<'a> {
    basis: Basis,
    message: &'a str,
}

/// What repeating the candidates showed.
#[derive(Default)]
pub struct Fixes<'a> {
    pub fixed: Vec<Finding>,
    /// These candidates both passed and failed on after. `broken.rs` reports them.
    pub flaky_on_after: Vec<&'a Case>,
    /// These candidates did not always fail on before. `flaky.rs` reports them.
    pub flaky_on_before: Vec<&'a Case>,
}

/// Decides what each candidate of the latest search turned out to be.
pub fn find_fixes<'a>(observations: &'a Observations) -> Fixes<'a> {
    let mut fixes = Fixes::default();
    let Some(search) = observations.fix_searches.last() else {
        return fixes;
    };

    for candidate in fix_candidates(observations, &search.selection, &search.before) {
        let case = candidate.case;
        let passes = count_passes(&search.after_repeats, case);
        let always_passes_on_after = passes == search.after_repeats.len();

        if passes > 0 && !always_passes_on_after {
            fixes.flaky_on_after.push(case);
        } else if !always_fails_on_before(observations, search, &candidate) {
            fixes.flaky_on_before.push(case);
        } else if always_passes_on_after {
            fixes.fixed.push(Finding {
                basis: Some(candidate.failure.basis),
                new: observations.is_new(case),
                ..Finding::for_case(&observations.project, case, candidate.failure.message)
            });
        }
        // A candidate that fails every repeat on both trees is not fixed, and goes in no list.
    }
    fixes
}

/// Returns the tests that pass on after and failed in `before`, which is a run of `selection`.
pub fn fix_candidates<'a>(
    observations: &'a Observations,
    selection: &Selection,
    before: &'a Suite,
) -> Vec<FixCandidate<'a>> {
    let mut candidates = Vec::new();
    for case in observations.after.passed_cases() {
        let is_selected = match selection {
            Selection::Files(files) => files.contains(&case.file),
            Selection::All | Selection::Named(_) => true,
        };
        if is_selected && let Some(failure) = failure_on_before(observations, before, case) {
            candidates.push(FixCandidate {
                case,
                hung_on_before: before.get(&case.id).is_some_and(Case::hung),
                failure,
            });
        }
    }
    candidates
}

/// Counts the runs in which `case` passed. A pass in a run that did not finish proves nothing.
fn count_passes(runs: &[Suite], case: &Case) -> usize {
    runs.iter()
        .filter(|run| run.unfinished.is_none() && run.has_passed(&case.id))
        .count()
}

fn always_fails_on_before(
    observations: &Observations,
    search: &FixSearch,
    candidate: &FixCandidate,
) -> bool {
    // A hang is waited for only once, so the repeats say nothing about it.
    if candidate.hung_on_before {
        return true;
    }
    search
        .before_repeats
        .iter()
        .all(|repeat| failure_on_before(observations, repeat, candidate.case).is_some())
}

/// Returns how `case` failed in one run on before, if it failed in a way that counts.
fn failure_on_before<'a>(
    observations: &Observations,
    before: &'a Suite,
    case: &Case,
) -> Option<FailureOnBefore<'a>> {
    if let Some(result) = before.get(&case.id) {
        let failed_in_finished_run = result.failed() && before.unfinished.is_none();
        return (result.hung() || failed_in_finished_run).then_some(FailureOnBefore {
            basis: Basis::Test,
            message: &result.message,
        });
    }

    // The test has no result. Whatever stopped it also stopped its neighbours, which may have
    // nothing to do with the fix, so this counts only for a test that the patch added or edited.
    let message = reason_for_missing_result(before, case)?;
    let patch = observations.patch;
    let is_added = observations.is_new(case) && patch.test_files.contains_key(&case.file);
    let is_from_patch = is_added || patch.adds_or_edits(&case.file, &case.name);
    is_from_patch.then_some(FailureOnBefore {
        basis: Basis::Build,
        message,
    })
}

/// Returns the failure that explains why `before` has no result for `case`, if there is one.
fn reason_for_missing_result<'a>(before: &'a Suite, case: &Case) -> Option<&'a str> {
    if let Some(failure) = before.build_failure(&case.file) {
        return Some(&failure.message);
    }

    // A runner that reports only at its end cannot say which test killed the process, so it may
    // have been this one. If another test is known to have hung, that test is to blame instead.
    let problem = before.unfinished.as_deref()?;
    let has_hung_test = before.cases().iter().any(Case::hung);
    (!has_hung_test).then_some(problem)
}
