//! The runner for `node --test`, which is built into Node.js. A custom reporter writes the report.

use patchproof_javascript::JavaScriptTrees;
use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{filter_if_it_fits, quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "node:test",
    commands: &["node --test", "tsx --test"],
    // It has no configuration file.
    config_glob: "",
};
const REPORTER: &str = include_str!("../../../languages/javascript/helpers/node_reporter.cjs");

struct NodeTest;
patchproof_sdk::export_runner!(NodeTest);
patchproof_sdk::export_trees!(JavaScriptTrees);

impl Guest for NodeTest {
    fn detect() -> Vec<Project> {
        javascript::detect(&FRAMEWORK)
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        javascript::prepare(&project, &settings, &places)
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
        let options = format!("--test-reporter={}/reporter.cjs", quote(&places.exchange));
        let files = filter_if_it_fits(quote_all(javascript::selected_paths(&project, &selection)));
        let line = javascript::test_command(&FRAMEWORK, &project, &settings, &options, &files);
        let helpers = javascript::reporter_helpers(&project, &selection, REPORTER);
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}
