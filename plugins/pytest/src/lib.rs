//! The pytest runner.

use patchproof_python as python;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Setup, Split,
};

struct Pytest;
patchproof_sdk::export_runner!(Pytest);

impl Guest for Pytest {
    fn detect() -> Vec<Project> {
        python::survey().into_iter().map(claim).collect()
    }

    fn prepare(project: Project, places: Places) -> Setup {
        python::prepare(&project, &places, &["pytest"])
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        python::classify(&project, &changes)
    }

    fn invoke(project: Project, places: Places, selection: Selection) -> Invocation {
        python::invoke(&project, &places, &selection, include_str!("../../python/helpers/drive_pytest.py"))
    }

    fn parse(project: Project, output: Output) -> Report {
        python::parse(&project.root, &output)
    }
}

fn claim(survey: python::Survey) -> Project {
    let (confidence, reason) = match (survey.names_pytest, survey.pytest_style) {
        (Some(file), _) => (Confidence::Certain, format!("{file} is set up for pytest")),
        (None, Some(file)) => (Confidence::Likely, format!("{file} is written for pytest")),
        (None, None) => (Confidence::Guess, "the project is in Python".into()),
    };
    Project { root: survey.root, confidence, reason }
}
