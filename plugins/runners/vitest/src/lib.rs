//! The runner for vitest. A custom reporter writes the report.

use patchproof_javascript::framework::VITEST;
use patchproof_javascript::{self as javascript, ScriptSuites, TestCommand};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{helper, quote, reporting};

const REPORTER: &str = include_str!("../../../languages/javascript/helpers/vitest_reporter.cjs");
const LOADER: &str = include_str!("../../../languages/javascript/helpers/vitest_loader.mjs");

struct Vitest;
patchproof_sdk::export_runner!(Vitest);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for Vitest {
    fn detect() -> Vec<Project> {
        javascript::detect(&VITEST)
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
        let Some(mut command) = TestCommand::find(&VITEST, &project, &settings) else {
            return javascript::no_tests(&places);
        };
        // Old versions refuse this flag, so it is passed only if there is a setting to override.
        let never_bail = if config_mentions_bail(command.folder()) {
            "--bail=0"
        } else {
            ""
        };
        let files =
            javascript::select_by_filters(&mut command, &project, &selection, str::to_owned);
        let exchange = quote(&places.exchange);
        // A run of only some tests would never reach the project's minimum coverage.
        let options = format!(
            "--run {files} {never_bail} --passWithNoTests --no-coverage \
             --reporter=\"$PATCHPROOF_LOADER\""
        );

        let copy_loader = format!(
            "export PATCHPROOF_LOADER=\"$PWD/.patchproof-reporter.mjs\" \
             PATCHPROOF_REPORTER={exchange}/reporter.cjs; \
             cp {exchange}/loader.mjs \"$PATCHPROOF_LOADER\""
        );
        command.prepare_with(&copy_loader);
        // With CI set, a missing snapshot makes its test fail instead of being written.
        let line = format!("export CI=true; {}", command.line(&options, ""));
        let mut helpers =
            javascript::reporter_helpers(&command, &project, &places, &selection, REPORTER);
        helpers.push(helper("loader.mjs", LOADER));
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events_with_full_ids(&project, &output)
    }
}

fn config_mentions_bail(folder: &str) -> bool {
    let config_files = repo::texts(repo::find(folder, &["{vite,vitest}.config.*"]));
    config_files.iter().any(|(_, text)| text.contains("bail"))
}
