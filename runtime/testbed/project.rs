//! One project of the repository: a folder with a test runner and its installed dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::named_files::{named_paths, with_included_files};
use crate::evidence::{ProjectId, Suite, TestSelection};
use crate::failure::Failure;
use crate::plugin::Runner;
use crate::plugin::types::recipes::Recipe;
use crate::plugin::types::runner::{Script, Settings, Setup};
use crate::plugin::types::trees::SetupDetails;
use crate::skills::{
    COMMAND_RUNNER, HostAccess, ProjectRunner, ProjectSettings, REPOSITORY_PLACEHOLDER, Skill,
};
use crate::toolchains::Toolchain;
use crate::workspace::{PrivateCopy, Tree, glob_set};

/// One suite of a project, and what the testbed has learnt about it so far. Most projects have only
/// their main suite.
#[derive(Clone)]
pub(super) struct Project {
    /// This says where the project is, and which plugin and settings were chosen for it.
    pub project_runner: ProjectRunner,
    /// This names the project's environment and build folders in the private copy. Its suites share
    /// them.
    pub folder_name: String,
    /// The project's dependencies are installed in this folder.
    pub environment: PathBuf,
    /// Commands see the repository at this path.
    pub repository_root: String,
    /// These are the lines of `project_runner.recipe` that are in use, with their paths filled in.
    pub active_recipe: Recipe,
    pub toolchains: Vec<Toolchain>,
    /// These are the settings in the form in which the runner receives them.
    pub runner_settings: Settings,
    /// This is the runner's description of how to install the dependencies.
    pub setup: Setup,
    /// This says what that set-up installs and what it generates.
    pub details: SetupDetails,
    /// If set-up failed, this says why. That matters only if a patch affects this project.
    pub setup_failure: Option<Failure>,
    /// These tests run on base and after. That is all of them, unless the user asks for fewer.
    pub scope: TestSelection,
    /// These are their results on the base, once they have been run.
    pub baseline: Option<Suite>,
}

impl Project {
    /// Returns a project that is not set up yet. `index` must be that of its main suite.
    pub fn new(
        project_runner: ProjectRunner,
        index: usize,
        user_environment: Option<&Path>,
        copy: &PrivateCopy,
    ) -> Self {
        let folder_name = index.to_string();
        let environment = match user_environment {
            Some(folder) => folder.to_owned(),
            None => copy.environment_folder().join(&folder_name),
        };

        let user_settings = project_runner.settings.clone();
        let runner_settings = Settings {
            arguments: project_runner.recipe.argument_words(),
            command: user_settings.test,
            report: user_settings.report,
            custom_install: user_settings.setup.is_some(),
            existing_environment: user_environment.is_some(),
            package_manager: user_settings.package_manager,
            requirements_file: user_settings.requirements_file,
            as_of: None,
        };

        Self {
            active_recipe: project_runner.recipe.clone(),
            toolchains: Vec::new(),
            project_runner,
            folder_name,
            environment,
            repository_root: copy.tree_path().to_string_lossy().into_owned(),
            runner_settings,
            setup: empty_setup(),
            details: SetupDetails::default(),
            setup_failure: None,
            scope: TestSelection::All,
            baseline: None,
        }
    }

    pub fn id(&self) -> ProjectId {
        ProjectId {
            root: self.project_runner.project.root.clone(),
            runner: self.skill().name.clone(),
            suite: self.project_runner.suite_name().map(String::from),
        }
    }

    pub fn is_main_suite(&self) -> bool {
        self.project_runner.suite.is_none()
    }

    /// Returns whether this is a further suite that is a plain command, of which it is not known
    /// which files hold its tests.
    pub fn is_plain_further_suite(&self) -> bool {
        !self.is_main_suite() && self.runner().name == COMMAND_RUNNER
    }

    /// Returns whether `other` is a suite of the same project.
    pub fn shares_setup_with(&self, other: &Self) -> bool {
        self.folder_name == other.folder_name
    }

    /// Adds the name of a further suite to a phrase that says which tests ran.
    pub fn describe_scope(&self, scope: &str) -> String {
        match self.project_runner.suite_name() {
            Some(name) => format!("{scope}, suite {name}"),
            None => scope.into(),
        }
    }

    /// Returns what the user can do if the project lacks its skill's grant or one of its toolchains.
    /// That is the likeliest cause of any failure to run its tests.
    pub fn missing_requirement_hint(&self) -> Option<String> {
        let toolchain_hint = || self.toolchains.iter().find_map(Toolchain::hint);
        self.skill().grant_hint().or_else(toolchain_hint)
    }

    /// Returns the name that results and messages use for this project.
    pub fn label(&self) -> String {
        self.project_runner.label()
    }

    /// Returns the project's folder, which is empty for the repository's root.
    pub fn root(&self) -> &Path {
        Path::new(&self.project_runner.project.root)
    }

    pub fn skill(&self) -> &Skill {
        &self.project_runner.skill
    }

    /// Returns the plugin that writes this project's test commands and parses their reports.
    pub fn runner(&self) -> &Runner {
        &self.project_runner.runner
    }

    /// Returns what the user or the repository has configured for this project.
    pub fn user_settings(&self) -> &ProjectSettings {
        &self.project_runner.settings
    }

