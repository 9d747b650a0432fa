//! Tries one mutant for each line of the fix, as far as the time allows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::mutated_lines::{MutatedLine, describe_change};
use super::test_selection::{MeasuredSuite, select_tests};
use super::trial::{Outcome, Trial};
use crate::evidence::{Evidence, Finding, Measurement, Mutant};
use crate::plugin::first_syntax_error;
use crate::plugin::types::mutations::Mutation;
use crate::testbed::affected::{project_of, related_test_files};
use crate::testbed::progress::TestbedProgress;
use crate::testbed::state::Testbed;
use crate::testbed::tree_run::TreeRun;
use crate::workspace::Tree;

const MAX_MUTANTS: usize = 10;
/// Mutants may take as long as the suite did, and at least this long.
const MIN_BUDGET_SECONDS: f64 = 20.0;
/// A run of the related tests may take this share of the suite's time. Few mutants need one.
const RELATED_TESTS_SHARE: f64 = 0.25;

/// Tries the mutants of `lines`, and records them in `evidence` as it goes.
pub(super) fn try_all(
    testbed: &mut Testbed,
    after: &Tree,
    lines: &[MutatedLine],
    evidence: &mut Evidence,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let Some(measurement) = evidence.measurement.clone() else {
        return Ok(());
    };
    let suites = measured_suites(testbed, &measurement);
    let after_runs = suites.values().map(|measured| measured.after_run);
    let suite_seconds: f64 = after_runs.map(|run| run.suite.seconds).sum();
    let budget = Duration::from_secs_f64(suite_seconds.max(MIN_BUDGET_SECONDS));

    let mut runs = MutantRuns {
        testbed,
        after,
        lines,
        suites,
        fixed: evidence.fixed.clone(),
        flaky_ids: evidence.flaky.iter().map(|test| test.id.clone()).collect(),
        budget,
        start_time: Instant::now(),
        related_trials: BTreeMap::new(),
        latest_run: None,
        progress,
    };
    let mutants = evidence.mutants.get_or_insert_default();
    for line in lines {
        if mutants.len() == MAX_MUTANTS || !runs.has_time() {
            evidence.mutants_left_out += 1;
            continue;
        }
        match runs.try_line(line)? {
            LineResult::Tested(mutant) => mutants.push(mutant),
            LineResult::OutOfTime => evidence.mutants_left_out += 1,
            LineResult::Nothing => {}
        }
    }
    mutants.sort_by_key(|mutant| (mutant.path.clone(), mutant.line));

    for (index, _) in runs
        .related_trials
        .iter()
        .filter(|(_, trial)| trial.is_none())
    {
        evidence.strength_notes.push(format!(
            "Mutants may be missing, or survive in error: the related tests in {} do not pass on their own.",
            runs.testbed.projects[*index].label()
        ));
    }
    Ok(())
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

enum LineResult {
    Tested(Mutant),
    OutOfTime,
    /// No mutation of the line builds, or the build leaves the line out.
    Nothing,
}

/// What the runs of all mutants of one patch have in common.
struct MutantRuns<'a> {
    testbed: &'a mut Testbed,
    after: &'a Tree,
    lines: &'a [MutatedLine<'a>],
    suites: BTreeMap<usize, MeasuredSuite<'a>>,
    fixed: Vec<Finding>,
    flaky_ids: Vec<String>,
    budget: Duration,
    start_time: Instant,
    /// A project's related tests are chosen when a mutant first needs them. The trial is `None` if
    /// its control run failed.
    related_trials: BTreeMap<usize, Option<Trial>>,
    /// The latest mutant's first run took this long, and the next should take about the same.
    latest_run: Option<Duration>,
    progress: &'a dyn Fn(TestbedProgress),
}

