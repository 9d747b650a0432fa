//! Decides whether a test that passed on the base is `lost` or `changed`.
//!
//! A patch can hide a regression by editing, skipping or deleting the test that would catch it. So
//! these rules also look at how the old version of each test does on the patched code.

use std::collections::{HashMap, HashSet};

use crate::evidence::comparison::Comparison;
use crate::evidence::findings::{Finding, Findings};
use crate::evidence::renames::ChangedTests;
use crate::evidence::request::TreeKind;
use crate::evidence::similarity::{similarity_if_at_least, words};
use crate::evidence::suite::{Case, Suite, TestKey};

/// A title in which only a value has changed keeps at least this share of its words.
const MIN_TITLE_SIMILARITY: f32 = 0.5;

/// What became of a test that passed on the base. The text is the cause that the report gives.
enum Outcome {
    NoFinding,
    Lost(String),
    Changed(String),
}

/// Accounts for every test that passed on the base, apart from those that fail on after.
pub(super) fn add_losses(comparison: &Comparison, findings: &mut Findings) {
    let label = comparison.label();
    let missing_tests = MissingTests::new(comparison);
    let unfinished_cause = unfinished_old_tests_cause(comparison);
    let mut is_unfinished_run_reported = false;

    for case in comparison.base.suite.passed_cases() {
        let after_case = comparison.on_after(case);
        let outcome = match after_case {
            Some(after_case) => outcome_of_present_case(comparison, case, after_case),
            // `unbuilt.rs` reports a file that does not build, once for all of its tests.
            None if comparison.after.unbuilt.covering(&case.file).is_some() => continue,
            None => missing_tests.outcome_of(case),
        };

        match outcome {
            Outcome::Lost(cause) => findings.lost.push(Finding::for_case(label, case, &cause)),
            Outcome::Changed(cause) => findings
                .changed
                .push(Finding::for_case(label, case, &cause)),
            Outcome::NoFinding => {
                // An edited test may be the one that kept the old tests from finishing.
                if let Some(cause) = &unfinished_cause
                    && comparison.patch.adds_or_edits(case.test())
                    && after_case.is_some_and(Case::passed)
                {
                    findings.changed.push(Finding::for_case(label, case, cause));
                    is_unfinished_run_reported = true;
                }
            }
        }
    }

    if let Some(cause) = &unfinished_cause
        && !is_unfinished_run_reported
    {
        findings.changed.push(Finding::for_path(label, "", cause));
    }
}

/// Returns what to report if the old tests were run on the patched code and did not finish.
fn unfinished_old_tests_cause(comparison: &Comparison) -> Option<String> {
    let last_run = comparison.runs_on(TreeKind::OldTests).last()?;
    let problem = last_run.suite.unfinished.as_ref()?;
    Some(format!("the old tests did not finish: {problem}"))
}

/// Decides about a case whose id or place is still there on after.
fn outcome_of_present_case<'a>(
    comparison: &Comparison<'a>,
    case: &'a Case,
    after_case: &'a Case,
) -> Outcome {
    let may_be_renumbered = comparison.may_be_renumbered(after_case);
    let may_be_another_row = may_be_renumbered || comparison.replaces(after_case, case);
    if may_be_another_row
        && !after_case.skipped()
        && comparison.old_version(case).is_some_and(Case::skipped)
    {
        return Outcome::Lost("is skipped with the patch, under another number".into());
    }

    // `blame.rs` reports a failure. If rows have shifted, though, that may be another row's.
    if after_case.is_disputed || (after_case.failed() && !may_be_renumbered) {
        return Outcome::NoFinding;
    }
    if after_case.skipped() {
        return Outcome::Lost(format!("is skipped with the patch: {}", after_case.message));
    }

    let Some(message) = old_version_failure(comparison, case) else {
        return Outcome::NoFinding;
    };
    let row_count = comparison.after.rows(after_case.test()).len();
    let old_row_count = comparison.base.rows(case.test()).len();
    if may_be_renumbered && row_count < old_row_count {
        Outcome::Lost(format!("may be gone, and would fail: {message}"))
    } else if may_be_renumbered && comparison.skips_more_rows(case.test()) {
        Outcome::Lost(format!(
            "may be skipped under another number, and would fail: {message}"
        ))
    } else if comparison.patch.redefines(case.test()) && row_count <= old_row_count {
        Outcome::Lost(format!(
            "is hidden by a test of the same name, and would fail: {message}"
        ))
    } else if after_case.failed() && row_count == old_row_count {
        Outcome::NoFinding
    } else if comparison.replaces(after_case, case) {
        Outcome::Changed(format!("replaced by {}; {message}", after_case.id))
    } else {
        Outcome::Changed(message.to_owned())
    }
}

