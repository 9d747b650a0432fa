//! The jest runner.

use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "jest",
    commands: &["jest", "react-scripts test"],
    settings: "jest.config.*",
};

struct Jest;
patchproof_sdk::export_runner!(Jest);

impl Guest for Jest {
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
        let files = javascript::selected(&project, &selection)
            .into_iter()
            .flatten();
        let patterns =
            files.map(|file| file.replace(|c: char| !c.is_alphanumeric() && c != '/', "."));
        let options = format!(
            "--ci {} --watchAll=false --watchman=false --bail=0 --coverage=false --passWithNoTests --forceExit \
             --reporters=default --json --outputFile={}/report.json",
            quote_all(patterns),
            quote(&places.exchange)
        );
        reporting(
            &javascript::command(&FRAMEWORK, &project, &settings, &options, ""),
            Vec::new(),
            "report.json",
        )
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        javascript::parse_json(&project, &places, &output)
    }
}
