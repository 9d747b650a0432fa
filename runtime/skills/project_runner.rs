//! Describes one suite of a project, with all that was chosen for it.

use super::skill::Skill;
use super::test_settings::ProjectSettings;
use crate::plugin::Runner;
use crate::plugin::types::checks::{Check, CheckProject, ProjectCommands};
use crate::plugin::types::recipes::{AddedSuite, Recipe, RecipeProject, SourceKind};
use crate::plugin::types::runner::Project;

/// A project, together with the runner and the settings that it is tested with. A project that has
/// several suites has one of these for each, and its main suite comes first.
#[derive(Clone)]
pub struct ProjectRunner {
    /// This is the skill that was chosen for the project. It supplies the toolchain and the advice.
    pub skill: Skill,
    /// This runner sets the project up. For the main suite, it is the skill's.
    pub setup_runner: Runner,
    /// This runs the tests. It is the same runner, unless the suite is a plain test command.
    pub runner: Runner,
    pub project: Project,
    pub settings: ProjectSettings,
    /// This has all the lines that were found, including those from CI that may go unused.
    pub recipe: Recipe,
    /// These are the project's checks, and its own spelling of the test command.
    pub commands: ProjectCommands,
    /// This is `None` for the project's main suite.
    pub suite: Option<AddedSuite>,
}

impl ProjectRunner {
    pub(super) fn new(skill: &Skill, runner: &Runner, project: Project) -> Self {
        Self {
            skill: skill.clone(),
            setup_runner: runner.clone(),
            runner: runner.clone(),
            project,
            settings: ProjectSettings::default(),
            recipe: Recipe::default(),
            commands: ProjectCommands::default(),
            suite: None,
        }
    }

    /// Returns whether `other` has the same folder and language, whichever runner and suite it has.
    pub fn is_same_project(&self, other: &Self) -> bool {
        self.project.root == other.project.root && self.language() == other.language()
    }

    /// Returns the name that results use for this project: its folder, or `.` for the root.
    pub fn label(&self) -> String {
        if self.project.root.is_empty() {
            ".".into()
        } else {
            self.project.root.clone()
        }
    }

    /// Returns the label, followed by the name of a further suite.
    pub fn label_with_suite(&self) -> String {
        match self.suite_name() {
            Some(name) => format!("{}, suite {name}", self.label()),
            None => self.label(),
        }
    }

    /// Returns `None` for the project's main suite.
    pub fn suite_name(&self) -> Option<&str> {
        self.suite.as_ref().map(|suite| suite.name.as_str())
    }

    /// Returns whether this is a further suite that a plugin found, and that the user never named.
    pub fn is_found_suite(&self) -> bool {
        let suite = self.suite.as_ref();
        suite.is_some_and(|suite| suite.source.kind != SourceKind::Settings)
    }

    /// Describes the project to a plugin that reads its recipe. `arguments` are those known so far.
    pub fn describe_for_recipe(&self, arguments: Vec<String>) -> RecipeProject {
        RecipeProject {
            root: self.project.root.clone(),
            runner: self.skill.name.clone(),
            language: self.language().map(String::from),
            arguments,
        }
    }

    /// Describes the project to a plugin that finds its checks.
    pub fn describe_for_checks(&self, known_checks: &[Check]) -> CheckProject {
        let known_commands = known_checks.iter().map(|check| check.command.clone());
        CheckProject {
            root: self.project.root.clone(),
            runner: self.skill.name.clone(),
            language: self.language().map(String::from),
            known_commands: known_commands.collect(),
            read_ci: self.settings.read_ci != Some(false),
        }
    }

    pub fn language(&self) -> Option<&str> {
        self.skill.runner_table().language.as_deref()
    }
}
