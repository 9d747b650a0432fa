//! Finds the projects that a patch adds, or moves to another test framework.
//!
//! Runners are chosen and set up on the base, so such a project cannot be tested as the patch means
//! it to be. Its tests may fail, so the evidence has to name it.

use std::path::Path;

use super::state::Testbed;
use crate::evidence::Observations;
use crate::skills::ProjectRunner;
use crate::workspace::Tree;

/// Returns the labels of these projects. It also takes out of `observed` each project whose old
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
    labels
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
