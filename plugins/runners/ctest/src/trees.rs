//! Gives each tree its own configuration and its own build.

use patchproof_sdk::trees::{Guest, Project, SetupDetails};

use crate::cmake::{build_command, configure_command, drop_outdated_cache};

pub struct CMakeTrees;

impl Guest for CMakeTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        SetupDetails::default()
    }

    /// The test command builds too, and reports any error.
    fn build(project: Project) -> Vec<String> {
        let configure = configure_command(&project.build, &project.arguments);
        let build = build_command(&project.build);
        vec![
            drop_outdated_cache(&project.build),
            format!("{configure} && {build} || true"),
        ]
    }

    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        vec![None; paths.len()]
    }
}
