//! Decides whether a test that passed on the base is `lost` or `changed`.
//!
//! A patch can hide a regression by editing, skipping or deleting the test that would catch it. So
//! these rules also look at how the old version of each test does on the patched code.

use std::collections::{HashMap, HashSet};

use crate::evidence::findings::Finding;
use crate::evidence::observations::Observations;
use crate::evidence::suite::{Case, CaseStatus, Suite};

/// A test's file and its name.
type TestKey<'a> = (&'a str, &'a str);

/// The base's passing tests that no longer check what they did.
#[derive(Default)]
pub(super) struct Losses {
    pub lost: Vec<Finding>,
    pub changed: Vec<Finding>,
}

/// What became of a test that passed on the base. The text is the cause that the report gives.
enum Outcome {
    NoFinding,
    Lost(String),
    Changed(String),
}

/// Accounts for every test that passed on the base.
pub(super) fn find_losses(observations: &Observations) -> Losses {
    let Observations { project, after, .. } = observations;
    let mut missing_tests = MissingTests::new(observations);
    let mut losses = Losses::default();

    for case in observations.base.passed_cases() {
        // `broken.rs` reports a file that does not build, once for all of its tests.
        if after.build_failure(&case.file).is_some() {
            continue;
        }

        let outcome = match after.get(&case.id) {
            Some(after_case) => outcome_of_present_case(observations, case, after_case),
            None => missing_tests.outcome_of(case),
        };
        match outcome {
            Outcome::NoFinding => {}
            Outcome::Lost(cause) => losses.lost.push(Finding::for_case(project, case, &cause)),
            Outcome::Changed(cause) => {
                let finding = Finding::for_case(project, case, &cause);
                losses.changed.push(finding);
            }
        }
    }
    losses
}

/// Decides about a case that still has a result on after.
fn outcome_of_present_case(observations: &Observations, case: &Case, after_case: &Case) -> Outcome {
    match after_case.status {
        CaseStatus::Skipped => {
            Outcome::Lost(format!("is skipped with the patch: {}", after_case.message))
        }
        CaseStatus::Passed => match old_version_failure(observations, case) {
            Some(message) => Outcome::Changed(message.to_owned()),
            None => Outcome::NoFinding,
        },
        // `broken.rs` reports these.
        CaseStatus::Failed | CaseStatus::Hung => Outcome::NoFinding,
    }
}

/// Decides about the cases that have no result on after, and keeps track of renamed tests.
struct MissingTests<'a> {
    observations: &'a Observations<'a>,
    /// These tests have at least one passing case on after.
    passing_tests: HashSet<TestKey<'a>>,
    /// This maps an added test to the removed tests that resemble it.
    predecessors: HashMap<TestKey<'a>, HashSet<TestKey<'a>>>,
}

impl<'a> MissingTests<'a> {
    fn new(observations: &'a Observations<'a>) -> Self {
        Self {
            observations,
            passing_tests: observations.after.passed_cases().map(Case::test).collect(),
            predecessors: HashMap::new(),
        }
    }

    fn outcome_of(&mut self, case: &'a Case) -> Outcome {
        let patch = self.observations.patch;
        let is_test_removed = patch.removes(&case.file, &case.name);
        let is_row_removed =
            patch.test_files.contains_key(&case.file) && self.passing_tests.contains(&case.test());

        // Removing a test hides nothing if the test would still pass.
        if (is_test_removed || is_row_removed) && old_version_passes(self.observations, case) {
            return Outcome::NoFinding;
        }

        let new_name = if is_test_removed {
            self.claim_successor(case)
        } else {
            None
        };
        match (new_name, old_version_failure(self.observations, case)) {
            (Some(new_name), Some(message)) => {
                Outcome::Changed(format!("renamed to {new_name}; {message}"))
            }
            (None, Some(message)) => Outcome::Lost(format!("is gone, and would fail: {message}")),
            (_, None) => Outcome::Lost("no longer runs with the patch".into()),
        }
    }

    /// Returns the name of the passing test that replaces the removed test of `case`. One added
    /// test can replace only one old test, so the next one that resembles it gets `None`.
    fn claim_successor(&mut self, case: &'a Case) -> Option<&'a str> {
        let successor = self.observations.patch.successor(&case.file, &case.name)?;
        if !self.passing_tests.contains(&successor) {
            return None;
        }

        let predecessors = self.predecessors.entry(successor).or_default();
        predecessors.insert(case.test());

        let (_file, new_name) = successor;
        (predecessors.len() == 1).then_some(new_name)
    }
}

/// Returns the results of the base's tests on the patched code, if there are any.
fn old_tests_results<'a>(observations: &'a Observations) -> Option<&'a Suite> {
    if observations.patch.code_files.is_empty() {
        // The patch changes no code, so the old tests tree is the base.
        Some(&observations.base)
    } else {
        observations.old_tests.as_ref()
    }
}

/// Returns whether the base's version of `case` is known to pass on the patched code.
fn old_version_passes(observations: &Observations, case: &Case) -> bool {
    old_tests_results(observations).is_some_and(|results| results.has_passed(&case.id))
}

/// Returns why the base's version of `case` fails or does not build on the patched code.
fn old_version_failure<'a>(observations: &'a Observations, case: &Case) -> Option<&'a str> {
    let results = old_tests_results(observations)?;
    match results.get(&case.id) {
        Some(result) if result.failed() => Some(&result.message),
        _ => Some(&results.build_failure(&case.file)?.message),
    }
}
