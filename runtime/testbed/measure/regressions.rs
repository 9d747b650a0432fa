//! Sorts what fails with the patch into broken, already failing and flaky.

use std::path::Path;

use anyhow::Result;

use super::fixes::Fixes;
use super::{FullRuns, Measurement, RUNS_TO_BE_STEADY, Side};
use crate::evidence::Evidence;
use crate::evidence::findings::Finding;
use crate::evidence::suite::{Case, Status};

impl Measurement<'_> {
    pub(super) fn find_regressions(
        &mut self,
        runs: &FullRuns,
        fixes: &Fixes,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let FullRuns { base, after } = runs;
        for failure in &after.build_failures {
            let finding = self.unit_finding(&failure.path, &failure.message);
            let silenced = |old: &Case| {
                old.passed()
                    && Path::new(&old.file).starts_with(&failure.path)
                    && after.get(&old.id).is_none()
            };
            if base.build_failure(&failure.path).is_some() && !base.cases().iter().any(silenced) {
                evidence.already_failing.push(finding);
            } else {
                let new =
                    !failure.path.is_empty() && self.bench.base.entry(&failure.path).is_none();
                evidence.broken.push(Finding { new, ..finding });
            }
        }

        let flaky = self.flaky_on_base(runs, fixes)?;
        let is_flaky = |case: &Case| flaky.iter().any(|known| known.id == case.id);
        let failing = || {
            after
                .cases()
                .iter()
                .filter(|case| case.failed() && !is_flaky(case))
        };
        // They stay broken, but whoever mends them should know that they do not always fail.
        let fell = |case: &&Case| {
            case.status == Status::Failed && base.get(&case.id).is_some_and(Case::passed)
        };
        let again = self.repeat(
            Side::After,
            &failing().filter(fell).collect::<Vec<_>>(),
            1,
            after,
        )?;
        for case in failing() {
            let new = runs.is_new(case, self.patch);
            let passes_again = again
                .iter()
                .any(|suite| suite.get(&case.id).is_some_and(Case::passed));
            let remark = if passes_again {
                "(passed when run again) "
            } else {
                ""
            };
            let finding = Finding {
                new,
                ..self.finding(case, &format!("{remark}{}", case.message))
            };
            if base.get(&case.id).map_or(!new, Case::failed) || self.only_renumbered(runs, case) {
                evidence.already_failing.push(finding);
            } else {
                evidence.broken.push(finding);
            }
        }
        for case in fixes.unsteady.iter().filter(|case| !is_flaky(case)) {
            let finding = self.finding(case, "passes only some of the time with the patch");
            evidence.broken.push(Finding {
                new: runs.is_new(case, self.patch),
                ..finding
            });
        }
        evidence.flaky.extend(
            flaky
                .iter()
                .map(|case| self.finding(case, "gives both results on the base")),
        );
        let lucky = fixes.lucky.iter().filter(|case| !is_flaky(case));
        evidence.flaky.extend(
            lucky.map(|case| self.finding(case, "fails only some of the time without the fix")),
        );
        Ok(())
    }

    /// A row added to a test's parameters shifts the ids of the rows below, failing ones included.
    fn only_renumbered(&self, runs: &FullRuns, case: &Case) -> bool {
        let is_same_test = |other: &&Case| (&other.file, &other.name) == (&case.file, &case.name);
        let is_alike = |other: &&Case| {
            other.failed() && other.message.lines().next() == case.message.lines().next()
        };
        let [base, after] =
            [&runs.base, &runs.after].map(|suite| suite.cases().iter().filter(is_same_test));
        // With as many rows as before, one may have been mended and another broken.
        self.patch.adds_or_edits(&case.file, &case.name)
            && base.clone().count() != after.clone().count()
            && after.filter(is_alike).count() <= base.filter(is_alike).count()
    }

    /// Runs the base again for each of its tests whose result moved and that is not a proven fix.
    fn flaky_on_base(&mut self, runs: &FullRuns, fixes: &Fixes) -> Result<Vec<Case>> {
        let moved = |old: &&Case| {
            let flipped =
                |new: &Case| (old.passed() && new.failed()) || (old.failed() && new.passed());
            (runs.after.get(&old.id).is_some_and(flipped)
                || fixes.unsteady.iter().any(|case| case.id == old.id))
                && fixes.fixed.iter().all(|fixed| fixed.id != old.id)
        };
        let suspects: Vec<&Case> = runs.base.cases().iter().filter(moved).collect();
        let again = self.repeat(Side::Base, &suspects, RUNS_TO_BE_STEADY, &runs.base)?;
        let ever = |id: &str, result: fn(&Case) -> bool| {
            again.iter().any(|suite| suite.get(id).is_some_and(result))
        };
        Ok(suspects
            .into_iter()
            .filter(|case| ever(&case.id, Case::passed) && ever(&case.id, Case::failed))
            .cloned()
            .collect())
    }
}
