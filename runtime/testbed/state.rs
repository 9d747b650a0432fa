//! Defines the `Testbed`, the state that every function in this module works on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::installation::{DependencyDate, Installation, LastBuild, SetupChoice};
use super::project::Project;
use crate::evidence::CheckObservations;
use crate::plugin::types::runner::Places;
use crate::plugin::types::trees::TreeProject;
use crate::sandbox::Sandbox;
use crate::skills::{CiLines, HostEnvironment, ProjectRunner, RunnerChooser};
use crate::toolchains::ToolchainProvider;
use crate::workspace::{Oid, PrivateCopy, Scratch, Tree, glob_set};

const LOCK_FILE_WORDS: [&str; 5] = ["lock", "lockb", "locked", "lockfile", "pylock"];

/// The settings of a [`Testbed`].
#[derive(Clone)]
pub struct TestbedOptions {
    /// This describes the machine whose toolchains the commands may use.
    pub host: HostEnvironment,
    pub toolchain_provider: ToolchainProvider,
    /// This is the time limit for one command.
    pub command_timeout: Duration,
    pub base_commit: Oid,
    /// This is the day of the base commit, as in 2024-01-31.
    pub base_day: String,
    /// This is a folder of dependencies that the user has installed. Nothing is then installed.
    pub user_environment: Option<PathBuf>,
    /// This changes whenever a file in that folder does.
    pub user_environment_digest: Option<String>,
    /// This is true if the user wants only the tests that are related to the change.
    pub only_related_tests: bool,
    /// This is true if no result of an earlier run may be reused.
    pub fresh_results: bool,
    /// This allows two test runs at once, where they cannot meet.
    pub parallel_runs: bool,
    /// This allows set-up to run again, with the network, when a patch changes a manifest.
    pub allow_new_deps: bool,
    /// These are the user's flags that affect set-up, as they would be typed again.
    pub setup_flags: Vec<String>,
}

/// Returns the files of a tree whose tests use some changed files, with the likeliest first. Each
/// has a score for how much of the changed code it uses.
pub type TestFinder = Box<dyn Fn(&Tree, &[PathBuf]) -> Vec<(String, f64)> + Send>;

/// The place where a repository's tests run: a private copy of its files, the sandbox, and the
/// projects that were found in it.
pub struct Testbed {
    /// Commands run in this copy. It holds one tree at a time, always at the same path.
    pub copy: PrivateCopy,
    /// This is the tree of the base commit.
    pub base: Tree,
    pub sandbox: Sandbox,
    /// If this is set, it finds the projects and runners of a patched tree.
    pub runner_chooser: Option<RunnerChooser>,
    /// If this is set, related tests are also found through the code that they use.
    pub test_finder: Option<TestFinder>,
    pub(super) options: TestbedOptions,
    /// An outer project comes before the projects inside it, and a main suite before the others.
    pub(super) projects: Vec<Project>,
    /// The first is the base's, and the others are for the manifests of patches.
    pub(super) installations: Vec<Installation>,
    /// The copy and the projects use the installation at this index.
    pub(super) installation_index: usize,
    /// This remembers which installation fits a tree, by the tree's id.
    pub(super) installation_by_tree: HashMap<Oid, usize>,
    pub(super) last_build: Option<LastBuild>,
    /// This is the tree that was last checked, with what its checks showed.
    pub(super) last_checks: Option<(Oid, Vec<CheckObservations>)>,
    /// This is a digest of everything that decided what the base's set-up installed.
    pub(super) setup_key: String,
    /// The base is set up in this way.
    pub(super) choice: SetupChoice,
    /// This describes the manifests and the toolchains that the choice was made for.
    pub(super) choice_inputs: String,
    /// This is true once the ways of setting up have been compared, in this run or an earlier one.
    pub(super) is_choice_final: bool,
    /// Set-up has failed in these ways.
    pub(super) failed_choices: Vec<SetupChoice>,
    /// This is true if a download failed in any way of setting up, which may have spoilt the choice.
    pub(super) has_met_outage: bool,
    /// This is true while a mutant runs, for which one hang is answer enough.
    pub(super) stops_at_first_hang: bool,
}

impl Testbed {
    /// Returns a testbed without projects. Call `add_projects` and `set_up` before running anything in it.
    pub fn new(copy: PrivateCopy, base: Tree, sandbox: Sandbox, options: TestbedOptions) -> Self {
        Self {
            copy,
            installations: vec![Installation::new(base.clone())],
            installation_index: 0,
            installation_by_tree: HashMap::new(),
            last_build: None,
            last_checks: None,
            base,
            sandbox,
            runner_chooser: None,
            test_finder: None,
            options,
            projects: Vec::new(),
            setup_key: String::new(),
            choice: SetupChoice::default(),
            choice_inputs: String::new(),
            is_choice_final: false,
            failed_choices: Vec::new(),
            has_met_outage: false,
            stops_at_first_hang: false,
        }
    }

    /// Returns a testbed with the same projects in the second copy, for the base's installation.
    pub(super) fn open_second(&self) -> Result<Self> {
        let copy = self.copy.open_second(&self.base)?;
        let sandbox = self.sandbox.clone();
        Ok(Self {
            projects: self.projects.clone(),
            installations: vec![self.base_installation().clone()],
            setup_key: self.setup_key.clone(),
            choice: self.choice,
            ..Self::new(copy, self.base.clone(), sandbox, self.options.clone())
        })
    }

