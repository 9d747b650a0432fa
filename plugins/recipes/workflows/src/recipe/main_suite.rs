//! Chooses the test command of the main job that the project's runner follows.

use super::arguments::Arguments;
use super::choice::Run;
use super::test_command::{TestCommand, test_commands};
use crate::commands::{TestRun, usual_tests};
use crate::target::Target;

/// The tests that the project's runner runs, as one command of the main job starts them.
pub struct MainSuite<'a> {
    pub target: &'a Target,
    pub command: TestCommand<'a>,
    /// A JavaScript runner finds these in the project's scripts.
    pub usual_runs: Vec<TestRun>,
}

impl<'a> MainSuite<'a> {
    /// Takes the plainest command, because each of the others can be a further suite.
    pub fn choose(target: &'a Target, job: &'a Run<'a>) -> Option<Self> {
        let usual_runs = if target.toolchain == Some("node") {
            usual_tests(target)
        } else {
            Vec::new()
        };
        let command = test_commands(target, job)
            .into_iter()
            .min_by_key(|command| {
                (
                    command.run.obstacle.is_some(),
                    command.run.runner != Some(&target.runner),
                    !usual_runs.iter().any(|usual| usual.is_same(command.run)),
                    command.call.folder.as_ref() != Some(&target.root),
                    !command.is_certain(),
                    command.run.is_partial(),
                    !command.arguments.widening.is_empty(),
                    !command.arguments.narrowing.is_empty(),
                    !command.arguments.variant().is_empty(),
                    command.variables.len(),
                )
            })?;
        Some(Self {
            target,
            command,
            usual_runs,
        })
    }

    pub fn is_in_job_of(&self, command: &TestCommand) -> bool {
        std::ptr::eq(self.command.job, command.job)
    }

    /// Tells whether the command's arguments are for the project's runner.
    pub fn takes_arguments(&self) -> bool {
        let run = self.command.run;
        let follows_script = run.script.is_some() || !self.usual_runs.is_empty();
        run.runner == Some(&self.target.runner) && run.obstacle.is_none() && !follows_script
    }

    /// Returns the arguments for the project's runner.
    pub fn arguments(&self) -> Arguments {
        if !self.takes_arguments() || !self.command.is_certain() {
            return Arguments::default();
        }
        let mut arguments = self.command.arguments.clone();
        // The main suite keeps the usual tests, so such a command becomes a further suite.
        if arguments.replaces_usual_tests {
            arguments.widening.clear();
            arguments.narrowing.clear();
        }
        arguments.narrowing.retain(|words| *words != ["--doc"]);
        arguments
    }
}
