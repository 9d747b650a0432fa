//! Makes the test runs that the rules ask for, for one project and one patch.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::early_runs::{run_with_early_runs, should_run_early};
use super::short_limit::{proves_hang, with_short_limit};
use super::single_run::{Subject, observation};
use crate::evidence::{
    Observations, Purpose, RunRequest, TestRun, TestSelection, TreeKind, next_runs,
};
use crate::testbed::affected::files_of_project;
use crate::testbed::baseline::retake_baseline;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::project::Project;
use crate::testbed::related_tests::files_for_slow_suite;
use crate::testbed::state::Testbed;

/// What all the test runs for one project and one patch have in common.
pub(super) struct ProjectRuns<'a> {
    pub testbed: &'a mut Testbed,
    /// This works in the second copy. It is opened for the first project that has a use for it.
    pub second_testbed: &'a mut Option<Testbed>,
    pub subject: Subject<'a>,
    /// These runs have been made, and the rules have not asked for them yet.
    pub early_runs: Vec<TestRun>,
    pub progress: &'a dyn Fn(TestbedProgress),
}

impl ProjectRuns<'_> {
    /// Makes runs until the rules ask for no more, and returns all of their results.
    pub fn observe_all(&mut self) -> Result<Observations> {
        if let Some(failure) = &self.project().setup_failure {
            return Err(failure.clone().into());
        }

        let mut observations = self.start_observations();
        loop {
            let requests = next_runs(&self.subject.patch.facts, &observations);
            if requests.is_empty() && !self.add_unasked_runs(&mut observations) {
                return Ok(observations);
            }
            for request in requests {
                self.testbed.sandbox.interrupt.check()?;
                if request.is_full_run_on_after()
                    && should_run_early(self.testbed, self.subject, &observations)?
                {
                    self.observe_with_early_runs(request, &mut observations)?;
                } else {
                    let run = self.observe(request, &mut observations)?;
                    observations.runs.push(run);
                }
            }
        }
    }

    fn project(&self) -> &Project {
        &self.testbed.projects[self.subject.project_index]
    }

    /// Returns observations with no runs yet, which hold the facts that the rules cannot look up.
    fn start_observations(&self) -> Observations {
        let projects = &self.testbed.projects;
        let project = self.project();
        let changed_test_files = self.subject.patch.facts.test_files.keys();
        let test_files = files_of_project(projects, self.subject.project_index, changed_test_files);
        let neighbours = self
            .testbed
            .main_suites()
            .filter(|other| other.root() == project.root());

        Observations {
            project: project.id(),
            shares_folder: neighbours.count() > 1,
            is_optional: project.project_runner.is_found_suite(),
            may_miss_test_changes: self.may_miss_test_changes(),
            test_files: test_files.into_iter().collect(),
            related_files: self.related_files(),
            is_scope_chosen: project.scope != TestSelection::All,
            time_limit: self.testbed.command_timeout(),
            runs: Vec::new(),
        }
    }

    /// Returns whether a file that counts as the fix could hold the tests of this suite. In a suite
    /// that the user wrote, that is one which the command names, or which is in another language.
    fn may_miss_test_changes(&self) -> bool {
        let project = self.project();
        let command = project.user_settings().test.as_deref().unwrap_or_default();
        let may_hold_tests =
            |path: &Path| project.names_file(command, path) || !project.owns_source(path);
        let mut code_paths = self.subject.patch.facts.code_files.iter().map(Path::new);

        project.is_plain_further_suite()
            && (project.project_runner.is_found_suite() || code_paths.any(may_hold_tests))
    }

    /// Returns the test files that are related to the change. Finding them reads many files, so it
    /// is done only if they will run.
    fn related_files(&self) -> BTreeSet<String> {
        let project = self.project();
        if let TestSelection::Files(files) = &project.scope {
            files.clone()
        } else if project.baseline.as_ref().is_some_and(|base| base.too_slow) {
            files_for_slow_suite(self.testbed, self.subject.project_index, self.subject.patch)
        } else {
            BTreeSet::new()
        }
    }

    fn observe_with_early_runs(
        &mut self,
        full_run: RunRequest,
        observations: &mut Observations,
    ) -> Result<()> {
        let second_testbed = match &mut *self.second_testbed {
            Some(testbed) => testbed,
            unopened => unopened.insert(self.testbed.open_second()?),
        };
        self.early_runs = run_with_early_runs(
            self.testbed,
            second_testbed,
            self.subject,
            full_run,
            observations,
            self.progress,
        )?;
        Ok(())
    }

    /// Adds the early runs of the patch's tests that the rules never asked for, since those may still
    /// show a test to be flaky. Returns whether there were any.
    fn add_unasked_runs(&mut self, observations: &mut Observations) -> bool {
        let mut runs = std::mem::take(&mut self.early_runs);
        runs.retain(|run| run.request.tree.has_new_tests() && !run.suite.has_met_deadline());
        for run in &runs {
            self.report(run);
        }
        let has_runs = !runs.is_empty();
        observations.runs.extend(runs);
        has_runs
    }

    /// Answers one request, and reports the run to the user.
    fn observe(&mut self, request: RunRequest, observations: &mut Observations) -> Result<TestRun> {
        let project = self.project();
        if request.purpose == Purpose::ReplaceCache {
            let suite = retake_baseline(self.testbed, self.subject.project_index, self.progress)?;
            return Ok(observation(self.testbed, request, suite));
        }
        let is_baseline = request.purpose == Purpose::Full
            && request.tree == TreeKind::Base
            && request.selection == project.scope;
        if is_baseline && let Some(baseline) = &project.baseline {
            return Ok(observation(self.testbed, request, baseline.clone()));
        }

        let mut early_runs = self.early_runs.iter();
        let run = match early_runs.position(|run| run.request.asks_the_same(&request)) {
            Some(index) => {
                let run = self.early_runs.remove(index);
                self.report(&run);
                run
            }
            None if request.purpose == Purpose::FindFix => {
                self.run(with_short_limit(&request, observations), observations)?
            }
            None => self.run(request.clone(), observations)?,
        };
        if self.stands_for(&run, &request, observations)? {
            return Ok(run);
        }
        self.run(request, observations)
    }

    /// Returns whether `run` answers `request`, although it may have had less time or a neighbour.
    /// If that takes another run, it is added to `observations`.
    fn stands_for(
        &mut self,
        run: &TestRun,
        request: &RunRequest,
        observations: &mut Observations,
    ) -> Result<bool> {
        let had_all_it_could = !run.is_parallel && run.request.timeout >= request.timeout;
        if had_all_it_could || !run.suite.has_met_deadline() {
            return Ok(true);
        }
        // These tests have passed in a fraction of that time, and a second try could hide a rare hang.
        if request.tree == TreeKind::After {
            return Ok(run.request.timeout >= with_short_limit(request, observations).timeout);
        }
        if request.purpose != Purpose::FindFix || run.suite.ran_out_of_time() {
            return Ok(false);
        }

        let timing_run = RunRequest {
            tree: TreeKind::After,
            purpose: Purpose::RepeatAlone,
            ..request.clone()
        };
        let timing_run = self.run(timing_run, observations)?;
        let has_hung = proves_hang(run.request.timeout, &timing_run.suite);
        observations.runs.push(timing_run);
        Ok(has_hung)
    }

    /// Makes and reports a run with nothing beside it, in the copy that is likelier to have its tree built.
    fn run(&mut self, request: RunRequest, observations: &Observations) -> Result<TestRun> {
        let is_early_on_before =
            |run: &TestRun| run.is_parallel && run.request.tree == TreeKind::Before;
        let is_built_in_second =
            request.tree == TreeKind::Before && observations.runs.iter().any(is_early_on_before);
        let testbed = match &mut *self.second_testbed {
            Some(second_testbed) if is_built_in_second => second_testbed,
            _ => &mut *self.testbed,
        };
        let suite = self.subject.run(testbed, &request, self.progress)?;
        let run = observation(testbed, request, suite);
        self.report(&run);
        Ok(run)
    }

    fn report(&self, run: &TestRun) {
        (self.progress)(self.subject.event(self.testbed, &run.request, &run.suite));
    }
}
