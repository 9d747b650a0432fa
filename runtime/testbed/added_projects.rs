//! Finds the projects that a patch adds.
//!
//! Projects are set up on the base, so one that the base lacks cannot be tested. Its tests may fail,
//! so the evidence has to name it.

use std::path::Path;

use super::state::Testbed;
use crate::evidence::Observations;
use crate::skills::ProjectRunner;
use crate::workspace::Tree;

/// Returns the labels of the projects that only `after` has, unless one of the `observed` projects
/// has run their tests along with its own.
pub(super) fn untested_added_projects(
    testbed: &Testbed,
    after: &Tree,
    observed: &[Observations],
) -> Vec<String> {
    let changed_paths = testbed.base.changed_paths(after);
    let adds_file = changed_paths
        .iter()
        .any(|path| testbed.base.entry(path).is_none());
    let Some(chooser) = testbed.runner_chooser.as_ref().filter(|_| adds_file) else {
        return Vec::new();
    };
    // A patch that removes the last project adds none, and its lost tests speak against it.
    let candidates = chooser.choose(after).unwrap_or_default();

    let is_untested = |candidate: &&ProjectRunner| {
        let source_globs = candidate.skill.source_globs();
        let is_source =
            |path: &Path| path.starts_with(&candidate.project.root) && source_globs.is_match(path);
        let after_runs = observed.iter().filter_map(Observations::full_after_run);
        let mut cases = after_runs.flat_map(|run| run.suite.cases());

        !testbed.runners().any(|old| old.is_same_project(candidate))
            && changed_paths.iter().any(|path| is_source(path))
            && !cases.any(|case| is_source(Path::new(&case.file)))
    };
    let untested = candidates.iter().filter(is_untested);
    untested.map(ProjectRunner::label).collect()
}
