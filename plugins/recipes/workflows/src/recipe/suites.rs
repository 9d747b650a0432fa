//! Sorts the test commands of a project's jobs into its main suite, further suites and omissions.

use patchproof_sdk::recipes::{Recipe, Suite};

use super::arguments::{Argument, Arguments};
use super::choice::Run;
use super::source::ci_source;
use super::steps::{describe, omit};
use super::variables;
use crate::call::{Call, Doubt, Variables};
use crate::commands::{Effect, Reason, TestRun, usual_tests};
use crate::names::{is_listed, mentions};
use crate::target::Target;

const MAX_SUITES: usize = 3;
const COVERAGE_WORDS: &str = "cover coverage cov";
const MAX_NAME_CHARACTERS: usize = 30;

/// One command of a job that runs tests of the project.
pub struct TestCommand<'a> {
    /// This is its place among the job's items.
    pub index: usize,
    pub run: &'a TestRun,
    pub call: &'a Call,
    pub arguments: Arguments,
    pub variables: Variables,
}

fn test_commands<'a>(target: &Target, job: &'a Run) -> Vec<TestCommand<'a>> {
    let to_command = |(index, run): (usize, &'a TestRun)| {
        let call = &job.items[index].call;
        let is_certain = call.doubt != Some(Doubt::Condition);
        TestCommand {
            index,
            run,
            call,
            arguments: if is_certain {
                Arguments::of(target, run, call)
            } else {
                Arguments::default()
            },
            variables: variables::wanted(&call.variables, job.variant),
        }
    };
    job.tests(target).into_iter().map(to_command).collect()
}

/// The tests that the project's runner runs, as one command of the main job starts them.
pub struct MainSuite<'a> {
    target: &'a Target,
    job: &'a Run<'a>,
    pub command: TestCommand<'a>,
    /// A JavaScript runner finds these in the project's scripts.
    usual_runs: Vec<TestRun>,
}

