//! The runner for Django projects. Its driver script runs `manage.py test` and writes the report.

use patchproof_python::PythonTrees;
use patchproof_python::{self as python, Survey};
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::{events, repo};

const DRIVER: &str = include_str!("../../../languages/python/helpers/drive_django.py");

struct Django;
patchproof_sdk::export_runner!(Django);
patchproof_sdk::export_trees!(PythonTrees);

impl Guest for Django {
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
    let manage_script = repo::text(&survey.root, "manage.py")?;
    if !manage_script.contains("django") {
        return None;
    }

    // A Django project that is set up for pytest is better left to the pytest runner.
    let confidence = if survey.pytest_config_file.is_some() {
        Confidence::Guess
    } else {
        Confidence::Certain
    };
    Some(survey.to_project(confidence, "manage.py starts Django"))
}
