//! Finds the step that a runner runs: the main one of a package, or that of a further suite.

use crate::framework::Framework;
use crate::script_calls::is_hook;
use crate::step::Step;
use crate::steps::Scripts;

/// After `test`, these scripts are searched in this order. Any other with `test` in its name follows.
const PREFERRED_SCRIPTS: [&str; 5] = ["test:unit", "test-unit", "unit-test", "unit", "test:node"];
/// A script with one of these in its name does something other than run the unit tests once.
const NON_UNIT_TEST_MARKERS: &[&str] = &["e2e", "watch", "browser", "lint"];
/// In a suite's command, this comes before the position of the step among those of its framework that
/// are written in its script.
const POSITION_MARKER: &str = " step ";

/// Finds the step with which the package runs its unit tests. It must start `framework`, or any
/// framework if that is `None`.
pub fn find_main_step(scripts: &Scripts, framework: Option<&Framework>) -> Option<Step> {
    let is_candidate = |step: &Step| {
        let found = step.kind.framework();
        found.is_some() && (framework.is_none() || found == framework)
    };
    let is_unit_step = |step: &Step| {
        let mut names = step.script_names.iter();
        is_candidate(step)
            && step.folder.is_none()
            && names.all(|name| may_run_unit_tests(name) && !is_hook(&scripts.package, name))
    };

    let mut other_names: Vec<&str> = scripts.package.script_names().collect();
    other_names.retain(|name| name.contains("test") && may_run_unit_tests(name));
    other_names.sort_unstable();
    let mut names = ["test"]
        .into_iter()
        .chain(PREFERRED_SCRIPTS)
        .chain(other_names);

    let mut step = names
        .find_map(|name| scripts.steps_of_script(name).into_iter().find(is_unit_step))
        .or_else(|| {
            scripts
                .steps_of_script("test")
                .into_iter()
                .find(is_candidate)
        })?;

    add_test_hook(scripts, &mut step);
    step.earlier_commands
        .splice(..0, calls_of_missing_scripts(scripts));
    Some(step)
}

/// Returns the command that stands for a further suite's `step`. It names the step's script, so
/// that each tree finds the step in its own `package.json`.
pub fn suite_command(scripts: &Scripts, step: &Step) -> String {
    let mut words = step.variables.clone();
    words.push(format!("{} {}", scripts.run_command, step.script_name()));
    if !step.passed_arguments.is_empty() {
        words.push(format!("-- {}", step.passed_arguments.join(" ")));
    }
    let command = words.join(" ");

    let mut test_steps = scripts.steps_of_line(&command);
    test_steps.retain(|other| other.kind.runs_tests());
    let Some(framework) = step.kind.framework().filter(|_| test_steps.len() > 1) else {
        return command;
    };
    test_steps.retain(|other| other.kind.framework() == Some(framework) && is_direct(other));
    let index = test_steps.iter().position(|other| other.is_same(step));
    let position = index.unwrap_or_default() + 1;
    format!("{command} # {}{POSITION_MARKER}{position}", framework.name)
}

/// Finds the step of `framework` that a suite's `command` stands for. That is its first such step,
/// unless [`suite_command`] has noted another position.
pub fn find_suite_step(scripts: &Scripts, framework: &Framework, command: &str) -> Option<Step> {
    let marker = format!(" # {}{POSITION_MARKER}", framework.name);
    let steps_of = |line| {
        let steps = scripts.steps_of_line(line).into_iter();
        steps.filter(|step| step.kind.framework() == Some(framework))
    };
    let mut step = match command.rsplit_once(&marker) {
        Some((line, position)) => {
            let index = position.parse::<usize>().ok()?.checked_sub(1)?;
            steps_of(line).filter(is_direct).nth(index)?
        }
        None => steps_of(command).next()?,
    };

    // As a part of `npm test`, the step may need what the steps before it have built.
    let mut steps_of_test = scripts.steps_of_script("test").into_iter();
    if let Some(step_of_test) = steps_of_test.find(|other| other.is_same(&step)) {
        step = step_of_test;
    }
    add_test_hook(scripts, &mut step);
    Some(step)
}

/// Tells whether the step is written in the script that was run, and not in one that this runs.
fn is_direct(step: &Step) -> bool {
    step.script_names.len() == 1
}

/// The step may have been found in another script, but it may still count on `pretest`.
fn add_test_hook(scripts: &Scripts, step: &mut Step) {
    if step.script_names.iter().all(|name| name != "pretest") {
        let mut commands = scripts.commands_and_way_back("pretest");
        commands.retain(|command| !step.earlier_commands.contains(command));
        step.earlier_commands.splice(..0, commands);
    }
}

/// `npm test` fails if it calls a script that does not exist, and the run has to show that.
fn calls_of_missing_scripts(scripts: &Scripts) -> Vec<String> {
    let mut commands = scripts.commands_of("test");
    commands.retain(|command| {
        let name = command.strip_prefix("npm run ");
        name.is_some_and(|name| !name.contains(' ') && scripts.package.script(name).is_none())
    });
    commands
}

fn may_run_unit_tests(script_name: &str) -> bool {
    !NON_UNIT_TEST_MARKERS
        .iter()
        .any(|marker| script_name.contains(marker))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::framework::MOCHA;
    use crate::steps::scripts_with;

    #[test]
    fn the_earlier_commands_include_hooks_whole_pipelines_and_calls_of_missing_scripts() {
        for (test_script, expected_commands) in [
            ("a | b && (c; d) && mocha", vec!["first", "a | b", "(c; d)"]),
            ("run-s make unit", vec!["first", "npm run make", "second"]),
            ("npm run units", vec!["npm run units", "first", "second"]),
        ] {
            let scripts = json!({"pretest": "first", "test": test_script, "make": "x",
                                 "build": "x", "preunit": "second", "unit": "mocha"});

            let step = find_main_step(&scripts_with(&scripts, &[]), Some(&MOCHA)).unwrap();
            assert_eq!(step.earlier_commands, expected_commands);
        }
    }

    #[test]
    fn the_main_step_is_the_first_that_runs_unit_tests() {
        for (test_script, expected_command) in [
            ("npm run lint && mocha direct", Some("mocha direct")),
            (
                "npm run lint && npm run e2e && npm run mocha",
                Some("mocha unit"),
            ),
            ("run-s lint mocha", Some("mocha unit")),
            ("vitest && ava", Some("vitest")),
            ("npm run e2e", Some("mocha e2e")),
            ("npm test", None),
        ] {
            let scripts = json!({
                "test": test_script,
                "lint": "standard --env mocha",
                "e2e": "mocha e2e",
                "mocha": "mocha unit",
            });

            let step = find_main_step(&scripts_with(&scripts, &[]), None);
            let command = step.as_ref().map(|step| step.command.as_str());
            assert_eq!(command, expected_command, "{test_script}");
        }
    }
}
