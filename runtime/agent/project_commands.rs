//! Tells the model how a project is tested and checked, as its recipe and its settings have it.

use crate::github::without_invisible_characters;
use crate::plugin::types::checks::TestCommand;
use crate::plugin::types::recipes::shell_line;
use crate::testbed::ProjectRecipe;
use crate::text;

const MAX_COMMAND_BYTES: usize = 400;

/// Writes a sentence on the project's main suite, and a line for each other part of its recipe.
pub fn describe_commands(project: &ProjectRecipe) -> String {
    let runner = &project.runner;
    let settings = &runner.settings;
    let recipe = &project.recipe;

    let mut heading = format!("{}/ is tested with {}", runner.label(), runner.skill.name);
    if let Some(command) = &settings.test {
        heading += &format!(", by the command {}", quote(command));
    }
    let mut lines = vec![heading + "."];
    if settings.test.is_none() {
        lines.extend(runner.commands.tests.iter().map(describe_test_command));
    }
    let mut add = |label: &str, command: &str| lines.push(format!("{label}: {}", quote(command)));

    for arguments in &recipe.arguments {
        add("Its arguments", &shell_line(&arguments.words));
    }
    for suite in &recipe.suites {
        let mut unusable_suites = project.unusable_suites.iter();
        if unusable_suites.all(|(name, _)| *name != suite.name) {
            add(&format!("The suite {}", suite.name), &suite.command_line());
        }
    }

    for check in &runner.commands.checks {
        let mut label = "Checked after the last step by".to_owned();
        if check.folder != runner.project.root {
            label = format!(
                "Checked after the last step, in {}, by",
                quote(&format!("./{}", check.folder))
            );
        }
        add(&label, &check.command);
    }

    let checkers = [
        ("Formatted after the last step by", &settings.formatter),
        (
            "Type-checked after the last step by",
            &settings.type_checker,
        ),
    ];
    for (label, checker) in checkers {
        if let Some(checker) = checker {
            add(label, runner.skill.checker_command(checker));
        }
    }

    let steps = recipe.steps.iter().filter(|step| !step.is_install);
    for command in steps.map(|step| &step.command).chain(&settings.prepare) {
        add("Prepared for the tests by", command);
    }
    for variable in recipe.effective_variables() {
        let assignment = format!("{}={}", variable.name, variable.value);
        add("Set for every command", &assignment);
    }
    for omission in recipe.omissions.iter().filter(|omission| omission.is_suite) {
        add("Not run here", &omission.what);
    }
    lines.join("\n")
}

fn describe_test_command(test: &TestCommand) -> String {
    let mut line = format!(
        "The project's own test command, in {}: {}",
        quote(&test.place),
        quote(&test.command)
    );
    if !test.starts.is_empty() {
        let starts: Vec<String> = test.starts.iter().map(|start| quote(start)).collect();
        line += &format!(", which runs {}", starts.join(" and "));
    }
    line
}

fn quote(command: &str) -> String {
    let command = without_invisible_characters(command.trim());
    format!("`{}`", text::truncate(&command, MAX_COMMAND_BYTES))
}
