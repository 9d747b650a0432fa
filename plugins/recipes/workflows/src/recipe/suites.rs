//! Turns the test commands that the main suite does not cover into further suites and omissions.

use patchproof_sdk::recipes::{Recipe, Suite};

use super::arguments::Arguments;
use super::choice::Run;
use super::coverage::{Coverage, coverage};
use super::main_suite::MainSuite;
use super::source::ci_source;
use super::steps::{describe, omit};
use super::test_command::{TestCommand, test_commands};
use crate::commands::{Effect, Reason};
use crate::names::is_for_special_tests;

const MAX_SUITES: usize = 3;
const MAX_NAME_CHARACTERS: usize = 30;

/// Adds a suite or an omission for each test command that the main suite does not cover.
///
/// Returns the main suite's arguments. They leave no tests out that another command runs.
pub fn add_further_suites(recipe: &mut Recipe, main: &MainSuite, jobs: &[Run]) -> Arguments {
    let mut arguments = main.arguments();
    let counts = |job: &&Run| std::ptr::eq(*job, main.command.job) || job.is_ordinary();
    let jobs = jobs.iter().filter(counts);
    for command in jobs.flat_map(|job| test_commands(main.target, job)) {
        let obstacle = obstacle(main, &command);
        let coverage = coverage(main, &command);
        let reason = match coverage {
            Coverage::Covered => None,
            Coverage::Missed => obstacle.or_else(|| add_suite(recipe, main, &command).err()),
            Coverage::Unsure(reason) => obstacle.or(Some(reason)),
        };
        if let Some(reason) = reason.or(left_out(&command)) {
            omit(
                recipe,
                &label(&command),
                reason,
                true,
                &ci_source(command.job.job),
            );
        }
        let has_same_settings = !matches!(
            coverage,
            Coverage::Missed | Coverage::Unsure(Reason::OtherSettings)
        );
        if has_same_settings
            && obstacle.is_none()
            && command.run.runner.is_some()
            && command.arguments.narrowing != arguments.narrowing
        {
            arguments.narrowing.clear();
        }
    }
    arguments
}

/// Says why some tests of a command do not run, even if a suite stands for it.
fn left_out(command: &TestCommand) -> Option<Reason> {
    let may_miss_tests =
        command.arguments.may_miss_tests && command.run.obstacle != Some(Reason::OtherToolchain);
    command
        .run
        .left_out
        .or(may_miss_tests.then_some(Reason::MoreTests))
}

fn label(command: &TestCommand) -> String {
    match (&command.call.folder, command.run.obstacle) {
        (Some(folder), Some(Reason::SeparateBuild)) => {
            format!("{} in {folder}", describe(command.call))
        }
        _ => describe(command.call),
    }
}

fn obstacle(main: &MainSuite, command: &TestCommand) -> Option<Reason> {
    let job = command.job;
    let is_main_job = main.is_in_job_of(command);
    let main_items = &main.command.job.items;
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
        _ => !is_main_job && main_items.iter().all(|other| other.effect != item.effect),
    });
    let mut needs = [Reason::Browser, Reason::Docker, Reason::Service].into_iter();
    let need = needs.find(|reason| job.needs(*reason));
    // The services of the main job are mostly there for its integration tests.
    let needs_services = !job.variant.services().is_empty()
        && (!is_main_job || is_for_special_tests(&command.arguments.all_words().join(" ")));

    let obstacles = [
        command.run.obstacle,
        need.filter(|_| !is_main_job),
        needs_services.then_some(Reason::Service),
        (job.variant.has_container() && !is_main_job).then_some(Reason::Docker),
        (!command.is_certain()).then_some(Reason::UnknownCondition),
        has_other_set_up.then_some(Reason::OtherSetUp),
    ];
    obstacles.into_iter().flatten().next()
}

fn add_suite(recipe: &mut Recipe, main: &MainSuite, command: &TestCommand) -> Result<(), Reason> {
    let mut suite = suite(main, command)?;
    let is_same = |other: &Suite| {
        other.runner == suite.runner
            && other.command == suite.command
            && other.arguments == suite.arguments
            && other.variables == suite.variables
    };
    if recipe.suites.iter().any(is_same) {
        return Ok(());
    }
    // Each suite costs a whole run, so a command that is repeated with other variables is only named.
    if suite.command.is_some() && recipe.suites.iter().any(|it| it.command == suite.command) {
        return Err(Reason::OtherVariables);
    }
    if recipe.suites.len() == MAX_SUITES {
        return Err(Reason::TooManySuites);
    }
    if recipe.suites.iter().any(|other| other.name == suite.name) {
        suite.name += &format!("-{}", recipe.suites.len() + 1);
    }
    recipe.suites.push(suite);
    Ok(())
}

fn suite(main: &MainSuite, command: &TestCommand) -> Result<Suite, Reason> {
    let run = command.run;
    let mut variables = command.variables.clone();
    variables.retain(|name, value| main.command.variables.get(name) != Some(value));
    let arguments = if run.line.is_some() {
        Vec::new()
    } else {
        command.arguments.all_words()
    };

    if run.line.is_none() && run.runner.is_none() {
        return Err(Reason::UnknownProgram);
    }
    if run.line.is_some()
        && (!command.call.is_known() || command.call.folder.as_ref() != Some(&main.target.root))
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
        source: ci_source(command.job.job),
    })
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
