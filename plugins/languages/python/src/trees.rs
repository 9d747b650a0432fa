//! Gives each tree its own packages, its own extension modules and what its build generates.

use patchproof_sdk::script::{quote, quote_all};
use patchproof_sdk::trees::{Generator, Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, path, repo};

use crate::build_system::BuildSystem;
use crate::manifests;
use crate::workspace::Packages;

const BUILD_SCRIPT: &str = include_str!("../helpers/patchproof_build.py");
const VERSION_SCRIPT: &str = include_str!("../helpers/patchproof_version.py");
/// The environment looks for packages first in this folder of the project's build folder.
pub const METADATA_FOLDER: &str = "metadata";
/// `helpers/patchproof_bytecode.py` keeps its cache in this folder of the project's build folder.
pub const BYTECODE_FOLDER: &str = "bytecode";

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
        details.caches.push(BYTECODE_FOLDER.into());
        let dependencies = Packages::read().relations(&project.root).dependencies;
        let mut other_builds = dependencies.iter().map(|folder| BuildSystem::read(folder));
        if build_system.takes_version_from_tags()
            || other_builds.any(|other| other.takes_version_from_tags())
        {
            details.installed.push("**/*version*.py".into());
        }
        details
    }

    /// A failure is ignored, because the user's own environment may have no `python`.
    fn build(project: Project) -> Vec<String> {
        let Some(name_and_version) = manifests::name_and_version(&project.root) else {
            return Vec::new();
        };
        let script = quote(VERSION_SCRIPT);
        let arguments = quote_all(&name_and_version);
        let folder = quote(&path::join(&project.build, METADATA_FOLDER));
        vec![format!(
            "python -I -c {script} {arguments} {folder} || true"
        )]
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
