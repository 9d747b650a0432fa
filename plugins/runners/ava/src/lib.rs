//! The runner for AVA. A hook in AVA's main process selects the files and writes the report.

use patchproof_javascript::framework::AVA;
use patchproof_javascript::{self as javascript, ScriptSuites};
use patchproof_sdk::npm::{self, Trees};
use patchproof_sdk::runner::{
    Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup, Split,
};

const HOOK: &str = include_str!("../../../languages/javascript/helpers/ava_hook.cjs");

struct Ava;
patchproof_sdk::export_runner!(Ava);
patchproof_sdk::export_trees!(Trees);
patchproof_sdk::export_recipes!(ScriptSuites);

impl Guest for Ava {
    fn detect() -> Vec<Project> {
        javascript::detect(&AVA)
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
        javascript::hooked_invocation(&AVA, &project, &settings, &places, &selection, HOOK)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        javascript::parse_events(&project, &output)
    }
}
