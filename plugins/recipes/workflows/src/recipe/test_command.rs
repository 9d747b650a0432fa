//! Lists the commands of a job that run tests of the project.

use super::arguments::Arguments;
use super::choice::Run;
use super::variables;
use crate::call::{Call, Doubt, Variables};
use crate::commands::TestRun;
use crate::target::Target;

pub struct TestCommand<'a> {
    pub job: &'a Run<'a>,
    /// This is its place among the job's items.
    pub index: usize,
    pub run: &'a TestRun,
    pub call: &'a Call,
    pub arguments: Arguments,
    pub variables: Variables,
}

impl TestCommand<'_> {
    /// Tells whether it is known to run.
    pub fn is_certain(&self) -> bool {
        self.call.doubt != Some(Doubt::Condition)
    }
}

pub fn test_commands<'a>(target: &Target, job: &'a Run) -> Vec<TestCommand<'a>> {
    let to_command = |(index, run): (usize, &'a TestRun)| {
        let call = &job.items[index].call;
        TestCommand {
            job,
            index,
            run,
            call,
            arguments: Arguments::of(target, run, call),
            variables: variables::wanted(&call.variables, job.variant),
        }
    };
    job.tests(target).into_iter().map(to_command).collect()
}
