//! The project that a recipe is for.

use std::cell::OnceCell;

use patchproof_sdk::recipes::Project;
use patchproof_sdk::{path, repo};

use crate::call::is_within;
use crate::cargo_workspace::CargoWorkspace;
use crate::names::mentions;

/// What a job does in such a folder does not prepare the tests of a project above it.
const SIDE_FOLDERS: &str = "\
    doc docs documentation example examples sample samples demo website site bench benches \
    benchmark benchmarks fuzz playground";

pub struct Target {
    pub root: String,
    pub runner: String,
    /// C projects have none, and neither have those of runners that we do not know.
    pub toolchain: Option<&'static str>,
    cargo_workspace: OnceCell<CargoWorkspace>,
}

impl Target {
    pub fn new(project: Project) -> Self {
        let toolchain = match project.language.as_deref() {
            Some("javascript") => Some("node"),
            language => ["python", "go", "rust", "java", "ruby", "php"]
                .into_iter()
                .find(|name| Some(*name) == language),
        };
        Self {
            root: project.root,
            runner: project.runner,
            toolchain,
            cargo_workspace: OnceCell::new(),
        }
    }

    pub fn cargo_workspace(&self) -> &CargoWorkspace {
        self.cargo_workspace
            .get_or_init(|| CargoWorkspace::read(&self.root))
    }

    /// Tells whether a command in `folder` may prepare this project.
    pub fn is_prepared_in(&self, folder: &str) -> bool {
        let inner_folder = path::relative(&self.root, folder);
        is_within(folder, &self.root)
            || inner_folder.is_some_and(|inner| !mentions(inner, SIDE_FOLDERS))
    }

    /// Tells whether `folder` is part of this project, and not of another one inside it.
    pub fn contains(&self, folder: &str) -> bool {
        let manifest = match self.toolchain {
            Some("python") => Some("{pyproject.toml,setup.py}"),
            Some("node") => Some("package.json"),
            Some("go") => Some("go.mod"),
            _ => None,
        };
        let mut inner_folders = path::upwards(folder).take_while(|inner| *inner != self.root);
        is_within(&self.root, folder)
            && self.is_prepared_in(folder)
            && !manifest
                .is_some_and(|manifest| inner_folders.any(|inner| repo::has(inner, manifest)))
    }
}
