//! The unittest runner.

use patchproof_python as python;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Setup, Split,
};

struct Unittest;
patchproof_sdk::export_runner!(Unittest);

impl Guest for Unittest {
    fn detect() -> Vec<Project> {
        python::survey().into_iter().map(claim).collect()
    }

    fn prepare(project: Project, places: Places) -> Setup {
        python::prepare(&project, &places, &[])
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        python::classify(&project, &changes)
    }

    fn invoke(project: Project, places: Places, selection: Selection) -> Invocation {
        python::invoke(&project, &places, &selection, include_str!("../../python/helpers/drive_unittest.py"))
    }

    fn parse(project: Project, output: Output) -> Report {
        python::parse(&project.root, &output)
    }
}

fn claim(survey: python::Survey) -> Project {
    // pytest runs both styles, so a project that mixes them is left to it.
    let (confidence, reason) = match (survey.unittest_style, survey.pytest_style) {
        (Some(file), None) => (Confidence::Likely, format!("{file} is written for unittest")),
        _ => (Confidence::Guess, "the project is in Python".into()),
    };
    Project { root: survey.root, confidence, reason }
}