    /// Returns whether the project's whole suite has run to its end on the base, with a pass. A
    /// slow suite counts too, because its related tests can run.
    pub fn has_usable_baseline(&self) -> bool {
        let baseline = self.baseline.as_ref();
        baseline.is_some_and(|suite| {
            suite.too_slow || (suite.unfinished.is_none() && suite.counts().passed > 0)
        })
    }

    /// If this is a further suite that a plugin found, and it is known not to run on the base,
    /// returns why.
    pub fn found_suite_problem(&self) -> Option<&str> {
        if !self.project_runner.is_found_suite() {
            return None;
        }
        if let Some(failure) = &self.setup_failure {
            return Some(&failure.message);
        }
        let baseline = self.baseline.as_ref()?;
        let build_failure = baseline.build_failures.first();
        let fatal_failure = build_failure.filter(|_| baseline.cases().is_empty());
        let death = baseline.unfinished.as_ref().filter(|_| !baseline.too_slow);
        let problem = death.or(fatal_failure.map(|failure| &failure.message))?;
        Some(problem)
    }

    /// Returns whether `tree` has nothing left of the project's folder, or of its sources in `base`.
    pub fn is_removed(&self, base: &Tree, tree: &Tree) -> bool {
        let source_globs = self.skill().source_globs();
        let has_sources = |tree: &Tree| {
            let mut paths = tree.files().keys();
            paths.any(|path| self.contains(path) && source_globs.is_match(path))
        };
        let has_files = tree.files().keys().any(|path| self.contains(path));
        !has_files || (!has_sources(tree) && has_sources(base))
    }

    /// Returns whether `path` lies in the project's folder.
    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(self.root())
    }

    /// Returns whether `path` lies in the project's folder and is written in its language.
    pub fn owns_source(&self, path: &Path) -> bool {
        self.contains(path) && self.skill().source_globs().is_match(path)
    }

    /// Returns whether `path` lies in another folder whose code this project uses.
    pub fn depends_on(&self, path: &Path) -> bool {
        let used_folders = &self.project_runner.project.uses;
        used_folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Lists the files of `tree` that set-up reads, each with its hash, for use in a cache key.
    pub fn describe_setup_inputs(&self, tree: &Tree) -> String {
        let input_globs = glob_set(&self.setup.inputs);
        let named_files = self.files_named_by_setup(tree);
        let input_files: Vec<_> = tree
            .files()
            .iter()
            .filter(|(path, _)| input_globs.is_match(path) || named_files.contains(*path))
            .collect();
        format!("{input_files:?}")
    }

    /// Returns the paths that the user's `setup` command and the recipe's steps name, as they might
    /// a list of packages, with those that such a list includes in `tree`.
    pub fn files_named_by_setup(&self, tree: &Tree) -> BTreeSet<PathBuf> {
        if !self.is_main_suite() {
            return BTreeSet::new();
        }
        let step_commands = self.active_recipe.steps.iter().map(|step| &step.command);
        let commands = step_commands.chain(&self.user_settings().setup);
        let paths = commands.flat_map(|command| self.paths_named_by(command));
        with_included_files(paths.collect(), tree)
    }

    /// Returns the paths that the words of `command` may stand for. It runs in the project's folder.
    pub fn paths_named_by(&self, command: &str) -> BTreeSet<PathBuf> {
        let command = command.replace(&self.repository_root, REPOSITORY_PLACEHOLDER);
        named_paths(&command, self.root())
    }

    /// Returns whether a word of `command` stands for `path`.
    pub fn names_file(&self, command: &str, path: &Path) -> bool {
        self.paths_named_by(command).contains(path)
    }

    /// Adds to a skill's grant the toolchains, what set-up installs and the recipe's variables.
    pub fn extend_grant(&self, mut grant: HostAccess) -> HostAccess {
        for toolchain in &self.toolchains {
            toolchain.add_to(&mut grant);
        }
        grant.readable_paths.push(self.environment.clone());

        let installed_programs = self.setup.path.iter().map(PathBuf::from);
        grant.path.splice(..0, installed_programs);

        grant.variables.extend(self.setup.variables.clone());
        grant.variables.extend(self.active_recipe.variable_values());
        grant
    }

    /// Returns the variables that the runner adds for commands without the network. If the recipe
    /// sets the same search path, both lists of folders are kept.
    pub fn offline_variables(&self) -> Vec<(String, String)> {
        let recipe_values = self.active_recipe.variable_values();
        let mut variables = self.setup.offline_variables.clone();
        for (name, value) in &mut variables {
            if let Some(folders) = recipe_values.get(name).filter(|_| name.ends_with("PATH")) {
                *value = format!("{folders}:{value}");
            }
        }
        variables
    }
}

/// Returns a set-up that does nothing, which stands in until the runner has been asked.
fn empty_setup() -> Setup {
    Setup {
        script: Script {
            helpers: Vec::new(),
            commands: Vec::new(),
        },
        install: Vec::new(),
        datable: false,
        inputs: Vec::new(),
        stale: Vec::new(),
        path: Vec::new(),
        variables: Vec::new(),
        offline_variables: Vec::new(),
    }
}