impl<'a> MainSuite<'a> {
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
                    !usual_runs
                        .iter()
                        .any(|usual| is_same_script(usual, command.run)),
                    command.call.folder.as_ref() != Some(&target.root),
                    command.call.doubt == Some(Doubt::Condition),
                    command.run.is_partial(),
                    !command.arguments.widening.is_empty(),
                    !command.arguments.narrowing.is_empty(),
                    // Features add to the tests, so one run with them stands for the plain one too.
                    !command
                        .arguments
                        .kept
                        .iter()
                        .any(|argument| argument[0].starts_with("--features")),
                )
            })?;
        Some(Self {
            target,
            job,
            command,
            usual_runs,
        })
    }

    /// Returns the arguments for the project's runner.
    pub fn arguments(&self) -> Arguments {
        let run = self.command.run;
        let follows_script = run.script.is_some() || !self.usual_runs.is_empty();
        if run.runner != Some(&self.target.runner) || run.obstacle.is_some() || follows_script {
            return Arguments::default();
        }
        self.command.arguments.clone()
    }

    /// Adds a suite or an omission for each test command that the main suite does not cover.
    ///
    /// Returns the main suite's arguments. They leave no tests out that another command runs.
    pub fn add_further_suites(&self, recipe: &mut Recipe, jobs: &[Run]) -> Arguments {
        let mut arguments = self.arguments();
        for job in jobs {
            let is_main_job = std::ptr::eq(job, self.job);
            if !is_main_job && !job.is_ordinary() {
                continue;
            }
            for command in test_commands(self.target, job) {
                let obstacle = self.obstacle(job, &command, is_main_job);
                if !self.covers(&command, is_main_job) {
                    self.add_suite(recipe, job, &command, obstacle);
                } else if obstacle.is_none()
                    && command.run.runner.is_some()
                    && command.arguments.narrowing != arguments.narrowing
                {
                    arguments.narrowing.clear();
                }
            }
        }
        arguments
    }

    /// Tells whether the runner runs these tests, once it leaves none out.
    fn covers(&self, command: &TestCommand, is_main_job: bool) -> bool {
        let main = &self.command;
        let run = command.run;
        let is_in_root = command.call.folder.as_ref() == Some(&self.target.root);
        if self.target.toolchain == Some("node") && !self.usual_runs.is_empty() {
            return !is_in_root
                || self
                    .usual_runs
                    .iter()
                    .any(|usual| self.script_covers(usual, command));
        }
        if run.obstacle == Some(Reason::OtherToolchain)
            || (is_main_job && command.index == main.index)
        {
            return true;
        }
        if run.runner.is_none() {
            // A script that we cannot read mostly starts the same tests in another way.
            let is_usual =
                command.call.operands().iter().any(|word| {
                    is_listed("test tests check", word) || mentions(word, COVERAGE_WORDS)
                });
            let is_task_runner = is_listed("tox nox hatch", command.call.program());
            return is_usual || is_task_runner || command.call.words == main.call.words;
        }

        let is_subset = |part: &[Argument], whole: &[Argument]| {
            part.iter().all(|argument| whole.contains(argument))
        };
        let main_arguments = self.arguments();
        let has = |word: &str| command.arguments.kept.contains(&vec![word.to_owned()]);
        // Cargo's runner adds a suite with all features by itself.
        let has_all_features = has("--all-features")
            || (main_arguments.kept.contains(&vec!["--all-features".into()])
                && !has("--no-default-features"));
        let has_same_variables = !is_main_job
            || command.arguments.narrowing != main.arguments.narrowing
            || command
                .variables
                .iter()
                .all(|(name, value)| main.variables.get(name) == Some(value));
        // The runners of a language find each other's tests, or are chosen for having more.
        let is_other_framework =
            run.runner != Some(&self.target.runner) && self.target.toolchain != Some("node");

        is_other_framework
            || has_all_features
            || (is_subset(&command.arguments.kept, &main_arguments.kept)
                && command.arguments.widening == main_arguments.widening
                && has_same_variables)
    }

    fn script_covers(&self, usual: &TestRun, command: &TestCommand) -> bool {
        if usual.runner != command.run.runner || usual.runner.is_none() {
            return is_same_script(usual, command.run);
        }
        let usual_arguments = Arguments::of(self.target, usual, command.call);
        let finds_all_files = usual_arguments.narrowing.is_empty() && usual.runner != Some("mocha");
        // A framework that is started without arguments runs the unit tests, whatever else it runs.
        let script = command.run.script.as_deref().unwrap_or_default();
        if usual_arguments == Arguments::default()
            && (mentions(script, "unit ci") || mentions(script, COVERAGE_WORDS))
        {
            return true;
        }
        let is_usual = |argument| usual_arguments.narrowing.contains(argument);
        command
            .arguments
            .kept
            .iter()
            .all(|argument| usual_arguments.kept.contains(argument))
            && (finds_all_files || command.arguments.narrowing.iter().all(is_usual))
    }

    fn obstacle(&self, job: &Run, command: &TestCommand, is_main_job: bool) -> Option<Reason> {
        let mut earlier_items = job.items[..command.index].iter();
        let has_other_set_up = earlier_items.any(|item| match item.effect {
            Effect::Omitted(Reason::OtherSetUp) => true,
            // We cannot tell that a script does without what was left out.
            Effect::Omitted(_) if command.run.runner.is_none() => true,
            Effect::Needless
            | Effect::Check
            | Effect::Incidental
            | Effect::Version(..)
            | Effect::Tests(_) => false,
            _ => {
                !is_main_job
                    && self
                        .job
                        .items
                        .iter()
                        .all(|other| other.effect != item.effect)
            }
        });
        let mut needs = [Reason::Browser, Reason::Docker, Reason::Service].into_iter();
        let need = needs.find(|reason| job.needs(*reason));
        let has_services = !job.variant.services().is_empty();

        let obstacles = [
            command.run.obstacle,
            need.filter(|_| !is_main_job),
            (has_services && !is_main_job).then_some(Reason::Service),
            (job.variant.has_container() && !is_main_job).then_some(Reason::Docker),
            (command.call.doubt == Some(Doubt::Condition)).then_some(Reason::UnknownCondition),
            has_other_set_up.then_some(Reason::OtherSetUp),
        ];
        obstacles.into_iter().flatten().next()
    }

    fn add_suite(
        &self,
        recipe: &mut Recipe,
        job: &Run,
        command: &TestCommand,
        obstacle: Option<Reason>,
    ) {
        let source = ci_source(job.job);
        let what = describe(command.call);
        let mut suite = match obstacle.map_or_else(|| self.suite(job, command), Err) {
            Ok(suite) => suite,
            Err(reason) => return omit(recipe, &what, reason, true, &source),
        };
        let is_same = |other: &Suite| {
            other.command == suite.command
                && other.arguments == suite.arguments
                && other.variables == suite.variables
        };
        if recipe.suites.iter().any(is_same) {
            return;
        }
        if recipe.suites.len() == MAX_SUITES {
            return omit(recipe, &what, Reason::TooManySuites, true, &source);
        }
        if recipe.suites.iter().any(|other| other.name == suite.name) {
            suite.name += &format!("-{}", recipe.suites.len() + 1);
        }
        recipe.suites.push(suite);
    }

    fn suite(&self, job: &Run, command: &TestCommand) -> Result<Suite, Reason> {
        let run = command.run;
        let mut variables = command.variables.clone();
        variables.retain(|name, value| self.command.variables.get(name) != Some(value));
        let arguments = if run.line.is_some() {
            Vec::new()
        } else {
            command.arguments.all_words()
        };

        if run.line.is_none() && run.runner.is_none() {
            return Err(Reason::UnknownProgram);
        }
        if run.line.is_some()
            && (!command.call.is_known() || command.call.folder.as_ref() != Some(&self.target.root))
        {
            return Err(Reason::UnknownValue);
        }
        let description = match &run.line {
            Some(_) => command.call.operands().join(" "),
            None => [
                &arguments[..],
                &variables.keys().cloned().collect::<Vec<_>>(),
            ]
            .concat()
            .join(" "),
        };
        Ok(Suite {
            name: run
                .script
                .clone()
                .unwrap_or_else(|| name_from(&description)),
            runner: run.runner.unwrap_or("command").into(),
            command: run.line.clone(),
            arguments,
            variables: variables.into_iter().collect(),
            source: ci_source(job.job),
        })
    }
}

fn is_same_script(usual: &TestRun, run: &TestRun) -> bool {
    usual.runner == run.runner
        && usual.words == run.words
        && (run.runner.is_some() || usual.script == run.script)
}

fn name_from(description: &str) -> String {
    let words = description
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let name: String = words
        .collect::<Vec<_>>()
        .join("-")
        .chars()
        .take(MAX_NAME_CHARACTERS)
        .collect();
    match name.trim_end_matches('-') {
        "" => "ci".into(),
        name => name.to_lowercase(),
    }
}
