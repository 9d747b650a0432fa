//! What a repository's settings say about testing its projects.

use std::collections::BTreeMap;

use serde::Deserialize;

/// This built-in runner runs whatever test command the settings give.
pub const COMMAND_RUNNER: &str = "command";

/// The settings in patchproof.toml that say how to set up and test one project.
///
/// Its `Debug` text is part of the cache key for the base's test results.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    /// This names the runner to use, in place of the one that would be detected.
    pub runner: Option<String>,
    /// This shell command replaces the runner's way of installing dependencies.
    pub setup: Option<String>,
    /// These shell commands run after the dependencies are installed, with the network.
    pub extra_setup: Vec<String>,
    /// This maps the name of a toolchain to the version that the project needs.
    pub toolchains: BTreeMap<String, String>,
    /// If this is false, nothing is taken from the repository's CI workflows.
    pub read_ci: Option<bool>,
    /// This shell command generates or builds files for each tree, without the network.
    pub prepare: Option<String>,
    /// This shell command replaces the runner's test command.
    pub test: Option<String>,
    /// This names the JUnit XML or TAP files that `test` writes.
    pub report: Option<String>,
    /// These arguments are added to the test framework's command line.
    pub test_args: Vec<String>,
    /// The project's commands get these environment variables.
    pub env: BTreeMap<String, String>,
    pub services: Vec<Service>,
    /// These are further suites, by their names.
    pub suites: BTreeMap<String, SuiteSettings>,
    /// These are format, lint and type checks, by their names.
    pub checks: BTreeMap<String, CheckSetting>,
    /// If this is false, only the checks in `checks` run.
    pub find_checks: Option<bool>,
    /// This is a command, or the name of a formatter that the runner's skill knows.
    pub formatter: Option<String>,
    /// This is a command, or the name of a type checker that the runner's skill knows.
    pub type_checker: Option<String>,
    pub package_manager: Option<String>,
    pub requirements_file: Option<String>,
    /// If this is set, the project is neither set up nor tested.
    pub skip: bool,
}

/// A value in the `[checks]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a check is a command in quotes, or false")]
pub enum CheckSetting {
    Command(String),
    /// `false` leaves out the check of this name that a plugin has found.
    Switch(bool),
}

impl CheckSetting {
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Command(command) => Some(command),
            Self::Switch(_) => None,
        }
    }

    /// Returns whether this is a command that can fail, or `false`.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Command(command) => !command.trim().is_empty(),
            Self::Switch(is_on) => !is_on,
        }
    }
}

/// A `[suites.NAME]` table. Its keys mean the same as a project's.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SuiteSettings {
    pub runner: Option<String>,
    pub test: Option<String>,
    pub report: Option<String>,
    pub test_args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// If this is set, the suite of this name that a plugin has found does not run.
    pub skip: bool,
}

/// A server that the tests need, such as a database. It is started inside the sandbox before each
/// command, and stopped when that command ends.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// This shell command starts the service.
    pub start: String,
    /// This shell command succeeds once the service can be used.
    pub ready: String,
}

/// The test settings for all of a repository's projects.
#[derive(Clone, Default)]
pub struct TestSettings {
    /// These apply to every project that has no entry in `projects`. If they name a runner, no
    /// other runner is asked to detect projects.
    pub defaults: ProjectSettings,
    /// This maps a project's folder to its settings.
    pub projects: BTreeMap<String, ProjectSettings>,
    /// If any runner for this language applies, runners for other languages are not asked.
    pub language: Option<String>,
}
