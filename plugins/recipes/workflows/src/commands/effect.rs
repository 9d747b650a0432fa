//! What a command or an action means for a recipe.

use crate::call::{Call, Variables};
use crate::names::is_listed;

pub struct Item {
    pub effect: Effect,
    pub call: Call,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// It chooses a toolchain's version, which is given as the workflow writes it.
    Version(&'static str, String),
    /// It installs packages. These are arguments for pip, with paths from the project's folder.
    PipInstall(Vec<String>),
    /// It installs npm packages that the manifest does not name.
    NpmInstall(Vec<String>),
    /// This line installs other packages.
    Install(String),
    /// It builds and installs the program with this name.
    InstallsTool(String),
    /// This line runs one of the project's own scripts.
    Script(String),
    /// It makes a file or a folder in the repository.
    MakesFile,
    /// It is too vague to be a step by itself, but it may be the point of a script that has it.
    Incidental,
    /// It configures a CMake build with these arguments.
    Configure(Vec<String>),
    Tests(TestRun),
    /// It only checks the code, or reports on it.
    Check,
    /// The runner does this in its own way. So it is left out silently, and a script that has it
    /// must not run as a whole.
    Needless,
    Omitted(Reason),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestRun {
    /// This is the name of the framework's runner. It is `None` if we cannot tell the framework.
    pub runner: Option<&'static str>,
    /// These are the framework's arguments.
    pub words: Vec<String>,
    /// This is the script of `package.json` that starts the framework.
    pub script: Option<String>,
    /// That script, or one that leads to it, sets these.
    pub variables: Variables,
    /// This line runs these tests in the call's folder, if we know one that is safe.
    pub line: Option<String>,
    /// This says why the tests cannot run here.
    pub obstacle: Option<Reason>,
    /// If the command also runs tests that its runner never does, this says which.
    pub left_out: Option<Reason>,
}

impl TestRun {
    pub fn of(runner: &'static str, words: &[impl AsRef<str>]) -> Self {
        Self {
            runner: Some(runner),
            words: words.iter().map(|word| word.as_ref().to_owned()).collect(),
            ..Self::default()
        }
    }

    /// Tells whether both start the same framework in the same way, or are the same script.
    pub fn is_same(&self, other: &Self) -> bool {
        self.runner == other.runner
            && self.words == other.words
            && (self.runner.is_some() || self.script == other.script)
    }

    /// Tells whether it plainly runs only a small or a special part of the tests.
    pub fn is_partial(&self) -> bool {
        let is_special =
            |word: &String| is_listed("--doc --ignored --test --no-default-features -run", word);
        self.runner != Some("node-test") && self.words.iter().any(is_special)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Root,
    Secret,
    Service,
    Docker,
    Browser,
    Download,
    OtherToolchain,
    OtherInstaller,
    Copy,
    ChangesManifest,
    UnknownProgram,
    UnknownAction,
    RemoteWorkflow,
    UnknownValue,
    UnknownCondition,
    Pipeline,
    OtherSetUp,
    OtherVariables,
    OtherSettings,
    MoreTests,
    IntegrationTests,
    SeparateBuild,
    TooManySuites,
}

impl Reason {
    pub fn text(self) -> &'static str {
        match self {
            Self::Root => "it needs root",
            Self::Secret => "it needs a secret",
            Self::Service => "it needs a service",
            Self::Docker => "it needs Docker",
            Self::Browser => "it needs a browser",
            Self::Download => "it downloads from an address of its own",
            Self::OtherToolchain => "it needs a toolchain that is not the project's",
            Self::OtherInstaller => "it installs to a place that the tests do not use",
            Self::Copy => "it installs a copy of the repository's code, which would hide the patch",
            Self::ChangesManifest => "it changes the project's manifests",
            Self::UnknownProgram => "Patchproof cannot tell what it runs",
            Self::UnknownAction => "Patchproof does not know this action",
            Self::RemoteWorkflow => "its steps are in another repository",
            Self::UnknownValue => "it uses a value that is only known in CI",
            Self::UnknownCondition => "it depends on a condition that is only known in CI",
            Self::Pipeline => "it is part of a longer shell command",
            Self::OtherSetUp => "it needs a set-up of its own",
            Self::OtherVariables => "it runs the tests with other variables",
            Self::OtherSettings => "it runs the tests with other settings",
            Self::MoreTests => "it may turn on tests that are off by default",
            Self::IntegrationTests => {
                "Patchproof runs the unit tests and not the integration tests"
            }
            Self::SeparateBuild => "it tests a package that the project's build leaves out",
            Self::TooManySuites => "the recipe has enough suites already",
        }
    }
}

pub fn items(call: &Call, effects: Vec<Effect>) -> Vec<Item> {
    let to_item = |effect| Item {
        effect,
        call: call.clone(),
    };
    effects.into_iter().map(to_item).collect()
}

pub fn only(call: &Call, effect: Effect) -> Vec<Item> {
    items(call, vec![effect])
}
