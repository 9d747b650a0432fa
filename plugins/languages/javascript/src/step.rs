//! Describes one step of a package's script.

use crate::framework::{Framework, Start};

#[derive(Clone, Default)]
pub struct Step {
    pub command: String,
    pub kind: Kind,
    /// These scripts lead to the step, from the outermost to the one that it is written in.
    pub script_names: Vec<String>,
    /// These commands run before it, in its script, in the scripts that lead there and in their hooks.
    pub earlier_commands: Vec<String>,
    /// These are the builds among them that a list such as `run-s build unit` names.
    pub listed_builds: Vec<String>,
    /// The commands that lead there set these variables, each in the form `NAME=value`.
    pub variables: Vec<String>,
    /// Those commands also pass these arguments on, as in `npm run mocha -- --exit`.
    pub passed_arguments: Vec<String>,
    /// If an earlier `cd` has left the package's folder, this is the step's folder.
    pub folder: Option<String>,
}

impl Step {
    /// Returns the name of the script that the step is written in.
    pub fn script_name(&self) -> &str {
        self.script_names.last().map_or("", String::as_str)
    }

    /// Tells whether both are the same command in the same script, however each was reached.
    pub fn is_same(&self, other: &Self) -> bool {
        self.command == other.command
            && self.script_name() == other.script_name()
            && self.variables == other.variables
            && self.passed_arguments == other.passed_arguments
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// It starts a framework that has a runner.
    Framework(Start),
    /// It runs tests in another way.
    Tests,
    /// It may run tests, or may make something that later tests need.
    Program,
    /// It runs tests that cannot run here, for this reason.
    Unrunnable(&'static str),
    /// It runs the tests of other packages, which are projects of their own.
    OtherPackages,
    /// It runs no tests.
    #[default]
    Other,
}

impl Kind {
    pub fn framework(self) -> Option<&'static Framework> {
        match self {
            Self::Framework(start) => Some(start.framework),
            _ => None,
        }
    }

    /// Tells whether the step is known to run tests.
    pub fn runs_tests(self) -> bool {
        !matches!(self, Self::Program | Self::Other)
    }
}
