//! Passes the host's selection of tests on to a framework or to one of our reporters.

use patchproof_sdk::runner::{Helper, Project, Selection};
use patchproof_sdk::script::{helper, selected_files};
use patchproof_sdk::{events, path, repo};

const PATH_THAT_MATCHES_NOTHING: &str = "no-such-test";

/// Returns the files and folders to put on the framework's command line, relative to the project.
/// The list is empty only if all tests are to run.
///
/// Selected paths that this tree lacks are left out. If that leaves none, a path that matches
/// nothing takes their place, because no paths at all would run everything.
pub fn selected_paths(project: &Project, selection: &Selection) -> Vec<String> {
    let Some(mut paths) = selected_files(&project.root, selection) else {
        return Vec::new();
    };

    let tracked_files = repo::find(&project.root, &["**"]);
    paths.retain(|selected_path| {
        let prefix = path::join(&project.root, selected_path);
        // The files are sorted, so those that start with the prefix come right after it.
        let index = tracked_files.partition_point(|file| *file < prefix);
        let next_file = tracked_files.get(index);
        next_file.is_some_and(|file| file.starts_with(&prefix))
    });
    if paths.is_empty() {
        paths.push(PATH_THAT_MATCHES_NOTHING.into());
    }
    paths
}

/// Returns the helper files for a custom reporter: its source code, which is given as `reporter`,
/// the module that writes the report, and the selection.
pub fn reporter_helpers(project: &Project, selection: &Selection, reporter: &str) -> Vec<Helper> {
    let selection_json = events::selection_json(&project.root, selection);
    vec![
        helper("reporter.cjs", reporter),
        helper("report.cjs", include_str!("../helpers/report.cjs")),
        helper("selection.json", &selection_json),
    ]
}