/// Decides about the cases that have no result on after.
struct MissingTests<'c, 'a> {
    comparison: &'c Comparison<'a>,
    /// These tests have at least one passing case on after.
    passing_tests: HashSet<TestKey<'a>>,
    /// This maps a removed test that would fail to the added test that resembles it.
    successors: HashMap<TestKey<'a>, TestKey<'a>>,
    /// This maps the id of a case whose title the code computes to that case on after.
    retitled_cases: HashMap<&'a str, &'a Case>,
}

impl<'c, 'a> MissingTests<'c, 'a> {
    fn new(comparison: &'c Comparison<'a>) -> Self {
        let patch = comparison.patch;
        let failing_removed_tests: HashSet<TestKey> = comparison
            .base
            .suite
            .passed_cases()
            .filter(|case| patch.removes(case.test()) && comparison.on_after(case).is_none())
            .filter(|case| old_version_failure(comparison, case).is_some())
            .map(Case::test)
            .collect();
        let changed_tests = ChangedTests::new(patch, &comparison.observations.test_files);

        let passing_cases = comparison.after.suite.passed_cases();
        Self {
            comparison,
            passing_tests: passing_cases.map(Case::test).collect(),
            successors: changed_tests.successors(&failing_removed_tests),
            retitled_cases: retitled_cases(comparison),
        }
    }

    fn outcome_of(&self, case: &'a Case) -> Outcome {
        let patch = self.comparison.patch;
        if let Some(successor) = self.retitled_cases.get(case.id.as_str()) {
            return Outcome::Changed(format!("is now called {}", successor.name));
        }

        let has_other_rows = !self.comparison.after.rows(case.test()).is_empty();
        let is_row_removed = has_other_rows && patch.test_files.contains_key(&case.file);

        // Removing a test hides nothing if the test would still pass.
        let would_pass = self.comparison.old_version(case).is_some_and(Case::passed);
        if would_pass && (patch.removes(case.test()) || is_row_removed) {
            return Outcome::NoFinding;
        }

        let Some(message) = old_version_failure(self.comparison, case) else {
            return Outcome::Lost("no longer runs with the patch".into());
        };
        let successor = self.successors.get(&case.test());
        match successor.filter(|successor| self.passing_tests.contains(successor)) {
            Some(&successor) if self.comparison.skips_more_rows_than(successor, case.test()) => {
                let (_, new_name) = successor;
                Outcome::Lost(format!(
                    "may be skipped as {new_name}, and would fail: {message}"
                ))
            }
            Some((_, new_name)) => Outcome::Changed(format!("renamed to {new_name}; {message}")),
            None => Outcome::Lost(format!("is gone, and would fail: {message}")),
        }
    }
}

/// Pairs the cases whose titles hold a value of the code, such as a constant that the fix changes.
///
/// The patch must not change the tests of their file. That file must have as many cases on after as
/// on base, and a similar title must pass in the very place of the old one.
fn retitled_cases<'a>(comparison: &Comparison<'a>) -> HashMap<&'a str, &'a Case> {
    let cases_by_file = |suite: &'a Suite| {
        let mut cases: HashMap<&str, Vec<&Case>> = HashMap::new();
        for case in suite.cases() {
            cases.entry(&case.file).or_default().push(case);
        }
        cases
    };
    let after_cases = cases_by_file(comparison.after.suite);

    let mut retitled_cases = HashMap::new();
    for (file, old_cases) in cases_by_file(comparison.base.suite) {
        let Some(new_cases) = after_cases.get(file) else {
            continue;
        };
        if comparison.patch.may_change_tests_in(file) || new_cases.len() != old_cases.len() {
            continue;
        }
        for (old, &new) in old_cases.into_iter().zip(new_cases) {
            let is_replaced = comparison.on_after(old).is_none() && comparison.is_new(new);
            if is_replaced && new.passed() && have_similar_titles(old, new) {
                retitled_cases.insert(old.id.as_str(), new);
            }
        }
    }
    retitled_cases
}

fn have_similar_titles(old: &Case, new: &Case) -> bool {
    // A number may be joined to a word, as in `limit10`.
    let [old_title, new_title] = [old, new].map(|case| case.name.replace(char::is_numeric, " "));
    similarity_if_at_least(MIN_TITLE_SIMILARITY, &words(&old_title), &words(&new_title)).is_some()
}

/// Returns why the base's version of `case` fails or does not build on the patched code.
fn old_version_failure<'a>(comparison: &Comparison<'a>, case: &'a Case) -> Option<&'a str> {
    if let Some(result) = comparison.old_version(case) {
        return result.failed().then_some(&result.message);
    }
    let mut runs = comparison.runs_on(TreeKind::OldTests);
    let failure = runs.find_map(|run| run.unbuilt.covering(&case.file))?;
    Some(&failure.message)
}
