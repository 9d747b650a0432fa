//! Decides which tests are `flaky`: they both pass and fail without the fix, so their result with
//! the fix says nothing about the patch.

use std::collections::HashSet;

use super::fixed::Fixes;
use crate::evidence::findings::Finding;
use crate::evidence::observations::Observations;
use crate::evidence::suite::{Case, Suite};

/// Returns the tests that are flaky on base, and then those that are flaky only on before.
pub(super) fn find_flaky(observations: &Observations, fixes: &Fixes) -> Vec<Finding> {
    let project = &observations.project;
    let mut findings = Vec::new();

    let flaky_ids = ids_flaky_on_base(observations, fixes);
    for case in observations.base.cases() {
        if flaky_ids.contains(case.id.as_str()) {
            let cause = "gives both results on the base";
            findings.push(Finding::for_case(project, case, cause));
        }
    }

    for case in &fixes.flaky_on_before {
        if !flaky_ids.contains(case.id.as_str()) {
            let cause = "fails only some of the time without the fix";
            findings.push(Finding::for_case(project, case, cause));
        }
    }
    findings
}

/// Returns the ids of the suspects that both passed and failed when they were repeated on base.
pub(super) fn ids_flaky_on_base<'a>(
    observations: &'a Observations,
    fixes: &Fixes,
) -> HashSet<&'a str> {
    flaky_suspects(observations, fixes)
        .into_iter()
        .map(|case| case.id.as_str())
        .filter(|id| has_both_results(&observations.base_repeats, id))
        .collect()
}

fn has_both_results(runs: &[Suite], id: &str) -> bool {
    let ever_passed = runs.iter().any(|run| run.has_passed(id));
    let ever_failed = runs.iter().any(|run| run.has_failed(id));
    ever_passed && ever_failed
}

/// Returns the base's tests that may be flaky: their result differs with the patch, and they are
/// not proven to be fixed. Repeating them on base shows whether the patch or chance is the cause.
pub fn flaky_suspects<'a>(observations: &'a Observations, fixes: &Fixes) -> Vec<&'a Case> {
    let after = &observations.after;

    let mut suspects = Vec::new();
    for case in observations.base.cases() {
        let started_failing = case.passed() && after.has_failed(&case.id);
        let started_passing = case.failed() && after.has_passed(&case.id);
        let is_flaky_on_after = fixes.flaky_on_after.iter().any(|other| other.id == case.id);
        if !(started_failing || started_passing || is_flaky_on_after) {
            continue;
        }

        let is_fixed = fixes.fixed.iter().any(|finding| finding.id == case.id);
        if !is_fixed {
            suspects.push(case);
        }
    }
    suspects
}
