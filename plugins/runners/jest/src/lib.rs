//! The runner for jest. It reads the JSON report that jest writes.

use patchproof_javascript::JavaScriptTrees;
use patchproof_javascript::{self as javascript, Framework};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, reporting};

const FRAMEWORK: Framework = Framework {
    package: "jest",
    commands: &["jest", "react-scripts test"],
    config_glob: "jest.config.*",
};

struct Jest;
patchproof_sdk::export_runner!(Jest);
patchproof_sdk::export_trees!(JavaScriptTrees);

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
        let paths = javascript::selected_paths(&project, &selection);
        let patterns = quote_all(paths.iter().map(|path| path_to_pattern(path)));
        let exchange = quote(&places.exchange);
        let options = format!(
            "--ci {patterns} --watchAll=false --watchman=false --bail=0 --coverage=false \
             --passWithNoTests --forceExit --reporters=default --json \
             --outputFile={exchange}/report.json"
        );

        let line = javascript::test_command(&FRAMEWORK, &project, &settings, &options, "");
        reporting(&line, Vec::new(), "report.json")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        javascript::parse_json(&project, &places, &output)
    }
}

/// jest reads its arguments as regular expressions, so any character that might be special becomes
/// a `.`. That may select more files than were asked for, which the host allows.
fn path_to_pattern(path: &str) -> String {
    path.replace(|c: char| !c.is_alphanumeric() && c != '/', ".")
}
