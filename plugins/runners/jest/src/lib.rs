//! The runner for jest. A custom reporter writes the report.

use patchproof_javascript::framework::JEST;
use patchproof_javascript::{self as javascript, ScriptSuites, TestCommand};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, reporting};

const REPORTER: &str = include_str!("../../../languages/javascript/helpers/jest_reporter.cjs");
/// The reporter expects this exit status if a test fails.
const FAILED_TESTS_STATUS: i32 = 100;

struct Jest;
patchproof_sdk::export_runner!(Jest);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for Jest {
    fn detect() -> Vec<Project> {
        javascript::detect(&JEST)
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
        let Some(mut command) = TestCommand::find(&JEST, &project, &settings) else {
            return javascript::no_tests(&places);
        };
        let patterns =
            javascript::select_by_filters(&mut command, &project, &selection, path_to_pattern);
        let build_folder = quote(&places.build);
        let exchange = quote(&places.exchange);
        let options = format!(
            "--ci {patterns} --watchAll=false --watchman=false --bail=0 --coverage=false \
             --passWithNoTests --testLocationInResults --cacheDirectory={build_folder}/jest \
             --testFailureExitCode={FAILED_TESTS_STATUS} --reporters={exchange}/reporter.cjs"
        );

        let line = command.line(&options, "");
        let helpers =
            javascript::reporter_helpers(&command, &project, &places, &selection, REPORTER);
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events_with_full_ids(&project, &output)
    }
}

/// jest reads its arguments as regular expressions, so any character that might be special becomes
/// a `.`. That may select more files than were asked for, which the host allows.
fn path_to_pattern(path: &str) -> String {
    path.replace(|c: char| !c.is_alphanumeric() && c != '/', ".")
}
