//! Gives each tree its own generated files. The test command does whatever building is needed.

use patchproof_javascript::JavaScriptTrees;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, repo};

pub struct CommandTrees;

impl Guest for CommandTrees {
    fn describe_setup(project: Project) -> SetupDetails {
        let mut details = if repo::has(&project.root, "{composer.json,Gemfile,go.mod}") {
            manifest::vendoring_setup()
        } else {
            SetupDetails::default()
        };
        if repo::has(&project.root, "package.json") {
            details.generators = JavaScriptTrees::describe_setup(project).generators;
        }
        details
    }

    fn build(_: Project) -> Vec<String> {
        Vec::new()
    }

    /// Only npm's files are understood.
    fn read_manifests(project: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        JavaScriptTrees::read_manifests(project, paths)
    }
}
