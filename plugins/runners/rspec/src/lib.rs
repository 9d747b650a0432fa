//! The runner for RSpec. Its driver script runs the selected tests and writes the report.

use patchproof_ruby as ruby;
use patchproof_ruby::RubyTrees;
use patchproof_sdk::events;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};

const DRIVER: &str = include_str!("../../../languages/ruby/helpers/drive_rspec.rb");

struct RSpec;
patchproof_sdk::export_runner!(RSpec);
patchproof_sdk::export_trees!(RubyTrees);

impl Guest for RSpec {
    fn detect() -> Vec<Project> {
        ruby::detect(ruby::rspec_files, Confidence::Certain)
    }

    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        ruby::prepare(&project, &places)
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        ruby::classify(&project, &changes)
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        ruby::invoke(&project, &settings, &places, &selection, DRIVER)
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}
