//! The runner for vitest. A custom reporter writes the report.

use patchproof_javascript::JavaScriptTrees;
use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{filter_if_it_fits, helper, quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "vitest",
    commands: &["vitest"],
    config_glob: "vitest.{config,workspace}.*",
};
const REPORTER: &str = include_str!("../../../languages/javascript/helpers/vitest_reporter.cjs");
const LOADER: &str = include_str!("../../../languages/javascript/helpers/vitest_loader.mjs");

struct Vitest;
patchproof_sdk::export_runner!(Vitest);
patchproof_sdk::export_trees!(JavaScriptTrees);

impl Guest for Vitest {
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
        // Old versions refuse this flag, so it is passed only if there is a setting to override.
        let never_bail = if config_mentions_bail(&project) {
            "--bail=0"
        } else {
            ""
        };
        let files = filter_if_it_fits(quote_all(javascript::selected_paths(&project, &selection)));
        let exchange = quote(&places.exchange);
        // A run of only some tests would never reach the project's minimum coverage.
        let options = format!(
            "--run {files} {never_bail} --passWithNoTests --no-coverage \
             --reporter=\"$PATCHPROOF_LOADER\""
        );

        let command = javascript::test_command(&FRAMEWORK, &project, &settings, &options, "");
        let copy_loader = format!(
            "export PATCHPROOF_LOADER=\"$PWD/.patchproof-reporter.mjs\" \
             PATCHPROOF_REPORTER={exchange}/reporter.cjs; \
             cp {exchange}/loader.mjs \"$PATCHPROOF_LOADER\""
        );
        // With CI set, a missing snapshot makes its test fail instead of being written.
        let line = format!("{copy_loader}; export CI=true; {command}");
        let mut helpers = javascript::reporter_helpers(&project, &selection, REPORTER);
        helpers.push(helper("loader.mjs", LOADER));
        reporting(&line, helpers, "report.jsonl")
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events_with_full_ids(&project, &output)
    }
}

fn config_mentions_bail(project: &Project) -> bool {
    let config_files = repo::texts(repo::find(&project.root, &["{vite,vitest}.config.*"]));
    config_files.iter().any(|(_, text)| text.contains("bail"))
}
