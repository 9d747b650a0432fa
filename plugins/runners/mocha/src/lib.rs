//! The runner for mocha. A custom reporter removes the unselected tests and writes the report.

use patchproof_javascript::framework::MOCHA;
use patchproof_javascript::{self as javascript, ScriptSuites, TestCommand};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, reporting};

const REPORTER: &str = include_str!("../../../languages/javascript/helpers/mocha_reporter.cjs");

struct Mocha;
patchproof_sdk::export_runner!(Mocha);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for Mocha {
    fn detect() -> Vec<Project> {
        javascript::detect(&MOCHA)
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
        let Some(command) = TestCommand::find(&MOCHA, &project, &settings) else {
            return javascript::no_tests(&places);
        };
        let mut options = format!("--reporter {}/reporter.cjs", quote(&places.exchange));
        // In parallel, the reporter can neither select tests nor follow them. Old versions refuse
        // this flag, so it is passed only if there is a setting to override.
        if config_mentions_parallel(command.folder()) {
            options += " --no-parallel";
        }
        let line = command.line(&options, "");
        let helpers =
            javascript::reporter_helpers(&command, &project, &places, &selection, REPORTER);
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}

fn config_mentions_parallel(folder: &str) -> bool {
    let package = repo::text(folder, "package.json").unwrap_or_default();
    let config_files = repo::texts(repo::find(folder, &[".mocharc*"]));
    package.contains(r#""parallel":"#)
        || config_files
            .iter()
            .any(|(_, text)| text.contains("parallel"))
}
