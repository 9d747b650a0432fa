//! Puts a project's finished runs side by side, which is the form in which the rules read them.

use std::collections::{HashMap, HashSet};

use super::align::Reference;
use super::findings::Finding;
use super::later_run::{LaterRun, Tally};
use super::observations::{Observations, TestRun};
use super::patch::PatchFacts;
use super::request::{Purpose, TestSelection, TreeKind};
use super::suite::{Case, TestKey};

/// The full runs on base and after, which both finished, and all the runs that followed them.
pub(super) struct Comparison<'a> {
    pub patch: &'a PatchFacts,
    pub observations: &'a Observations,
    /// This is what the two full runs selected.
    pub scope: &'a TestSelection,
    pub base: Reference<'a>,
    pub after: Reference<'a>,
    base_cases_by_after_id: HashMap<&'a str, &'a Case>,
    after_cases_by_base_id: HashMap<&'a str, &'a Case>,
    /// These cases of after are told apart only by a number, and may have changed places.
    renumbered_ids: HashSet<&'a str>,
    /// These tests have the same cases on base and after, under other ids.
    tests_with_unstable_ids: HashSet<TestKey<'a>>,
    tests_with_more_skips: HashSet<TestKey<'a>>,
    later_runs: Vec<LaterRun<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        patch: &'a PatchFacts,
        observations: &'a Observations,
        base_run: &'a TestRun,
        after_run: &'a TestRun,
    ) -> Self {
        let base = Reference::new(&base_run.suite);
        let after = Reference::new(&after_run.suite);

        let mut base_cases_by_after_id = HashMap::new();
        let mut after_cases_by_base_id = HashMap::new();
        for (case, partner) in after.suite.cases().iter().zip(base.pair(after.suite)) {
            if let Some(base_case) = partner {
                base_cases_by_after_id.insert(case.id.as_str(), base_case);
                after_cases_by_base_id.insert(base_case.id.as_str(), case);
            }
        }

        let mut later_runs = Vec::new();
        for run in &observations.runs {
            if !run.request.purpose.is_full_run() {
                let has_new_tests = run.request.tree.has_new_tests();
                let reference = if has_new_tests { &after } else { &base };
                later_runs.push(LaterRun::new(run, reference));
            }
        }

        let mut comparison = Self {
            patch,
            observations,
            scope: &base_run.request.selection,
            base,
            after,
            base_cases_by_after_id,
            after_cases_by_base_id,
            renumbered_ids: HashSet::new(),
            tests_with_unstable_ids: HashSet::new(),
            tests_with_more_skips: HashSet::new(),
            later_runs,
        };
        for case in after_run.suite.cases() {
            let is_first_row = comparison.after.rows(case.test())[0].id == case.id;
            if is_first_row && !case.is_outside_the_tests() {
                comparison.compare_ids(case.test());
            }
        }
        comparison
    }

    /// Notes how far the ids of one test can be relied on to name the same cases on both trees.
    fn compare_ids(&mut self, test: TestKey<'a>) {
        let base_rows = self.base.rows(test);
        let after_rows = self.after.rows(test);
        let has_kept_id = |row: &&&Case| {
            let partner = self.base_cases_by_after_id.get(row.id.as_str());
            partner.is_some_and(|partner| partner.reported_id() == row.reported_id())
        };
        let kept_id_count = after_rows.iter().filter(has_kept_id).count();
        let has_same_row_count = base_rows.len() == after_rows.len();
        let is_edited = self.patch.adds_or_edits(test);

        if self.skips_more_rows_than(test, test) {
            self.tests_with_more_skips.insert(test);
        }

        if has_same_row_count && !is_edited {
            // If only some ids are new, the patch may have replaced rows in the test's data.
            let (file, _) = test;
            let has_new_ids = kept_id_count < after_rows.len();
            if has_new_ids && (kept_id_count == 0 || !self.patch.may_change_tests_in(file)) {
                self.tests_with_unstable_ids.insert(test);
            }
        } else if !base_rows.is_empty() && kept_id_count >= base_rows.len().min(after_rows.len()) {
            // Rows that are numbered by position keep their ids when one is added or removed.
            let numbered_ids = numbered_ids(base_rows, after_rows);
            self.renumbered_ids.extend(numbered_ids);
        }
    }

    /// Returns the project's label, which each finding carries.
    pub fn label(&self) -> &'a str {
        self.observations.project.label()
    }

    /// Returns a finding about `case`, a case of after, which `message` explains.
    pub fn finding(&self, case: &'a Case, message: &str) -> Finding {
        Finding {
            new: self.is_new(case),
            ..Finding::for_case(self.label(), case, message)
        }
    }

    /// Returns the case of base that has the id or the place of `case`, a case of after.
    pub fn on_base(&self, case: &Case) -> Option<&'a Case> {
        self.base_cases_by_after_id.get(case.id.as_str()).copied()
    }

    /// Returns the case of after that has the id or the place of `case`, a case of base.
    pub fn on_after(&self, case: &Case) -> Option<&'a Case> {
        self.after_cases_by_base_id.get(case.id.as_str()).copied()
    }

    /// Does the same as [`Self::on_base`], but only if the two are surely the same case.
    pub fn same_case_on_base(&self, case: &'a Case) -> Option<&'a Case> {
        let base_case = self.on_base(case)?;
        let is_same = !self.may_be_renumbered(case) && !self.replaces(case, base_case);
        is_same.then_some(base_case)
    }

    /// Returns whether `case`, a case of after, may have had another number on the base.
    pub fn may_be_renumbered(&self, case: &Case) -> bool {
        self.renumbered_ids.contains(case.id.as_str())
    }

    /// Returns whether after skips more of the test's rows than the base does.
    pub fn skips_more_rows(&self, test: TestKey<'a>) -> bool {
        self.tests_with_more_skips.contains(&test)
    }

    /// Returns whether `test` has more skipped rows on after than `old_test` has on the base.
    pub fn skips_more_rows_than(&self, test: TestKey<'a>, old_test: TestKey<'a>) -> bool {
        let count_skips = |rows: &[&Case]| rows.iter().filter(|row| row.skipped()).count();
        count_skips(self.after.rows(test)) > count_skips(self.base.rows(old_test))
    }

    /// Returns whether `case` is another row than `base_case`, and only stands in its place.
    pub fn replaces(&self, case: &'a Case, base_case: &Case) -> bool {
        case.reported_id() != base_case.reported_id()
            && !self.tests_with_unstable_ids.contains(&case.test())
    }

    /// Returns whether the patch added `case`, a case of after.
    pub fn is_new(&self, case: &'a Case) -> bool {
        if case.is_outside_the_tests() {
            return false;
        }
        if let Some(base_case) = self.on_base(case) {
            return self.replaces(case, base_case);
        }
        // An old test is missing from the base's results too if its file did not build there. Only
        // the source can then tell whether the test is new.
        self.base.unbuilt.covering(&case.file).is_none() || self.patch.adds_or_edits(case.test())
    }

    pub fn runs_on(&self, tree: TreeKind) -> impl Iterator<Item = &LaterRun<'a>> {
        let runs = self.later_runs.iter();
        runs.filter(move |run| run.request.tree == tree)
    }

    pub fn runs_for(&self, purpose: Purpose) -> impl Iterator<Item = &LaterRun<'a>> {
        let runs = self.later_runs.iter();
        runs.filter(move |run| run.request.purpose == purpose)
    }

    /// Counts the results of `case` in the runs on `tree` that left out the rest of the suite.
    pub fn alone(&self, tree: TreeKind, case: &Case) -> Tally {
        self.tally(tree, &[Purpose::RepeatAlone, Purpose::CheckCache], case)
    }

    /// Counts the results of `case` in the repeats of the whole scope on `tree`.
    pub fn in_suite(&self, tree: TreeKind, case: &Case) -> Tally {
        self.tally(tree, &[Purpose::RepeatAll], case)
    }

    /// Counts the results of `case` in the runs on `tree` that have one of `purposes`.
    pub fn tally(&self, tree: TreeKind, purposes: &[Purpose], case: &Case) -> Tally {
        let mut tally = Tally::default();
        for run in self.runs_on(tree) {
            if purposes.contains(&run.request.purpose) {
                tally.count(run, case);
            }
        }
        tally
    }

    /// Returns how `case`, a case of base, did on the patched code, if that is known. A failure
    /// from a run that did not finish is known, and a pass is not.
    pub fn old_version(&self, case: &'a Case) -> Option<&'a Case> {
        // If the patch changes no code, the old tests tree is the base.
        if self.patch.code_files.is_empty() {
            return Some(case);
        }
        let results = self.runs_on(TreeKind::OldTests).filter_map(|run| {
            let result = run.result(case)?;
            (result.failed() || run.is_finished()).then_some(result)
        });
        results.max_by_key(|result| result.failed())
    }
}

/// Returns the ids of those `after_rows` that only a number tells from another row of their test.
fn numbered_ids<'a>(base_rows: &[&Case], after_rows: &[&'a Case]) -> Vec<&'a str> {
    let without_digits = |row: &Case| row.reported_id().replace(|c: char| c.is_ascii_digit(), "");

    let most_rows = if base_rows.len() > after_rows.len() {
        base_rows
    } else {
        after_rows
    };
    let mut counts: HashMap<String, usize> = HashMap::new();
    for row in most_rows {
        *counts.entry(without_digits(row)).or_default() += 1;
    }

    after_rows
        .iter()
        .filter(|row| counts.get(&without_digits(row)) > Some(&1))
        .map(|row| row.id.as_str())
        .collect()
}
