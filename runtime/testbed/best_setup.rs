//! Finds the way of setting up under which the base's tests do best.

use anyhow::Result;

use super::baseline::take_missing_baselines;
use super::install::install;
use super::installation::{DependencyDate, SetupChoice};
use super::progress::TestbedProgress;
use super::setup_choices::{cache_choice, do_recipes_differ, is_dating_possible};
use super::state::Testbed;
use crate::evidence::{Suite, is_base_healthy};
use crate::skills::CiLines;

/// How the base did under one way of setting up.
struct Trial {
    choice: SetupChoice,
    /// These are the results of each project, unless its set-up failed.
    baselines: Vec<Option<Suite>>,
    /// Tests that passed in a run that then died do not count.
    passed_count: usize,
    is_healthy: bool,
    is_finished: bool,
    /// This is true if every test ran and passed.
    is_flawless: bool,
    /// This is true if a step has made files that cannot be made again, so no patch could be verified.
    has_stale_files: bool,
}

/// Takes the baseline of each project that has none yet, so calling it again is cheap. If any
/// tests have to run, the base is left in the copy.
///
/// If another way of setting up might do better, this tries it and keeps the better one.
pub fn take_baselines(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    take_missing_baselines(testbed, progress)?;
    if testbed.is_choice_final {
        return Ok(());
    }
    testbed.is_choice_final = true;

    let mut search = Search {
        best: Trial::of(testbed),
        has_compared: !testbed.failed_choices.is_empty(),
        testbed,
        progress,
    };
    search.try_alternatives()?;
    search.keep_best()
}

/// Does the same as [`take_baselines`], but never reuses the results of an earlier run.
pub fn take_fresh_baselines(
    testbed: &mut Testbed,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    testbed.options.fresh_results = true;
    take_baselines(testbed, progress)
}

struct Search<'a> {
    testbed: &'a mut Testbed,
    progress: &'a dyn Fn(TestbedProgress),
    best: Trial,
    has_compared: bool,
}

impl Search<'_> {
    fn try_alternatives(&mut self) -> Result<()> {
        let mut needs_repair = !self.best.is_healthy;

        // Tests that CI leaves out of this job can still be broken by a patch.
        if self.best.choice.ci_lines == CiLines::All
            && let Some(trial) = self.try_ci_lines(CiLines::WithoutNarrowing)?
        {
            needs_repair &= !trial.is_healthy;
            if trial.is_finished && trial.passed_count > self.best.passed_count {
                self.best = trial;
            }
        }

        // A variable can fail or skip a few tests, where anything else from CI would break many.
        let suspects_variables = !self.best.is_flawless && self.has_ci_variables();
        let is_useless = self.best.passed_count == 0 || self.best.has_stale_files;
        if (needs_repair || suspects_variables || is_useless)
            && let Some(trial) = self.try_ci_lines(CiLines::None)?
        {
            let is_as_good = trial.passed_count == self.best.passed_count;
            let mends_stale_files = self.best.has_stale_files && !trial.has_stale_files;
            if trial.passed_count > self.best.passed_count || (is_as_good && mends_stale_files) {
                needs_repair &= !trial.is_healthy;
                self.best = trial;
            }
        }

        if needs_repair && is_dating_possible(self.testbed) {
            let choice = SetupChoice {
                date: DependencyDate::BaseDay,
                ..self.best.choice
            };
            if let Some(trial) = self.try_choice(choice)?
                && trial.passed_count > self.best.passed_count
            {
                self.best = trial;
            }
        }
        Ok(())
    }

    fn has_ci_variables(&self) -> bool {
        let runners = self.testbed.runners();
        let mut variables = runners.flat_map(|runner| runner.recipe.effective_variables());
        variables.any(|variable| variable.source.is_ci())
    }

    fn try_ci_lines(&mut self, ci_lines: CiLines) -> Result<Option<Trial>> {
        if !do_recipes_differ(self.testbed, ci_lines, self.best.choice.ci_lines) {
            return Ok(None);
        }
        self.try_choice(SetupChoice {
            ci_lines,
            ..self.best.choice
        })
    }

    /// Sets the base up in another way and runs its tests. Returns `None` if that does not work.
    fn try_choice(&mut self, choice: SetupChoice) -> Result<Option<Trial>> {
        if choice == self.best.choice || self.testbed.failed_choices.contains(&choice) {
            return Ok(None);
        }
        self.has_compared = true;

        let result = install(self.testbed, choice, self.progress)
            .and_then(|()| take_missing_baselines(self.testbed, self.progress));
        self.testbed.sandbox.interrupt.check()?;
        if let Err(error) = &result {
            tracing::debug!("one way of setting up failed: {error:#}");
        }
        Ok(result.is_ok().then(|| Trial::of(self.testbed)))
    }

    fn keep_best(self) -> Result<()> {
        if self.testbed.choice != self.best.choice {
            install(self.testbed, self.best.choice, self.progress)?;
            let projects = self.testbed.projects.iter_mut();
            for (project, baseline) in projects.zip(self.best.baselines) {
                project.baseline = baseline.filter(|_| project.setup_failure.is_none());
            }
            take_missing_baselines(self.testbed, self.progress)?;
        }

        // If nothing worked, the cause may lie outside the repository and be gone the next time.
        if self.has_compared && self.best.passed_count > 0 {
            cache_choice(self.testbed)?;
        }
        Ok(())
    }
}

impl Trial {
    fn of(testbed: &Testbed) -> Self {
        let projects = testbed.projects.iter();
        let baselines: Vec<_> = projects.map(|project| project.baseline.clone()).collect();
        let counted_suites = baselines
            .iter()
            .flatten()
            .filter(|suite| suite.unfinished.is_none() || suite.too_slow);

        // A further suite that does not work is left out, which needs no other set-up.
        let main_baselines = || {
            testbed
                .main_suites()
                .filter_map(|project| project.baseline.as_ref())
        };
        let may_have_failed_through_ci = testbed.main_suites().any(|project| {
            let mut sources = project.active_recipe.sources();
            project.setup_failure.is_some() && sources.any(|source| source.is_ci())
        });
        let generators = &testbed.base_installation().generators;
        Self {
            choice: testbed.choice,
            passed_count: counted_suites.map(|suite| suite.counts().passed).sum(),
            is_healthy: main_baselines().all(is_base_healthy) && !may_have_failed_through_ci,
            is_finished: main_baselines().all(|suite| suite.unfinished.is_none()),
            is_flawless: main_baselines().all(|suite| suite.counts().passed == suite.cases().len()),
            has_stale_files: !generators.unrepeatable_inputs.is_empty(),
            baselines,
        }
    }
}
