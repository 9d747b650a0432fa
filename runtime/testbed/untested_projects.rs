//! Finds the test suites that a patch affects, and that no runner was set up for.
//!
//! Runners are chosen and set up on the base, so they miss a project that the patch adds or moves to
//! another framework. They also miss a plain test command around the projects that they know. Such
//! tests may fail, so the evidence has to name them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::project::Project;
use super::recipe_report::changed_recipe_places;
use super::state::Testbed;
use crate::evidence::{Conditions, Observations, ProjectId};
use crate::plugin::types::recipes::AddedSuite;
use crate::plugin::types::runner::Confidence;
use crate::skills::{NoRunner, ProjectRunner, RunnerChooser};
use crate::workspace::Tree;

/// Notes in `conditions` the suites and the recipes of `after` that the base was not set up for.
pub(super) fn compare_with_patched_projects(
    testbed: &Testbed,
    after: &Tree,
    observed: &mut Vec<Observations>,
    conditions: &mut Conditions,
) -> Result<()> {
    let Some(chooser) = &testbed.runner_chooser else {
        return Ok(());
    };
    let mut patched_projects = match chooser.choose(after) {
        Ok(projects) => projects,
        // If the patch removes the last project, the lost tests speak against it.
        Err(error) if error.is::<NoRunner>() => Vec::new(),
        Err(error) => {
            conditions.changed_recipe = vec![format!("with it, {error:#}")];
            return Ok(());
        }
    };
    patched_projects.retain(|runner| runner.suite.is_none());

    let mut changed_places = BTreeSet::new();
    let mut changed_suites = BTreeSet::new();
    for project in testbed.main_suites() {
        let mut candidates = patched_projects.iter();
        if let Some(patched) = candidates.find(|new| new.is_same_project(&project.project_runner)) {
            changed_places.extend(changed_recipe_places(testbed, project, patched, after)?);
            let names = set_changed_suites_aside(project, &patched.recipe.suites, observed);
            let label = |name| format!("{}, suite {name}", project.label());
            changed_suites.extend(names.into_iter().map(label));
        }
    }

    conditions.changed_recipe = Vec::from_iter(changed_places);
    conditions.untested_projects =
        set_untested_projects_aside(testbed, chooser, after, &patched_projects, observed);
    conditions.untested_projects.extend(changed_suites);
    Ok(())
}

/// Returns the names of the further suites that the patch adds or changes. If it changes or removes
/// one so that the old form cannot run, those results are taken out of `observed` and it is named too.
fn set_changed_suites_aside(
    project: &Project,
    new_suites: &[AddedSuite],
    observed: &mut Vec<Observations>,
) -> Vec<String> {
    let old_suites = &project.project_runner.recipe.suites;
    let is_among =
        |suite, suites: &[AddedSuite]| suites.iter().any(|other| runs_the_same(suite, other));

    let added_suites = new_suites.iter().filter(|new| !is_among(new, old_suites));
    let mut names: Vec<String> = added_suites.map(|new| new.name.clone()).collect();
    for old in old_suites.iter().filter(|old| !is_among(old, new_suites)) {
        let id = ProjectId {
            suite: Some(old.name.clone()),
            ..project.id()
        };
        let is_unusable = |runs: &Observations| runs.project == id && !has_run_patched_tests(runs);
        if observed.iter().any(is_unusable) {
            observed.retain(|runs| !is_unusable(runs));
            names.push(old.name.clone());
        }
    }
    names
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