impl MutantRuns<'_> {
    /// Returns whether another run should end within the budget. The first is always made.
    fn has_time(&self) -> bool {
        self.latest_run
            .is_none_or(|duration| self.start_time.elapsed() + duration <= self.budget)
    }

    fn try_line(&mut self, line: &MutatedLine) -> Result<LineResult> {
        for mutation in &line.mutations {
            if !self.has_time() {
                return Ok(LineResult::OutOfTime);
            }
            let outcome = self.try_replacement(line, mutation, &mutation.replacement, "")?;
            if outcome == Outcome::Void {
                continue;
            }
            if outcome == Outcome::Survived
                && let Some(probe) = &mutation.probe
                && self.try_replacement(line, mutation, probe, ", to see if it is built")?
                    == Outcome::Survived
            {
                break;
            }
            return Ok(LineResult::Tested(Mutant {
                path: line.file.path.clone(),
                line: line.number,
                change: describe_change(&line.file.text, mutation),
                killed: outcome != Outcome::Survived,
            }));
        }
        Ok(LineResult::Nothing)
    }

    fn try_replacement(
        &mut self,
        line: &MutatedLine,
        mutation: &Mutation,
        replacement: &str,
        remark: &str,
    ) -> Result<Outcome> {
        let file = line.file;
        let mut text = file.text.clone();
        text.replace_range(mutation.range.clone(), replacement);

        // A test that loads the file late would take a syntax error for a kill.
        let has_error =
            |text: &str| first_syntax_error(Path::new(&file.path), text.as_bytes()).is_some();
        if has_error(&text) && !has_error(&file.text) {
            return Ok(Outcome::Void);
        }

        let tree = file.write_to(self.after, &text)?;
        let location = format!("{}:{}{remark}", file.path, line.number);
        let mut outcome = Outcome::Void;
        for project_index in self.projects_testing(Path::new(&file.path)) {
            self.testbed.sandbox.interrupt.check()?;
            let Some(result) = self.try_in_project(project_index, &tree, &location)? else {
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
        project_index: usize,
        tree: &Tree,
        location: &str,
    ) -> Result<Option<Outcome>> {
        let Some(measured) = self.suites.get(&project_index) else {
            return Ok(None);
        };
        let fixed = self.fixed_tests_of(project_index);
        let fixed_trial = Trial::of_fixed_tests(project_index, measured.observations, &fixed);
        let mut fixed_outcome = None;
        if let Some(trial) = fixed_trial {
            let start_time = Instant::now();
            let outcome =
                trial.run(self.testbed, tree, location, &self.flaky_ids, self.progress)?;
            self.latest_run = Some(start_time.elapsed());
            match outcome {
                Outcome::Killed | Outcome::Void => return Ok(Some(outcome)),
                Outcome::Survived => fixed_outcome = Some(outcome),
                // No control run has timed this build, so a slow one may look like a hang.
                Outcome::Hung => {}
            }
        }

        self.start_related_trial(project_index)?;
        let Some(Some(trial)) = self.related_trials.get(&project_index) else {
            return Ok(fixed_outcome);
        };
        let location = format!("{location}, related tests");
        let start_time = Instant::now();
        let outcome = trial.run(
            self.testbed,
            tree,
            &location,
            &self.flaky_ids,
            self.progress,
        )?;
        self.latest_run.get_or_insert(start_time.elapsed());
        Ok(Some(outcome))
    }

    fn fixed_tests_of(&self, project_index: usize) -> Vec<&Finding> {
        let project = self.testbed.projects[project_index].id();
        let fixed = self.fixed.iter();
        fixed.filter(|test| test.belongs_to(&project)).collect()
    }

    /// Returns the suites with a fixed test that may run `path`, and then its project's main suite.
    fn projects_testing(&self, path: &Path) -> Vec<usize> {
        let projects = &self.testbed.projects;
        let has_fixed_test = |index: &usize| {
            let project = &projects[*index];
            (project.contains(path) || project.depends_on(path))
                && !self.fixed_tests_of(*index).is_empty()
        };
        let mut indices: Vec<usize> = self.suites.keys().copied().filter(has_fixed_test).collect();
        let owner = project_of(projects, path).filter(|index| !indices.contains(index));
        indices.extend(owner);
        indices
    }

    /// Chooses a project's related tests and makes their control run, unless that is done already.
    fn start_related_trial(&mut self, project_index: usize) -> Result<()> {
        let Some(measured) = self.suites.get(&project_index) else {
            return Ok(());
        };
        if self.related_trials.contains_key(&project_index) {
            return Ok(());
        }

        let project = &self.testbed.projects[project_index];
        let fixed = self.fixed_tests_of(project_index);
        let changed_paths: Vec<PathBuf> = self.testbed.base.changed_paths(self.after);
        let related_files = related_test_files(project, self.after, &changed_paths);
        let suite = &measured.after_run.suite;
        let seconds = suite.seconds * RELATED_TESTS_SHARE;
        let selection = select_tests(measured, &fixed, &related_files, seconds);

        let run = TreeRun {
            project_index,
            tree: &self.control_tree()?,
            selection: selection.for_runner(),
            timeout: suite.rerun_timeout().min(self.testbed.command_timeout()),
        };
        let trial = Trial::start(self.testbed, run, selection, self.progress)?;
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
