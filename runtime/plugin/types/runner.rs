//! What the host exchanges with a runner, the kind of plugin that knows one test framework.
//!
//! The types are in the order of the calls that use them: `detect`, `prepare`, `classify`, `invoke`
//! and `parse`.

use std::fmt;

/// How sure a runner is that it can test a project. The variants go from least to most sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// The language fits, but nothing points at a framework.
    Guess,
    /// The tests are written in this framework's style.
    Likely,
    /// The project's configuration names this framework.
    Certain,
}

/// A folder of the repository that a runner can test.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// This is the project's folder. It is empty for the repository's root.
    pub root: String,
    pub confidence: Confidence,
    /// This tells the user why the runner was chosen.
    pub reason: String,
    /// The project uses the code in these other folders, so a change there affects it.
    pub uses: Vec<String>,
}

/// What the user and the host ask of a runner for one project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// The runner adds these to the framework's command line.
    pub arguments: Vec<String>,
    /// This is the user's test command. Only a runner that has no command itself needs it.
    pub command: Option<String>,
    /// This names the report files that `command` writes.
    pub report: Option<String>,
    /// The user's set-up command will run in place of [`Setup::install`].
    pub custom_install: bool,
    /// The user supplied [`Places::environment`] ready-made, so [`Setup::install`] will not run.
    pub existing_environment: bool,
    pub package_manager: Option<String>,
    pub requirements_file: Option<String>,
    /// Dependencies are to be resolved as of this day, which is written like 2024-01-31.
    pub as_of: Option<String>,
}

/// The folders that a runner's commands work with, as the absolute paths that those commands see.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Places {
    /// This is the repository's root. Every tree appears at the same path.
    pub tree: String,
    /// This holds the installed dependencies. Set-up writes it, and afterwards it is read-only.
    pub environment: String,
    /// This holds set-up's downloads. Other commands cannot reach it.
    pub downloads: String,
    /// This holds compiled output.
    pub build: String,
    /// This holds helper files and reports. It is emptied before each [`Script`].
    pub exchange: String,
}

/// A file that the host writes into [`Places::exchange`] before it runs a script.
///
/// Its `Debug` text is part of the cache key of an installed environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Helper {
    /// This must be a file name without folders.
    pub name: String,
    pub contents: String,
}

/// Commands to run in the project's folder, in order, until one fails.
///
/// Its `Debug` text is part of the cache key of an installed environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    pub helpers: Vec<Helper>,
    /// Each command is a program and its arguments. No shell is involved unless it names one.
    pub commands: Vec<Vec<String>>,
}

/// A runner's instructions for installing what a project's tests need.
#[derive(Clone, PartialEq, Eq)]
pub struct Setup {
    /// This script creates the empty environment.
    pub script: Script,
    /// These commands then install the dependencies, with the same helper files.
    pub install: Vec<Vec<String>>,
    /// Nothing pins the dependencies' versions, and the runner honours [`Settings::as_of`]. The
    /// host tries an earlier date when today's versions break the base.
    pub datable: bool,
    /// These globs match the files that decide what is installed. Set-up runs again when one of
    /// those files changes.
    pub inputs: Vec<String>,
    /// These globs match files that set-up leaves in the tree and that would go stale, such as
    /// compiled sources. The host drops them.
    pub stale: Vec<String>,
    /// These folders go first on `PATH` for every command.
    pub path: Vec<String>,
    /// Every command gets these variables.
    pub variables: Vec<(String, String)>,
    /// Commands without the network get these variables too.
    pub offline_variables: Vec<(String, String)>,
}

/// This text is part of the cache key of an installed environment. It is written by hand so that
/// renaming a field does not make users install their dependencies again.
impl fmt::Debug for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Setup")
            .field("script", &self.script)
            .field("install", &self.install)
            .field("datable", &self.datable)
            .field("inputs", &self.inputs)
            .field("stale", &self.stale)
            .field("path", &self.path)
            .field("variables", &self.variables)
            .field("offline-variables", &self.offline_variables)
            .finish()
    }
}

/// One file of a patch. A side is `None` where the file does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub base: Option<Vec<u8>>,
    pub patched: Option<Vec<u8>>,
}

/// Two versions of a file that holds both code and tests, each with half of the change applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Halves {
    pub old_code_new_tests: Vec<u8>,
    pub new_code_old_tests: Vec<u8>,
}

/// The part that a changed file plays in a patch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// The file is part of the fix.
    Code,
    /// The file holds test cases.
    Tests,
    /// The file holds fixtures, snapshots, helpers or test settings, so any test may depend on it.
    Support,
    /// The file holds both code and tests.
    Mixed(Halves),
}

/// The place where a test is written. Cutting this byte range out of the file removes the test.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    /// This equals [`Case::name`] for the cases that the test produces.
    pub name: String,
    pub start: u32,
    pub end: u32,
}

/// A runner's analysis of one [`Change`]. By comparing the two lists, the host learns which tests
/// were added, edited, renamed or removed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    pub role: Role,
    /// These are the tests in [`Change::base`].
    pub base_tests: Vec<Definition>,
    /// These are the tests in [`Change::patched`].
    pub patched_tests: Vec<Definition>,
}

/// The name of a test, which stands for all of its parameterised cases.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestName {
    pub file: String,
    pub name: String,
    /// These are the ids of cases to leave out, such as one that has crashed already.
    pub except: Vec<String>,
}

/// The tests to run. A runner may run more than this, but never less.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    All,
    /// Run these test files, or folders of test files.
    Files(Vec<String>),
    Named(Vec<TestName>),
}

/// A runner's instructions for running a [`Selection`] once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    pub script: Script,
    /// These name the files in [`Places::exchange`] that the host hands to `parse`.
    pub reports: Vec<String>,
    /// For results that come on standard output, this regular expression matches the lines that
    /// hold them. The host keeps all such lines, and counts each as progress.
    pub result_lines: Option<String>,
}

/// What running an [`Invocation`] produced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    /// This is the last command's exit status, or `None` if it was stopped at its deadline.
    pub exit_status: Option<i32>,
    /// This is standard output and error together. The middle of a long output is left out.
    pub text: String,
    /// These are the contents of [`Invocation::reports`], in order. A missing report is empty.
    pub reports: Vec<String>,
}

/// How one test case ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
    /// The case had begun when the process died or was stopped.
    Interrupted,
    /// The case was due to run but never began, so the host runs it again.
    Unreported,
}

/// The result of one test case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Case {
    /// This is what users call the case, parameters included. It need not be unique or stable.
    pub id: String,
    /// The case was collected from this file. It is empty if that is not known.
    pub file: String,
    /// This is the test's name within the file, without parameters.
    pub name: String,
    pub outcome: Outcome,
    /// This says why the case failed or was skipped. The first line is the cause.
    pub message: String,
}

/// A file or folder whose tests could not be compiled or imported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BuildFailure {
    /// This is empty if nothing in the repository could be built.
    pub path: String,
    /// The first line is the cause, and details follow.
    pub message: String,
}

/// The results that a runner read from an [`Output`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    pub cases: Vec<Case>,
    pub build_failures: Vec<BuildFailure>,
    /// The framework ran to its end, and its exit status agrees with its report.
    pub complete: bool,
}
