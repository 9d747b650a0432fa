//! The runner for pytest. Its driver script adds a pytest plugin that writes the report.

use patchproof_python::PythonTrees;
use patchproof_python::{self as python, Survey};
use patchproof_sdk::events;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};

const DRIVER: &str = include_str!("../../../languages/python/helpers/drive_pytest.py");

struct Pytest;
patchproof_sdk::export_runner!(Pytest);
patchproof_sdk::export_trees!(PythonTrees);

impl Guest for Pytest {
    fn detect() -> Vec<Project> {
        python::survey_projects()
            .iter()
            .filter_map(detect_project)
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        python::prepare(&project, &settings, &places, &["pytest"])
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        python::classify(&project, &changes)
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        python::invoke(&project, &settings, &places, &selection, DRIVER)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}

fn detect_project(survey: &Survey) -> Option<Project> {
    if let Some(file) = &survey.pytest_config_file {
        let reason = format!("{file} is set up for pytest");
        return Some(survey.to_project(Confidence::Certain, &reason));
    }
    if let Some(file) = &survey.pytest_module {
        let reason = format!("{file} is written for pytest");
        return Some(survey.to_project(Confidence::Likely, &reason));
    }
    survey.to_guessed_project()
}
