//! The runner for vitest. It reads vitest's JSON report, which has the same format as jest's.

use patchproof_javascript::JavaScriptTrees;
use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "vitest",
    commands: &["vitest"],
    config_glob: "vitest.{config,workspace}.*",
};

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
        let files = quote_all(javascript::selected_paths(&project, &selection));
        let exchange = quote(&places.exchange);
        let options = format!(
            "--run {files} {never_bail} --passWithNoTests --reporter=json \
             --outputFile={exchange}/report.json"
        );

        let command = javascript::test_command(&FRAMEWORK, &project, &settings, &options, "");
        // With CI set, a missing snapshot makes its test fail instead of being written.
        let line = format!("export CI=true; {command}");
        reporting(&line, Vec::new(), "report.json")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        javascript::parse_json(&project, &places, &output)
    }
}

fn config_mentions_bail(project: &Project) -> bool {
    let config_files = repo::texts(repo::find(&project.root, &["{vite,vitest}.config.*"]));
    config_files.iter().any(|(_, text)| text.contains("bail"))
}
