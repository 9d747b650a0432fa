//! The unittest runner.

use patchproof_python as python;
use patchproof_sdk::events;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};

struct Unittest;
patchproof_sdk::export_runner!(Unittest);

impl Guest for Unittest {
    fn detect() -> Vec<Project> {
        python::survey().iter().filter_map(claim).collect()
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
        let driver = include_str!("../../../languages/python/helpers/drive_unittest.py");
        python::invoke(&project, &settings, &places, &selection, driver)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}

fn claim(survey: &python::Survey) -> Option<Project> {
    // pytest runs both styles, so a project that mixes them is left to it.
    Some(match (&survey.unittest_style, &survey.pytest_style) {
        (Some(file), None) => survey.claim(
            Confidence::Likely,
            &format!("{file} is written for unittest"),
        ),
        _ if !survey.has_tests && !survey.is_package => return None,
        _ => survey.claim(Confidence::Guess, "the project is in Python"),
    })
}
