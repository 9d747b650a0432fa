//! The runner for Django's `manage.py test`.

use patchproof_python as python;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::{events, repo};

struct Django;
patchproof_sdk::export_runner!(Django);

impl Guest for Django {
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
        let driver = include_str!("../../../languages/python/helpers/drive_django.py");
        python::invoke(&project, &settings, &places, &selection, driver)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}

fn claim(survey: &python::Survey) -> Option<Project> {
    repo::text(&survey.root, "manage.py").filter(|script| script.contains("django"))?;
    let confidence = if survey.names_pytest.is_some() {
        Confidence::Guess
    } else {
        Confidence::Certain
    };
    Some(survey.claim(confidence, "manage.py starts Django"))
}
