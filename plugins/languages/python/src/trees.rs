//! Gives each tree its own packages, its own extension modules and what its build generates.

use patchproof_sdk::script::{quote, quote_all};
use patchproof_sdk::trees::{Generator, Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, path, repo};

use crate::build_system::BuildSystem;
use crate::manifests;

const BUILD_SCRIPT: &str = include_str!("../helpers/patchproof_build.py");

/// Answers the calls about trees for every Python runner.
pub struct PythonTrees;

impl Guest for PythonTrees {
    fn describe_setup(project: Project) -> SetupDetails {
        let build_system = BuildSystem::read(&project.root);
        let generator = build_system.generator_inputs().map(|inputs| Generator {
            command: rebuild_command(&project, &build_system),
            inputs: repo::globs_in(&project.root, &[inputs]),
        });
        let mut details = SetupDetails::default();
        details.generators.extend(generator);
        if build_system.takes_version_from_tags() {
            details.installed.push("**/*version*.py".into());
        }
        details
    }

    fn build(_: Project) -> Vec<String> {
        Vec::new()
    }

    fn read_manifests(project: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |file, text| {
            manifests::entries(&project.root, file, text)
        })
    }
}

/// The first line is the one that users see if the build fails.
fn rebuild_command(project: &Project, build_system: &BuildSystem) -> String {
    let folder = quote(&path::join(&project.tree, &project.root));
    let script = quote(BUILD_SCRIPT);
    let backend = quote(&build_system.backend);
    let backend_folders = quote_all(&build_system.backend_folders);
    format!(
        "# build the package in place\n\
         cd {folder} && python -c {script} \"$VIRTUAL_ENV/build-tools\" {backend} {backend_folders}"
    )
}
