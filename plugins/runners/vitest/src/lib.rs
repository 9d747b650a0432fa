//! The vitest runner.

use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::repo;
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "vitest",
    commands: &["vitest"],
    settings: "vitest.{config,workspace}.*",
};

struct Vitest;
patchproof_sdk::export_runner!(Vitest);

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
        // Old versions refuse this flag.
        let settings_files = repo::texts(repo::find(&project.root, &["{vite,vitest}.config.*"]));
        let to_the_end = if settings_files.iter().any(|(_, text)| text.contains("bail")) {
            "--bail=0"
        } else {
            ""
        };
        let options = format!(
            "--run {} {to_the_end} --passWithNoTests --reporter=json --outputFile={}/report.json",
            quote_all(
                javascript::selected(&project, &selection)
                    .into_iter()
                    .flatten()
            ),
            quote(&places.exchange)
        );
        // With CI set, a missing snapshot fails and is not written.
        let line = format!(
            "export CI=true; {}",
            javascript::command(&FRAMEWORK, &project, &settings, &options, "")
        );
        reporting(&line, Vec::new(), "report.json")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        javascript::parse_json(&project, &places, &output)
    }
}
