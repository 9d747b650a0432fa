//! The runner for minitest. Its driver script runs the selected tests and writes the report.

use patchproof_ruby as ruby;
use patchproof_ruby::RubyTrees;
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::script::helper;
use patchproof_sdk::{events, path};

const DRIVER: &str = include_str!("../../../languages/ruby/helpers/drive_minitest.rb");

struct Minitest;
patchproof_sdk::export_runner!(Minitest);
patchproof_sdk::export_trees!(RubyTrees);

impl Guest for Minitest {
    fn detect() -> Vec<Project> {
        ruby::detect(ruby::minitest_files, Confidence::Likely)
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
        let files = ruby::minitest_files(&project.root);
        let files_in_project = files
            .iter()
            .filter_map(|file| path::relative(&project.root, file));
        let file_list = files_in_project.collect::<Vec<_>>().join("\n");

        let mut invocation = ruby::invoke(&project, &settings, &places, &selection, DRIVER);
        let tasks = ruby::TestTasks::read(&project.root);
        invocation.script.helpers.extend([
            helper("files.txt", &file_list),
            helper("libraries.txt", &tasks.libraries.join("\n")),
            helper("requires.txt", &tasks.requires.join("\n")),
        ]);
        invocation
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        events::parse(&project.root, &output)
    }
}
