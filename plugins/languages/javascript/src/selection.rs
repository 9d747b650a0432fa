//! Passes the host's selection of tests on to a framework or to one of our reporters.
//!
//! Every suite of a project gets the same selection, which may hold the files of another suite. So a
//! selection only ever narrows what the suite's own command would run.

use patchproof_sdk::runner::{Helper, Invocation, Places, Project, Selection, Settings};
use patchproof_sdk::script::{helper, quote, reporting, selected_files, test_files};
use patchproof_sdk::{events, path, repo};
use serde_json::Value;

use crate::command::TestCommand;
use crate::framework::Framework;
use crate::shell::unquoted;

const PATH_THAT_MATCHES_NOTHING: &str = "no-such-test";
const EMPTY_REPORT: &str = r#"{"event":"end","index":0,"status":0}"#;

/// Returns the shell words that select files in jest or vitest, and takes the command's own out.
/// Both run each file whose path holds any such word. `to_filter` makes the word for one path.
pub fn select_by_filters(
    command: &mut TestCommand,
    project: &Project,
    selection: &Selection,
    to_filter: impl Fn(&str) -> String,
) -> String {
    let Some(mut paths) = collected_paths(command, project, selection) else {
        return String::new();
    };
    // No paths at all would run everything.
    if paths.is_empty() {
        paths.push(PATH_THAT_MATCHES_NOTHING.into());
    }
    let filters: Vec<String> = paths.iter().map(|path| to_filter(path)).collect();
    command.replace_paths(&filters)
}

/// Returns the selected files that this tree has and that pass the command's own filters, relative
/// to the project. `None` means that the command has to run as it is.
fn collected_paths(
    command: &TestCommand,
    project: &Project,
    selection: &Selection,
) -> Option<Vec<String>> {
    selected_files(&project.root, selection)?;
    let filters: Vec<String> = command
        .paths()?
        .into_iter()
        .map(|word| unquoted(word).trim_start_matches("./").to_lowercase())
        .collect();
    let passes = |file: &String, filter: &String| file.to_lowercase().contains(filter);

    // A filter that no tracked file passes is a pattern, or is meant for compiled tests.
    let tracked_files = repo::find(&project.root, &["**"]);
    let is_literal = |filter| tracked_files.iter().any(|file| passes(file, filter));
    if !filters.iter().all(is_literal) {
        return None;
    }

    let mut files = test_files(&project.root, &["**"], selection);
    files.retain(|file| {
        let file = path::join(&project.root, file);
        filters.is_empty() || filters.iter().any(|filter| passes(&file, filter))
    });
    Some(files)
}

/// Returns an invocation that runs nothing, and ends with a complete report of no cases.
pub fn no_tests(places: &Places) -> Invocation {
    let report = quote(EMPTY_REPORT);
    let line = format!("echo {report} >{}/report.jsonl", quote(&places.exchange));
    reporting(&line, Vec::new(), "report.jsonl")
}

/// Returns the invocation for a framework that takes no custom reporter. Node.js loads `hook`
/// before the framework, and the hook then selects the tests and writes the report.
pub fn hooked_invocation(
    framework: &'static Framework,
    project: &Project,
    settings: &Settings,
    places: &Places,
    selection: &Selection,
    hook: &str,
) -> Invocation {
    let Some(mut command) = TestCommand::find(framework, project, settings) else {
        return no_tests(places);
    };
    command.launch_with(format!("sh {}/preload.sh", quote(&places.exchange)));

    let mut helpers = reporter_helpers(&command, project, places, selection, hook);
    helpers.push(helper("preload.sh", include_str!("../helpers/preload.sh")));
    helpers.push(helper(
        "preload.cjs",
        include_str!("../helpers/preload.cjs"),
    ));
    reporting(&command.line("", ""), helpers, "report.jsonl")
}

/// Returns the helper files for a custom reporter: its source code, which is given as `reporter`,
/// the module that writes the report, and what that module reads.
pub fn reporter_helpers(
    command: &TestCommand,
    project: &Project,
    places: &Places,
    selection: &Selection,
    reporter: &str,
) -> Vec<Helper> {
    let selection_json = events::selection_json(&project.root, selection);
    let project_folder = if command.folder() == project.root {
        ".".into()
    } else {
        path::join(&places.tree, &project.root)
    };
    vec![
        helper("reporter.cjs", reporter),
        helper("report.cjs", include_str!("../helpers/report.cjs")),
        helper("selection.json", &selection_json),
        helper("folder.json", &Value::from(project_folder).to_string()),
    ]
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{project, settings};
    use serde_json::json;

    use super::*;
    use crate::framework::VITEST;
    use crate::steps::scripts_with;

    #[test]
    fn a_selection_adds_no_file_that_the_command_would_not_run() {
        for (script, selected, expected) in [
            ("vitest run", "e2e", "vitest run 'e2e/b.test.js'"),
            (
                "vitest run ./unit",
                "unit/a.test.js",
                "vitest run 'unit/a.test.js'",
            ),
            (
                "vitest run unit",
                "e2e/b.test.js",
                "vitest run 'no-such-test'",
            ),
            ("vitest run dist", "unit/a.test.js", "vitest run dist"),
            ("vitest --unknown unit", "e2e", "vitest --unknown unit"),
        ] {
            let files = [("unit/a.test.js", ""), ("e2e/b.test.js", "")];
            scripts_with(&json!({"test": script}), &files);
            let mut command = TestCommand::find(&VITEST, &project(), &settings()).unwrap();
            let selection = Selection::Files(vec![selected.into()]);

            let filters = select_by_filters(&mut command, &project(), &selection, str::to_owned);

            let line = command.line(&filters, "");
            assert!(line.trim_end().ends_with(expected), "{line}");
        }
    }
}
