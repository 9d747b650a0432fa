//! Runs on a mutant the tests that may kill it: first the fixed tests, and then the related ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::mutated_lines::MutatedLine;
use super::test_selection::{MeasuredSuite, select_tests};
use super::trial::{Outcome, Trial};
use crate::evidence::{Evidence, Finding, Measurement};
use crate::testbed::affected::project_of;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::related_tests::related_test_files;
use crate::testbed::state::Testbed;
use crate::testbed::tree_run::TreeRun;
use crate::workspace::Tree;

/// A run of the related tests may take this share of the suite's time. Few mutants need one.
const RELATED_TESTS_SHARE: f64 = 0.25;

/// The tests that all mutants of one patch meet.
pub(super) struct MutantTests<'a> {
    after: &'a Tree,
    lines: &'a [MutatedLine<'a>],
    suites: BTreeMap<usize, MeasuredSuite<'a>>,
    fixed: Vec<Finding>,
    flaky_ids: Vec<String>,
    /// A project's related tests are chosen when a mutant first needs them. The trial is `None` if
    /// its control run failed.
    related_trials: BTreeMap<usize, Option<Trial>>,
    /// The latest mutant's first run took this long, and the next should take about the same.
    pub latest_run: Option<Duration>,
    progress: &'a dyn Fn(TestbedProgress),
}

