//! The runner for mocha. A custom reporter removes the unselected tests and writes the report.

use patchproof_javascript::JavaScriptTrees;
use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, reporting};

const FRAMEWORK: Framework = Framework {
    package: "mocha",
    commands: &["mocha", "_mocha", "ts-mocha"],
    config_glob: "{.mocharc*,test/mocha.opts}",
};
const REPORTER: &str = include_str!("../../../languages/javascript/helpers/mocha_reporter.cjs");

struct Mocha;
patchproof_sdk::export_runner!(Mocha);
patchproof_sdk::export_trees!(JavaScriptTrees);

impl Guest for Mocha {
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
        let mut options = format!("--reporter {}/reporter.cjs", quote(&places.exchange));
        // In parallel, the reporter can neither select tests nor follow them. Old versions refuse
        // this flag, so it is passed only if there is a setting to override.
        if config_mentions_parallel(&project) {
            options += " --no-parallel";
        }
        let line = javascript::test_command(&FRAMEWORK, &project, &settings, &options, "");
        let helpers = javascript::reporter_helpers(&project, &selection, REPORTER);
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}

fn config_mentions_parallel(project: &Project) -> bool {
    let package = repo::text(&project.root, "package.json").unwrap_or_default();
    let config_files = repo::texts(repo::find(&project.root, &[".mocharc*"]));
    package.contains(r#""parallel":"#)
        || config_files
            .iter()
            .any(|(_, text)| text.contains("parallel"))
}
