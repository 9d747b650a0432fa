//! Finds what the patch did to the base's passing tests, by running their old versions on the
//! patched code, and which of its own tests never ran.

use std::collections::HashSet;

use anyhow::Result;

use super::{FullRuns, Measurement, Side};
use crate::evidence::Evidence;
use crate::evidence::findings::Finding;
use crate::evidence::suite::{Case, Status, Suite};
use crate::plugin::contract::Selection;

impl Measurement<'_> {
    pub(super) fn find_losses(&mut self, runs: &FullRuns, evidence: &mut Evidence) -> Result<()> {
        let FullRuns { base, after } = runs;
        let old = self.old_tests_on_new_code(runs)?;
        let passing: HashSet<(&str, &str)> = after
            .cases()
            .iter()
            .filter(|case| case.passed())
            .map(|case| (&*case.file, &*case.name))
            .collect();
        let mut successors = HashSet::new();

        for case in base
            .cases()
            .iter()
            .filter(|case| case.passed() && after.build_failure(&case.file).is_none())
        {
            let (file, name) = (case.file.as_str(), case.name.as_str());
            let old_result = old.get(&case.id);
            let old_failure = old_result
                .filter(|result| result.failed())
                .map(|result| &result.message);
            let old_failure =
                old_failure.or(old.build_failure(file).map(|failure| &failure.message));
            match after.get(&case.id) {
                Some(now) if now.status == Status::Skipped => {
                    evidence.lost.push(
                        self.finding(case, &format!("is skipped with the patch: {}", now.message)),
                    );
                }
                Some(now) if now.passed() => evidence
                    .changed
                    .extend(old_failure.map(|why| self.finding(case, why))),
                Some(_) => {}
                None => {
                    let lost_a_parameter =
                        self.patch.test_files.contains_key(file) && passing.contains(&(file, name));
                    let removed = self.patch.removes(file, name);
                    if (removed || lost_a_parameter) && old_result.is_some_and(Case::passed) {
                        continue;
                    }
                    // One new test can stand in for only one old one.
                    let successor = self
                        .patch
                        .successor(file, name)
                        .filter(|test| removed && passing.contains(test));
                    let successor = successor.filter(|test| {
                        successors.insert((*test, (file, name)));
                        successors.iter().filter(|(taken, _)| taken == test).count() == 1
                    });
                    match (successor, old_failure) {
                        (Some((_, renamed)), Some(why)) => {
                            evidence
                                .changed
                                .push(self.finding(case, &format!("renamed to {renamed}; {why}")));
                        }
                        (_, Some(why)) => evidence
                            .lost
                            .push(self.finding(case, &format!("is gone, and would fail: {why}"))),
                        (_, None) => evidence
                            .lost
                            .push(self.finding(case, "no longer runs with the patch")),
                    }
                }
            }
        }
        Ok(())
    }

    /// The patch's tests that show nothing, since they gave no result.
    pub(super) fn find_not_run(&self, runs: &FullRuns) -> Vec<Finding> {
        let (after, mut found) = (&runs.after, Vec::new());
        let own = self
            .patch
            .test_files
            .iter()
            .filter(|(file, _)| self.bench.owner(file.as_ref()) == Some(self.project));
        for (file, tests) in own {
            // Some runners can only guess at a test's file.
            let ran = after
                .cases()
                .iter()
                .any(|case| case.file == *file || self.patch.adds_or_edits(file, &case.name));
            if !ran
                && tests
                    .patched
                    .keys()
                    .any(|name| self.patch.adds_or_edits(file, name))
            {
                let cause = match after.build_failure(file) {
                    None => "the runner takes up no test of this file",
                    Some(_) if runs.base.build_failure(file).is_some() => {
                        "it does not build on the base either"
                    }
                    Some(_) => continue,
                };
                found.push(self.unit_finding(file, cause));
            }
        }
        let skipped = after
            .cases()
            .iter()
            .filter(|case| case.status == Status::Skipped);
        for case in skipped.filter(|case| runs.is_new(case, self.patch)) {
            let cause = format!("is skipped: {}", case.message);
            found.push(Finding {
                new: true,
                ..self.finding(case, cause.trim_end_matches([':', ' ']))
            });
        }
        found
    }

    /// Empty where the patch leaves every old test as it was.
    fn old_tests_on_new_code(&mut self, runs: &FullRuns) -> Result<Suite> {
        let patch = self.patch;
        let has_old_tests =
            |file: &&String| runs.base.cases().iter().any(|case| case.file == **file);
        let edited: Vec<String> = patch
            .test_files
            .keys()
            .filter(has_old_tests)
            .cloned()
            .collect();
        let selection = match (patch.support_files.is_empty(), edited.is_empty()) {
            _ if patch.code_files.is_empty() => return Ok(runs.base.clone()),
            (true, true) => return Ok(Suite::default()),
            (true, false) => Selection::Files(edited),
            (false, _) => self.scope.clone(),
        };
        Ok(self
            .run(Side::OldTests, selection)?
            .aligned_with(&runs.base))
    }
}
