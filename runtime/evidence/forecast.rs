//! Foresees the runs that the rules will ask for, so that they can be made beside another run.
//!
//! The rules are asked in the usual way, and each result that is not known yet is taken to be that
//! of a sound fix. A wrong forecast costs only time, because the rules still get every run that
//! they ask for.
//!
//! A busy machine can make a test fail. So a failure that speaks for the patch is always seen once
//! with nothing beside it: in the base's full run, or in the last repeat on before. Only a hang is
//! waited for once, since its time limit leaves room for that. `classify/load.rs` sees to the
//! failures that speak against the patch.

use super::classify::STEADY_RUN_COUNT;
use super::next_runs::next_runs;
use super::observations::{Observations, TestRun};
use super::patch::PatchFacts;
use super::request::{Purpose, RunRequest, TreeKind};
use super::suite::{Case, CaseStatus, Suite};

const MAX_EARLY_RUNS_ON_BEFORE: usize = STEADY_RUN_COUNT - 1;

/// Returns the runs that are likely to be asked for, that may be made early, and that are not among
/// `early_runs` yet. `observations` must have the base's full run, and may have that on after.
pub fn likely_runs(
    patch: &PatchFacts,
    observations: &Observations,
    early_runs: &[TestRun],
) -> Vec<RunRequest> {
    let mut forecast = Forecast {
        patch,
        early_runs,
        unused_runs: early_runs.iter().collect(),
        // Nothing but a run shows which tests read a changed support file.
        knows_candidates: observations.full_after_run().is_some()
            || !observations.test_files.is_empty()
            || patch.support_files.is_empty(),
        observations: observations.clone(),
        likely_runs: Vec::new(),
    };
    loop {
        let requests = next_runs(patch, &forecast.observations);
        if requests.is_empty() {
            return forecast.likely_runs;
        }
        for request in requests {
            let Some(suite) = forecast.answer(&request) else {
                return forecast.likely_runs;
            };
            let run = TestRun::new(request, suite);
            forecast.observations.runs.push(run);
        }
    }
}

struct Forecast<'a> {
    patch: &'a PatchFacts,
    /// These have the expected results beside the real ones.
    observations: Observations,
    early_runs: &'a [TestRun],
    /// These early runs have answered no request yet.
    unused_runs: Vec<&'a TestRun>,
    /// This is false while it is only a guess which tests fail on before.
    knows_candidates: bool,
    likely_runs: Vec<RunRequest>,
}

impl Forecast<'_> {
    /// Returns the real or the expected result of a run. It returns `None` once the rules look into
    /// a problem, because those runs must have the machine to themselves.
    fn answer(&mut self, request: &RunRequest) -> Option<Suite> {
        let mut unused_runs = self.unused_runs.iter();
        if let Some(index) = unused_runs.position(|run| run.request.asks_the_same(request)) {
            return Some(self.unused_runs.remove(index).suite.clone());
        }
        if request.is_full_run_on_after() {
            return self.expected_full_run();
        }

        let suite = self.expected_repeat(request)?;
        let has_failure = suite.failed_cases().next().is_some();
        let may_run_early = match (request.purpose, request.tree) {
            (Purpose::CheckCache | Purpose::OldTests, _) => true,
            (Purpose::FindFix | Purpose::RepeatAlone, TreeKind::Before) => {
                self.knows_candidates && self.early_count_on_before() < MAX_EARLY_RUNS_ON_BEFORE
            }
            (Purpose::RepeatAlone, TreeKind::After) if !has_failure => self.knows_candidates,
            (Purpose::RepeatAlone, TreeKind::Base) if has_failure => true,
            _ => return None,
        };
        if may_run_early {
            self.likely_runs.push(request.clone());
        }
        self.knows_candidates &= request.purpose != Purpose::FindFix;
        Some(suite)
    }

    fn early_count_on_before(&self) -> usize {
        let requests = self.early_runs.iter().map(|run| &run.request);
        requests
            .chain(&self.likely_runs)
            .filter(|request| request.tree == TreeKind::Before)
            .count()
    }

    /// Expects the selected tests to end as they did in the main run on the same tree.
    fn expected_repeat(&self, request: &RunRequest) -> Option<Suite> {
        let observations = &self.observations;
        let model = match (request.tree, request.purpose) {
            (TreeKind::Base | TreeKind::OldTests, _) => observations.full_base_run(),
            (TreeKind::After, _) | (_, Purpose::FindFix) => observations.full_after_run(),
            (TreeKind::Before, _) => observations.runs_for(Purpose::FindFix).last(),
        }?;

        let mut suite = Suite::default();
        suite.build_failures = model.suite.build_failures.clone();
        suite.unfinished = model.suite.unfinished.clone();
        for case in model.suite.cases() {
            if request.selection.includes(case) {
                suite.add(case.clone());
            }
        }
        Some(suite)
    }

    /// Expects after to have the base's results, apart from the patch's own tests, which pass.
    fn expected_full_run(&self) -> Option<Suite> {
        let base = &self.observations.full_base_run()?.suite;
        let patch = self.patch;
        let mut suite = Suite::default();
        suite.build_failures = base.build_failures.clone();

        // A fix that comes without tests has to mend one that fails.
        let mends_old_failures = patch.test_files.is_empty() && patch.support_files.is_empty();
        for case in base.cases() {
            if mends_old_failures && case.failed() {
                suite.add(passing(case));
            } else if !patch.test_files.contains_key(&case.file) {
                suite.add(case.clone());
            }
        }

        for file in &self.observations.test_files {
            for case in self.cases_in_changed_file(file, base) {
                let stays_red = base.has_failed(&case.id) && !patch.adds_or_edits(case.test());
                let turns_green = case.failed() && !stays_red;
                suite.add(if turns_green { passing(&case) } else { case });
            }
        }
        Some(suite)
    }

    /// Returns the cases that a run on before has shown, or else those that the sources suggest.
    fn cases_in_changed_file(&self, file: &str, base: &Suite) -> Vec<Case> {
        let cases_of = |suite: &Suite| -> Vec<Case> {
            let cases = suite.cases().iter();
            cases.filter(|case| case.file == file).cloned().collect()
        };
        let mut early_runs = self.early_runs.iter();
        let search = early_runs.find(|run| run.request.purpose == Purpose::FindFix);
        let seen_cases = search.map(|run| cases_of(&run.suite)).unwrap_or_default();
        if !seen_cases.is_empty() {
            return seen_cases;
        }

        let mut cases = cases_of(base);
        // An old file without results belongs to another suite.
        if cases.is_empty() && !self.patch.added_files.contains(file) {
            return cases;
        }
        cases.retain(|case| !self.patch.removes(case.test()));
        if let Some(test_file) = self.patch.test_files.get(file) {
            let names = test_file.patched_sources.keys();
            for name in names.filter(|name| test_file.adds(name)) {
                let id = format!("{file} {name}");
                let status = CaseStatus::Passed;
                cases.push(Case::new(id, (file, name), status, String::new()));
            }
        }
        cases
    }
}

fn passing(case: &Case) -> Case {
    Case {
        status: CaseStatus::Passed,
        ..case.clone()
    }
}
