//! The runner for `node --test`, which is built into Node.js. A custom reporter writes the report.

mod files;

use patchproof_javascript::framework::NODE_TEST;
use patchproof_javascript::{self as javascript, ScriptSuites, TestCommand};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, reporting};

const REPORTER: &str = include_str!("../../../languages/javascript/helpers/node_reporter.cjs");

struct NodeTest;
patchproof_sdk::export_runner!(NodeTest);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for NodeTest {
    fn detect() -> Vec<Project> {
        javascript::detect(&NODE_TEST)
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        npm::prepare(&project, &settings, &places)
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        javascript::classify(&project, &changes)
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let Some(mut command) = TestCommand::find(&NODE_TEST, &project, &settings) else {
            return javascript::no_tests(&places);
        };
        let options = format!("--test-reporter={}/reporter.cjs", quote(&places.exchange));
        let selected_files = command
            .paths()
            .and_then(|paths| files::select(&project.root, &paths, &selection));
        let files = match selected_files {
            Some(files) if files.is_empty() => return javascript::no_tests(&places),
            Some(files) => command.replace_paths(&files),
            None => String::new(),
        };
        let line = command.line(&options, &files);
        let helpers =
            javascript::reporter_helpers(&command, &project, &places, &selection, REPORTER);
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}
