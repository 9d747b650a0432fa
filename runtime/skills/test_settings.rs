//! What a repository's settings say about testing its projects.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    pub runner: Option<String>,
    /// In place of the runner's own way to install dependencies.
    pub setup: Option<String>,
    /// In place of the runner's own test command.
    pub test: Option<String>,
    /// The JUnit XML or TAP files that `test` writes.
    pub report: Option<String>,
    pub test_args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub services: Vec<Service>,
    pub formatter: Option<String>,
    pub type_checker: Option<String>,
    pub package_manager: Option<String>,
    pub requirements_file: Option<String>,
    pub skip: bool,
}

/// Started inside the sandbox before each command, and ended with it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub start: String,
    /// Succeeds once the service can be used.
    pub ready: String,
}

#[derive(Default)]
pub struct TestSettings {
    /// For every project that has none of its own. A runner named here is the only one used.
    pub everywhere: ProjectSettings,
    /// By folder.
    pub projects: BTreeMap<String, ProjectSettings>,
    /// Only runners of this language are asked, if there are any.
    pub language: Option<String>,
}