    /// Returns the time limit for one command.
    pub fn command_timeout(&self) -> Duration {
        self.options.command_timeout
    }

    /// Returns whether the recipes from CI were found to do worse than the plain ones.
    pub fn ignores_ci(&self) -> bool {
        self.choice.ci_lines == CiLines::None
    }

    /// Returns the runner of each project's main suite.
    pub fn runners(&self) -> impl Iterator<Item = &ProjectRunner> {
        self.main_suites().map(|project| &project.project_runner)
    }

    pub(super) fn main_suites(&self) -> impl Iterator<Item = &Project> {
        let projects = self.projects.iter();
        projects.filter(|project| project.is_main_suite())
    }

    /// Returns the files that set-up reads from each project's top folder, except for lock files.
    pub fn manifests(&self) -> Vec<String> {
        let mut manifests = Vec::new();
        for project in self.main_suites() {
            let setup_inputs = glob_set(&project.setup.inputs);
            for path in self.base.paths() {
                let is_manifest =
                    Path::new(path).parent() == Some(project.root()) && setup_inputs.is_match(path);
                if is_manifest && !is_lock_file(path) {
                    manifests.push(path.to_owned());
                }
            }
        }
        manifests
    }

    pub(super) fn installation(&self) -> &Installation {
        &self.installations[self.installation_index]
    }

    pub(super) fn installation_mut(&mut self) -> &mut Installation {
        &mut self.installations[self.installation_index]
    }

    pub(super) fn base_installation(&self) -> &Installation {
        &self.installations[0]
    }

    /// Makes commands use the installation at `index`. The copy must then be switched to a tree.
    pub(super) fn select_installation(&mut self, index: usize) -> Result<()> {
        if index == self.installation_index {
            return Ok(());
        }
        self.installation_index = index;
        self.copy.select_setup(index);

        let plans = &self.installations[index].plans;
        for (project, plan) in self.projects.iter_mut().zip(plans) {
            (project.setup, project.details) = plan.clone();
        }
        for project in &mut self.projects {
            project.environment = self.copy.environment_folder().join(&project.folder_name);
        }

        let is_installed = !plans.is_empty() && self.installation().failure.is_none();
        if is_installed {
            self.copy.reset_build(&self.base)?;
        }
        Ok(())
    }

    /// Returns whether set-up may run on a patch's manifests.
    pub(super) fn may_install_patch(&self) -> bool {
        self.options.allow_new_deps && self.options.user_environment.is_none()
    }

    /// Returns whether the selected installation is of a patch's manifests, which are less trusted
    /// than the base's.
    pub(super) fn has_patched_manifests(&self) -> bool {
        self.installation_index != 0
    }

    /// Returns the day whose dependencies `date` stands for, or `None` for today's.
    pub(super) fn as_of(&self, date: DependencyDate) -> Option<String> {
        match date {
            DependencyDate::Today => None,
            DependencyDate::BaseDay => Some(self.options.base_day.clone()),
        }
    }

    /// Returns the folders of the build folder that are kept from one test run to the next.
    pub(super) fn cache_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for project in &self.projects {
            let caches = project.details.caches.iter();
            folders.extend(caches.map(|name| Path::new(&project.folder_name).join(name)));
        }
        folders
    }

    /// Describes `project` to its runner, for the calls about generating and building.
    pub(super) fn tree_project(&self, project: &Project) -> TreeProject {
        TreeProject {
            root: project.project_runner.project.root.clone(),
            arguments: project.runner_settings.arguments.clone(),
            tree: to_string(&self.copy.tree_path()),
            environment: to_string(&project.environment),
            build: to_string(&self.copy.build_path().join(&project.folder_name)),
        }
    }

    /// Returns the absolute paths that `project`'s runner needs in order to write its commands.
    pub(super) fn places(&self, project: &Project, scratch: &Scratch) -> Places {
        let folders = self.tree_project(project);
        Places {
            tree: folders.tree,
            environment: folders.environment,
            downloads: to_string(&self.downloads_folder(scratch)),
            build: folders.build,
            exchange: to_string(&scratch.exchange()),
        }
    }

    /// Returns the folder in which set-up caches its downloads.
    pub(super) fn downloads_folder(&self, scratch: &Scratch) -> PathBuf {
        if self.has_patched_manifests() {
            // This set-up may run a patch's code, which must not poison the cache of later runs.
            scratch.cache()
        } else {
            self.copy.downloads_folder()
        }
    }
}

fn to_string(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Returns whether a file only pins versions, such as `Cargo.lock` or `package-lock.json`.
pub(super) fn is_lock_file(path: &str) -> bool {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let mut words = file_name.split(['.', '-', '_']);
    file_name.ends_with(".sum") || words.any(|word| LOCK_FILE_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::is_lock_file;

    #[test]
    fn a_lock_file_is_known_by_a_word_of_its_name() {
        let lock_files = [
            "Cargo.lock",
            "web/package-lock.json",
            "bun.lockb",
            "requirements-locked.txt",
            "go.sum",
        ];
        for path in lock_files {
            assert!(is_lock_file(path), "{path}");
        }
        for path in ["blocks/package.json", "lock/Cargo.toml", "clock.gemspec"] {
            assert!(!is_lock_file(path), "{path}");
        }
    }
}
