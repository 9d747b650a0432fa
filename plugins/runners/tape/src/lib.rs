//! The runner for tape. A hook in the tests' process selects the tests and writes the report.

use patchproof_javascript::framework::TAPE;
use patchproof_javascript::{self as javascript, ScriptSuites};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};

const HOOK: &str = include_str!("../../../languages/javascript/helpers/tape_hook.cjs");

struct Tape;
patchproof_sdk::export_runner!(Tape);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for Tape {
    fn detect() -> Vec<Project> {
        javascript::detect(&TAPE)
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
        javascript::hooked_invocation(&TAPE, &project, &settings, &places, &selection, HOOK)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}
