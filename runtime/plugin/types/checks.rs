//! What plugins tell the host about a project's format, lint and type checks.
//! `wit/0.2.0/checks.wit` documents the fields in full.

/// The project that a call is about.
#[derive(Debug, Clone)]
pub struct CheckProject {
    pub root: String,
    pub runner: String,
    pub language: Option<String>,
    /// The user or an earlier plugin gave these commands as checks.
    pub known_commands: Vec<String>,
    pub read_ci: bool,
}

/// A shell command that reports on the code, and exits with 0 if it has nothing to report.
#[derive(Debug, Clone)]
pub struct Check {
    pub name: String,
    pub command: String,
    /// The command starts in this folder of the repository.
    pub folder: String,
    /// If this shell command fails, the check's tool is not installed.
    pub probe: Option<String>,
    /// This tells the user where the check comes from.
    pub place: String,
    /// This is true for a check in patchproof.toml. No plugin can set it.
    pub is_configured: bool,
}

/// How the repository spells a command that runs the tests.
#[derive(Debug, Clone)]
pub struct TestCommand {
    pub command: String,
    /// If the command is a script, it starts a test framework with these lines.
    pub starts: Vec<String>,
    pub place: String,
}

/// The commands with which a project's contributors check and test it.
#[derive(Debug, Clone, Default)]
pub struct ProjectCommands {
    pub checks: Vec<Check>,
    pub tests: Vec<TestCommand>,
    /// Every check gets these variables.
    pub variables: Vec<(String, String)>,
    /// These plugins failed when they were asked. Each is a name and a problem.
    pub problems: Vec<(String, String)>,
}
