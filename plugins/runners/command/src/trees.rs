//! Gives each tree its own generated files, and its own version of the npm packages in the
//! repository. The test command does whatever other building is needed.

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

    fn build(project: Project) -> Vec<String> {
        if !repo::has(&project.root, "package.json") {
            return Vec::new();
        }
        JavaScriptTrees::build(project)
    }

    /// Only npm's files are understood.
    fn read_manifests(project: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        JavaScriptTrees::read_manifests(project, paths)
    }
}
