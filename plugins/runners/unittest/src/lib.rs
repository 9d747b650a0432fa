//! The runner for unittest. Its driver script finds the tests, runs them and writes the report.

mod discover;

use patchproof_python::PythonTrees;
use patchproof_python::{self as python, Survey};
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Role, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::helper;
use patchproof_sdk::{events, roles};

const DRIVER: &str = include_str!("../../../languages/python/helpers/drive_unittest.py");

struct Unittest;
patchproof_sdk::export_runner!(Unittest);
patchproof_sdk::export_trees!(PythonTrees);

impl Guest for Unittest {
    fn detect() -> Vec<Project> {
        python::survey_projects()
            .iter()
            .filter_map(detect_project)
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        python::prepare(&project, &settings, &places, &[])
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let mut splits = python::classify(&project, &changes);
        for (split, change) in splits.iter_mut().zip(&changes) {
            if discover::changes_import_folders(change) {
                *split = roles::split(change, Role::Support, |_| Vec::new());
            }
        }
        splits
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let folders = discover::import_folders(&project.root).join("\n");
        let mut invocation = python::invoke(&project, &settings, &places, &selection, DRIVER);
        let helpers = &mut invocation.script.helpers;
        helpers.push(helper("import_folders.txt", &folders));
        invocation
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}

fn detect_project(survey: &Survey) -> Option<Project> {
    // pytest runs both styles of test, so a project that mixes them is left to that runner.
    if let Some(file) = &survey.unittest_module
        && survey.pytest_module.is_none()
    {
        let reason = format!("{file} is written for unittest");
        return Some(survey.to_project(Confidence::Likely, &reason));
    }
    survey.to_guessed_project()
}
