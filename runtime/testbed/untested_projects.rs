//! Finds the test suites that a patch affects, and that no runner was set up for.
//!
//! Runners are chosen and set up on the base, so they miss a project that the patch adds or moves to
//! another framework. They also miss a plain test command around the projects that they know. Such
//! tests may fail, so the evidence has to name them.

use std::path::{Path, PathBuf};

use super::state::Testbed;
use crate::evidence::Observations;
use crate::plugin::types::runner::Confidence;
use crate::skills::ProjectRunner;
use crate::workspace::Tree;

/// Returns the labels of these suites. It also takes out of `observed` each project whose old
/// runner cannot run the patched tests, since those results would blame the patch wrongly.
pub(super) fn set_untested_projects_aside(
    testbed: &Testbed,
    after: &Tree,
    observed: &mut Vec<Observations>,
) -> Vec<String> {
    let Some(chooser) = &testbed.runner_chooser else {
        return Vec::new();
    };
    // If the patch removes the last project, the lost tests speak against it.
    let patched_projects = chooser.choose(after).unwrap_or_default();
    let changed_paths = testbed.base.changed_paths(after);

    let mut labels = Vec::new();
    for project in &patched_projects {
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
    runs.project.root == project.project.root && runs.project.runner == project.skill.name
}

fn has_run_patched_tests(runs: &Observations) -> bool {
    runs.full_after_run().is_some_and(|run| {
        let counts = run.suite.counts();
        run.suite.unfinished.is_none() && counts.unbuilt == 0 && counts.passed > 0
    })
}
