//! Tells whether the project's runner runs the tests of a command, once it leaves none out.

mod cargo;
mod scripts;
mod sources;

use super::arguments::{Argument, Arguments, is_variant};
use super::main_suite::MainSuite;
use super::test_command::TestCommand;
use super::variables;
use crate::commands::{Reason, TestRun};
use crate::names::{COVERAGE_WORDS, is_for_special_tests, is_listed, mentions};

/// These variables choose the code or the settings, though the project's sources do not read them.
const TOOL_VARIABLES: &str = "RUSTFLAGS DJANGO_SETTINGS_MODULE";

#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Covered,
    /// The command runs other tests or other code, so it is worth a suite.
    Missed,
    /// It may do so, for this reason. That is not worth a run, but the evidence must name it.
    Unsure(Reason),
}

pub fn coverage(main: &MainSuite, command: &TestCommand) -> Coverage {
    let run = command.run;
    if !main.usual_runs.is_empty() {
        return by_usual_scripts(main, command);
    }
    let is_main_command = main.is_in_job_of(command) && command.index == main.command.index;
    let coverage = match run.runner {
        _ if run.obstacle == Some(Reason::SeparateBuild) => Coverage::Missed,
        _ if run.obstacle == Some(Reason::OtherToolchain) => return Coverage::Covered,
        _ if is_main_command && !main.takes_arguments() => return Coverage::Covered,
        None => of_unknown_framework(main, command),
        // The runners of a language find each other's tests, or are chosen for having more.
        Some(runner) if runner != main.target.runner && main.target.toolchain != Some("node") => {
            Coverage::Covered
        }
        Some(_) => by_arguments(main, command),
    };
    if coverage == Coverage::Covered && has_other_variables(main, main.command.run, command) {
        return Coverage::Unsure(Reason::OtherVariables);
    }
    coverage
}

fn by_usual_scripts(main: &MainSuite, command: &TestCommand) -> Coverage {
    if command.call.folder.as_ref() != Some(&main.target.root) {
        return Coverage::Covered;
    }
    let mut runs: Vec<&TestRun> = main.usual_runs.iter().collect();
    runs.retain(|usual| scripts::covers(main.target, usual, command));
    if runs.is_empty() {
        Coverage::Missed
    } else if runs
        .iter()
        .all(|usual| has_other_variables(main, usual, command))
    {
        Coverage::Unsure(Reason::OtherVariables)
    } else {
        Coverage::Covered
    }
}

/// A script that we cannot read mostly starts the same tests in another way.
fn of_unknown_framework(main: &MainSuite, command: &TestCommand) -> Coverage {
    let call = command.call;
    let is_usual =
        |word: &&str| is_listed("test tests check", word) || mentions(word, COVERAGE_WORDS);
    if call.words == main.command.call.words {
        Coverage::Covered
    } else if !call.operands().iter().any(is_usual) && !is_listed("tox nox hatch", call.program()) {
        Coverage::Missed
    } else if is_for_special_tests(&call.arguments().join(" ")) {
        Coverage::Unsure(Reason::MoreTests)
    } else {
        Coverage::Covered
    }
}

fn by_arguments(main: &MainSuite, command: &TestCommand) -> Coverage {
    let given = &command.arguments;
    let usual = &main.arguments();
    let is_cargo = command.run.runner == Some("cargo-test");
    let is_main_job = main.is_in_job_of(command);

    // Of a command that may not run at all, only another variant is worth a mention.
    let counts = |argument: &&Argument| match is_variant(argument) {
        true => !is_cargo,
        false => command.is_certain(),
    };
    let mut options = given.kept.iter().filter(counts);
    let adds_options = options.any(|option| !usual.kept.contains(option));
    let adds_tests = given.widening != usual.widening
        && !(is_cargo && cargo::covers_packages(main.target, usual, given));
    let mut variables = command.variables.iter();
    let adds_variables = is_main_job
        && variables.any(|(name, value)| main.command.variables.get(name) != Some(value));

    if adds_options || adds_tests || adds_variables {
        Coverage::Missed
    } else if covers_variant(main, usual, command) {
        Coverage::Covered
    } else if is_main_job || is_cargo || command.run.runner == Some("go-test") {
        Coverage::Missed
    } else {
        // A profile or a file of settings often differs between jobs and leaves the tests alone.
        Coverage::Unsure(Reason::OtherSettings)
    }
}

fn covers_variant(main: &MainSuite, usual: &Arguments, command: &TestCommand) -> bool {
    if command.run.runner == Some("cargo-test") {
        return cargo::covers_features(main.target, usual, &command.arguments);
    }
    command.arguments.variant() == usual.variant()
}

/// Tells whether `command` sets a variable that may matter, and that the runner's `run` lacks.
fn has_other_variables(main: &MainSuite, run: &TestRun, command: &TestCommand) -> bool {
    let mut usual = main.command.call.variables.clone();
    usual.extend(run.variables.clone());
    let mut given = command.call.variables.clone();
    given.extend(command.run.variables.clone());

    let names = variables::changed_names(&usual, &given, command.job.variant);
    let is_read_in = |text: &str| names.iter().any(|name| sources::has_word(text, name));
    let matters = |name: &&str| is_listed(TOOL_VARIABLES, name) || is_for_special_tests(name);
    names.iter().any(matters) || (!names.is_empty() && sources::any(main.target, is_read_in))
}
