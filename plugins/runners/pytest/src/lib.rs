//! The pytest runner.

use patchproof_python as python;
use patchproof_sdk::events;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};

struct Pytest;
patchproof_sdk::export_runner!(Pytest);

impl Guest for Pytest {
    fn detect() -> Vec<Project> {
        python::survey().iter().filter_map(claim).collect()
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
        let driver = include_str!("../../../languages/python/helpers/drive_pytest.py");
        python::invoke(&project, &settings, &places, &selection, driver)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}

fn claim(survey: &python::Survey) -> Option<Project> {
    Some(match (&survey.names_pytest, &survey.pytest_style) {
        (Some(file), _) => {
            survey.claim(Confidence::Certain, &format!("{file} is set up for pytest"))
        }
        (None, Some(file)) => {
            survey.claim(Confidence::Likely, &format!("{file} is written for pytest"))
        }
        // A lone requirements.txt may only be for building the documentation.
        (None, None) if !survey.has_tests && !survey.is_package => return None,
        (None, None) => survey.claim(Confidence::Guess, "the project is in Python"),
    })
}