impl<'a> MutantTests<'a> {
    pub fn new(
        testbed: &Testbed,
        after: &'a Tree,
        lines: &'a [MutatedLine<'a>],
        measurement: &'a Measurement,
        evidence: &Evidence,
        progress: &'a dyn Fn(TestbedProgress),
    ) -> Self {
        Self {
            after,
            lines,
            suites: measured_suites(testbed, measurement),
            fixed: evidence.fixed.clone(),
            flaky_ids: evidence.flaky.iter().map(|test| test.id.clone()).collect(),
            related_trials: BTreeMap::new(),
            latest_run: None,
            progress,
        }
    }

    /// Returns how long all suites took on after.
    pub fn suite_seconds(&self) -> f64 {
        let after_runs = self.suites.values().map(|measured| measured.after_run);
        after_runs.map(|run| run.suite.seconds).sum()
    }

    /// Returns the index of each project whose related tests did not pass without a mutant.
    pub fn projects_without_control(&self) -> impl Iterator<Item = usize> {
        let trials = self.related_trials.iter();
        trials.filter_map(|(index, trial)| trial.is_none().then_some(*index))
    }

    /// Tests `tree`, whose mutant is in the file `path`. `location` names the mutant to the user.
    pub fn run(
        &mut self,
        testbed: &mut Testbed,
        tree: &Tree,
        path: &str,
        location: &str,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::Void;
        for project_index in self.projects_testing(testbed, Path::new(path)) {
            testbed.sandbox.interrupt.check()?;
            let Some(result) = self.try_in_project(testbed, project_index, tree, location)? else {
                continue;
            };
            outcome = result;
            if outcome != Outcome::Survived {
                break;
            }
        }
        Ok(outcome)
    }

    /// Runs the fixed tests, which kill most mutants, and then the related tests if it lives.
    /// Returns `None` if the project has no tests that can tell.
    fn try_in_project(
        &mut self,
        testbed: &mut Testbed,
        project_index: usize,
        tree: &Tree,
        location: &str,
    ) -> Result<Option<Outcome>> {
        let Some(measured) = self.suites.get(&project_index) else {
            return Ok(None);
        };
        let fixed = self.fixed_tests_of(testbed, project_index);
        let fixed_trial = Trial::of_fixed_tests(project_index, measured.observations, &fixed);
        let mut fixed_outcome = None;
        if let Some(trial) = fixed_trial {
            let start_time = Instant::now();
            let outcome = trial.run(testbed, tree, location, &self.flaky_ids, self.progress)?;
            self.latest_run = Some(start_time.elapsed());
            match outcome {
                Outcome::Killed | Outcome::Void => return Ok(Some(outcome)),
                Outcome::Survived => fixed_outcome = Some(outcome),
                // No control run has timed this build, so a slow one may look like a hang.
                Outcome::Hung => {}
            }
        }

        self.start_related_trial(testbed, project_index)?;
        let Some(Some(trial)) = self.related_trials.get(&project_index) else {
            return Ok(fixed_outcome);
        };
        let location = format!("{location}, related tests");
        let start_time = Instant::now();
        let outcome = trial.run(testbed, tree, &location, &self.flaky_ids, self.progress)?;
        self.latest_run.get_or_insert(start_time.elapsed());
        Ok(Some(outcome))
    }

    fn fixed_tests_of(&self, testbed: &Testbed, project_index: usize) -> Vec<&Finding> {
        let project = testbed.projects[project_index].id();
        let fixed = self.fixed.iter();
        fixed.filter(|test| test.belongs_to(&project)).collect()
    }

    /// Returns the suites with a fixed test that may run `path`, and then its project's main suite.
    fn projects_testing(&self, testbed: &Testbed, path: &Path) -> Vec<usize> {
        let projects = &testbed.projects;
        let has_fixed_test = |index: &usize| {
            let project = &projects[*index];
            (project.contains(path) || project.depends_on(path))
                && !self.fixed_tests_of(testbed, *index).is_empty()
        };
        let mut indices: Vec<usize> = self.suites.keys().copied().filter(has_fixed_test).collect();
        let owner = project_of(projects, path).filter(|index| !indices.contains(index));
        indices.extend(owner);
        indices
    }

    /// Chooses a project's related tests and makes their control run, unless that is done already.
    fn start_related_trial(&mut self, testbed: &mut Testbed, project_index: usize) -> Result<()> {
        let Some(measured) = self.suites.get(&project_index) else {
            return Ok(());
        };
        if self.related_trials.contains_key(&project_index) {
            return Ok(());
        }

        let project = &testbed.projects[project_index];
        let fixed = self.fixed_tests_of(testbed, project_index);
        let changed_paths: Vec<PathBuf> = testbed.base.changed_paths(self.after);
        let related_files = related_test_files(project, self.after, &changed_paths);
        let suite = &measured.after_run.suite;
        let seconds = suite.seconds * RELATED_TESTS_SHARE;
        let selection = select_tests(measured, &fixed, &related_files, seconds);

        let run = TreeRun {
            project_index,
            tree: &self.control_tree()?,
            selection: selection.for_runner(),
            timeout: suite.rerun_timeout().min(testbed.command_timeout()),
        };
        let trial = Trial::start(testbed, run, selection, self.progress)?;
        self.related_trials.insert(project_index, trial);
        Ok(())
    }

    /// Returns after with a blank line at the end of each mutated file. It must then be compiled
    /// again, as a mutant must, whose compilation could otherwise be taken for a hang. A test that
    /// checks the files' format or digest fails here too, and so kills nothing.
    fn control_tree(&self) -> Result<Tree> {
        let files: BTreeMap<_, _> = self
            .lines
            .iter()
            .map(|line| (&line.file.path, line.file))
            .collect();
        let mut tree = self.after.clone();
        for file in files.values() {
            tree = file.write_to(&tree, &format!("{}\n", file.text))?;
        }
        Ok(tree)
    }
}

/// Returns each measured project's suite, by the project's index.
fn measured_suites<'a>(
    testbed: &Testbed,
    measurement: &'a Measurement,
) -> BTreeMap<usize, MeasuredSuite<'a>> {
    let mut suites = BTreeMap::new();
    for (index, project) in testbed.projects.iter().enumerate() {
        let observations = measurement
            .projects
            .iter()
            .find(|seen| seen.project == project.id());
        if let Some(measured) = observations.and_then(MeasuredSuite::of) {
            suites.insert(index, measured);
        }
    }
    suites
}
