//! What plugins tell the host about how a repository wants to be set up and tested.
//! `wit/0.2.0/recipes.wit` documents the fields in full.

/// The project that a call is about.
#[derive(Debug, Clone)]
pub struct RecipeProject {
    /// This is the project's folder. It is empty for the repository's root.
    pub root: String,
    pub runner: String,
    pub language: Option<String>,
    /// The user or an earlier plugin gave these arguments for the test framework.
    pub arguments: Vec<String>,
}

/// The kinds of file that a line of a recipe can come from, from the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceKind {
    Manifest,
    VersionFile,
    CiJob,
    AgentSetup,
    /// This is patchproof.toml. No plugin can give this kind.
    Settings,
}

/// Where a line of a recipe comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub kind: SourceKind,
    /// This names the file for the user, and perhaps a part of it.
    pub place: String,
}

impl Source {
    /// Returns whether the line comes from a CI workflow, which was written for another machine.
    pub fn is_ci(&self) -> bool {
        matches!(self.kind, SourceKind::CiJob | SourceKind::AgentSetup)
    }
}

/// A version of a toolchain that the repository asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolchainRequest {
    pub name: String,
    /// Any of these pins, ranges or names will do, and an earlier one is preferred.
    pub versions: Vec<String>,
    pub source: Source,
}

/// A shell command that set-up runs after the runner's own installation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AddedStep {
    pub command: String,
    /// This is true if the command only installs packages, and so need not run for each tree.
    pub is_install: bool,
    pub source: Source,
}

/// An environment variable for the project's commands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub source: Source,
}

/// Arguments for the test framework.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Arguments {
    pub words: Vec<String>,
    /// This is true if they may leave tests out.
    pub narrows: bool,
    pub source: Source,
}

/// Joins `words` in such a way that a shell reads them back.
pub fn shell_line(words: &[String]) -> String {
    let quoted_words: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
    quoted_words.join(" ")
}

fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=.,/:@%{}".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A further suite of a project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AddedSuite {
    pub name: String,
    pub runner: String,
    pub command: Option<String>,
    /// This names the report files that `command` writes. Only the settings can give it.
    pub report: Option<String>,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub source: Source,
}

impl AddedSuite {
    /// Writes the suite's variables, its command or runner, and its arguments, for a reader.
    pub fn command_line(&self) -> String {
        let variables = self.variables.iter();
        let mut words: Vec<String> = variables
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        words.push(self.command.clone().unwrap_or(self.runner.clone()));
        words.extend(self.arguments.iter().map(|word| shell_word(word)));
        words.join(" ")
    }

    /// Returns the record that this suite is left out.
    pub fn into_omission(self, reason: String) -> Omission {
        Omission {
            what: self.command.unwrap_or(self.name),
            reason,
            is_suite: true,
            source: self.source,
        }
    }
}

/// Something that the repository does and that the recipe leaves out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Omission {
    pub what: String,
    pub reason: String,
    /// This is true if it runs tests that no suite of the recipe runs.
    pub is_suite: bool,
    pub source: Source,
}

/// How a project is set up and tested, beyond what its runner does by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recipe {
    pub toolchains: Vec<ToolchainRequest>,
    pub steps: Vec<AddedStep>,
    pub variables: Vec<Variable>,
    pub arguments: Vec<Arguments>,
    pub suites: Vec<AddedSuite>,
    pub omissions: Vec<Omission>,
}
