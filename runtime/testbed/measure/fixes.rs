//! Finds the tests that fail without the fix and pass with it, every time.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{FullRuns, Measurement, RUNS_TO_BE_STEADY, Side};
use crate::evidence::findings::{Basis, Finding};
use crate::evidence::suite::{Case, Status, Suite};
use crate::plugin::contract::Selection;

#[derive(Default)]
pub struct Fixes {
    pub fixed: Vec<Finding>,
    /// Passed in the whole suite on after, and then gave both results there.
    pub unsteady: Vec<Case>,
    /// Failed on before only some of the time.
    pub lucky: Vec<Case>,
}

impl Measurement<'_> {
    pub(super) fn find_fixes(&mut self, runs: &FullRuns) -> Result<Fixes> {
        let patch = self.patch;
        if patch.before.id() == patch.after.id() {
            return Ok(Fixes::default());
        }
        let passing = || runs.after.cases().iter().filter(|case| case.passed());
        let likely = passing().filter(|case| {
            patch.test_files.contains_key(&case.file)
                || !runs.base.get(&case.id).is_some_and(Case::passed)
        });
        let files: BTreeSet<String> = likely.map(|case| case.file.clone()).collect();
        let mut fixes = Fixes::default();
        if !files.is_empty() {
            fixes = self.fixes_among(runs, Selection::Files(files.into_iter().collect()))?;
        }
        // Changed test data may be read by any test.
        if fixes.fixed.is_empty()
            && fixes.unsteady.is_empty()
            && !patch.support_files.is_empty()
            && passing().count() > 0
        {
            fixes = self.fixes_among(runs, self.scope.clone())?;
        }
        Ok(fixes)
    }

    fn fixes_among(&mut self, runs: &FullRuns, selection: Selection) -> Result<Fixes> {
        let asked = |case: &&Case| !matches!(&selection, Selection::Files(files) if !files.contains(&case.file));
        let before = self
            .run(Side::Before, selection.clone())?
            .aligned_with(&runs.after);
        let passing = runs
            .after
            .cases()
            .iter()
            .filter(|case| case.passed())
            .filter(asked);
        let candidates: Vec<_> = passing
            .filter_map(|case| Some((case, self.failure(runs, &before, case)?)))
            .collect();

        // The same selection runs on both trees, so a test that fails only because it runs without
        // its neighbours is not taken for a fix. Waiting for a hang again would teach nothing.
        let hung = |case: &Case| {
            before
                .get(&case.id)
                .is_some_and(|case| case.status == Status::Hung)
        };
        let cases: Vec<&Case> = candidates.iter().map(|(case, _)| *case).collect();
        let prompt: Vec<&Case> = cases.iter().copied().filter(|case| !hung(case)).collect();
        let befores = self.repeat(Side::Before, &prompt, RUNS_TO_BE_STEADY - 1, &runs.after)?;
        let afters = self.repeat(Side::After, &cases, RUNS_TO_BE_STEADY - 1, &runs.after)?;

        let mut fixes = Fixes::default();
        for (case, (basis, message)) in candidates {
            let passed = |after: &&Suite| {
                after.unfinished.is_none() && after.get(&case.id).is_some_and(Case::passed)
            };
            let passes = afters.iter().filter(passed).count();
            if passes > 0 && passes < afters.len() {
                fixes.unsteady.push(case.clone());
            } else if !hung(case)
                && befores
                    .iter()
                    .any(|again| self.failure(runs, again, case).is_none())
            {
                fixes.lucky.push(case.clone());
            } else if passes == afters.len() {
                let new = runs.is_new(case, self.patch);
                fixes.fixed.push(Finding {
                    basis: Some(basis),
                    new,
                    ..self.finding(case, &message)
                });
            }
        }
        Ok(fixes)
    }

    /// How `case` failed on `before`, if it did in a way that counts.
    fn failure(&self, runs: &FullRuns, before: &Suite, case: &Case) -> Option<(Basis, String)> {
        if let Some(result) = before.get(&case.id) {
            return (result.status == Status::Hung
                || result.failed() && before.unfinished.is_none())
            .then(|| (Basis::Test, result.message.clone()));
        }
        // A runner that reports only at its end cannot say which test died.
        let died = before.unfinished.as_ref().filter(|_| {
            before
                .cases()
                .iter()
                .all(|case| case.status != Status::Hung)
        });
        let message = before
            .build_failure(&case.file)
            .map(|failure| &failure.message)
            .or(died)?;
        let added = runs.is_new(case, self.patch) && self.patch.test_files.contains_key(&case.file);
        (added || self.patch.adds_or_edits(&case.file, &case.name))
            .then(|| (Basis::Build, message.clone()))
    }
}
