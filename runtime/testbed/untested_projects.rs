//! Finds the test suites that a patch affects, and that no runner was set up for.
//!
//! Runners are chosen and set up on the base, so they miss a project that the patch adds or moves to
//! another framework. They also miss a plain test command around the projects that they know. Such
//! tests may fail, so the evidence has to name them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::recipe_report::changed_recipe_places;
use super::state::Testbed;
use crate::evidence::{Conditions, Observations};
use crate::plugin::types::recipes::AddedSuite;
use crate::plugin::types::runner::Confidence;
use crate::skills::{ProjectRunner, RunnerChooser};
use crate::workspace::Tree;

/// Notes in `conditions` the suites and the recipes of `after` that the base was not set up for.
pub(super) fn compare_with_patched_projects(
    testbed: &Testbed,
    after: &Tree,
    observed: &mut Vec<Observations>,
    conditions: &mut Conditions,
) {
    let Some(chooser) = &testbed.runner_chooser else {
        return;
    };
    // If the patch removes the last project, the lost tests speak against it.
    let patched_suites = chooser.choose(after).unwrap_or_default();
    let (patched_projects, further_suites): (Vec<_>, Vec<_>) = patched_suites
        .into_iter()
        .partition(|runner| runner.suite.is_none());

    let mut changed_places = BTreeSet::new();
    let mut new_suites = Vec::new();
    for project in testbed.main_suites() {
        let is_same = |other: &&ProjectRunner| other.is_same_project(&project.project_runner);
        if let Some(patched) = patched_projects.iter().find(is_same) {
            changed_places.extend(changed_recipe_places(testbed, project, patched));
        }

        let patched_suites = further_suites.iter().filter(is_same);
        for suite in patched_suites.filter_map(|runner| runner.suite.as_ref()) {
            let mut old_suites = project.project_runner.recipe.suites.iter();
            if !old_suites.any(|old| runs_the_same(old, suite)) {
                new_suites.push(format!("{}, suite {}", project.label(), suite.name));
            }
        }
    }

    conditions.changed_recipe = Vec::from_iter(changed_places);
    conditions.untested_projects =
        set_untested_projects_aside(testbed, chooser, after, &patched_projects, observed);
    conditions.untested_projects.extend(new_suites);
}

fn runs_the_same(old: &AddedSuite, new: &AddedSuite) -> bool {
    let renamed = AddedSuite {
        name: old.name.clone(),
        source: old.source.clone(),
        ..new.clone()
    };
    *old == renamed
}

/// Returns the labels of the untested projects. It also takes out of `observed` each project whose
/// old runner cannot run the patched tests, since those results would blame the patch wrongly.
fn set_untested_projects_aside(
    testbed: &Testbed,
    chooser: &RunnerChooser,
    after: &Tree,
    patched_projects: &[ProjectRunner],
    observed: &mut Vec<Observations>,
) -> Vec<String> {
    let changed_paths = testbed.base.changed_paths(after);

    let mut labels = Vec::new();
    for project in patched_projects {
        let source_globs = project.skill.source_globs();
        let is_source =
            |path: &Path| path.starts_with(&project.project.root) && source_globs.is_match(path);

        let is_untested = match testbed.runners().find(|old| old.is_same_project(project)) {
            Some(old) if old.runner.name == project.runner.name => false,
            // One file in another framework's style may be a script that the project never runs.
            Some(old)
                if project.project.confidence < Confidence::Certain && is_usable(observed, old) =>
            {
                false
            }
            Some(old) => {
                observed.retain(|runs| !is_of(runs, old) || has_run_patched_tests(runs));
                true
            }
            // The runner of an outer project may run a new package's tests along with its own.
            None => {
                let after_runs = observed.iter().filter_map(Observations::full_after_run);
                let mut cases = after_runs.flat_map(|run| run.suite.cases());
                changed_paths.iter().any(|path| is_source(path))
                    && !cases.any(|case| is_source(Path::new(&case.file)))
            }
        };
        if is_untested {
            labels.push(project.label());
        }
    }

    let is_in_no_project = |path: &&PathBuf| {
        let mut projects = patched_projects.iter();
        !projects.any(|project| path.starts_with(&project.project.root))
    };
    let stray_paths: Vec<&PathBuf> = changed_paths.iter().filter(is_in_no_project).collect();
    labels.extend(chooser.last_resort_projects_of(after, &stray_paths));
    labels
}

fn is_usable(observed: &[Observations], project: &ProjectRunner) -> bool {
    let mut own_runs = observed.iter().filter(|runs| is_of(runs, project));
    own_runs.all(has_run_patched_tests)
}

fn is_of(runs: &Observations, project: &ProjectRunner) -> bool {
    let id = &runs.project;
    id.root == project.project.root && id.runner == project.skill.name && id.suite.is_none()
}

fn has_run_patched_tests(runs: &Observations) -> bool {
    runs.full_after_run().is_some_and(|run| {
        let counts = run.suite.counts();
        run.suite.unfinished.is_none() && counts.unbuilt == 0 && counts.passed > 0
    })
}
