//! Finds where a package's scripts start a test framework.
//!
//! A script is a chain of steps, as in `npm run build && mocha`, and a step may run other scripts.

use crate::framework::Framework;
use crate::package::Package;

/// These scripts are searched first, in this order. Any other with `test` in its name follows.
const PREFERRED_SCRIPTS: [&str; 6] = [
    "test",
    "test:unit",
    "test-unit",
    "unit-test",
    "unit",
    "test:node",
];
/// A script with one of these in its name does something other than run the unit tests once.
const NON_UNIT_TEST_MARKERS: &[&str] = &["e2e", "watch", "browser", "lint"];
/// These programs take the names of other scripts as arguments.
const SCRIPT_RUNNERS: &[&str] = &["npm", "yarn", "pnpm", "run-s", "run-p", "npm-run-all"];
const VARIABLE_SETTERS: &[&str] = &["cross-env", "env"];
/// Scripts can run each other in a circle, so the search stops at this depth.
pub const MAX_SCRIPT_DEPTH: usize = 3;

/// The step of a package's scripts that starts the test framework.
pub struct TestStep<'a> {
    /// This is the script that the step is written in.
    pub script_name: &'a str,
    pub command: &'a str,
    /// These steps run before it, in its script, in the scripts that lead there and in their hooks.
    pub earlier_steps: Vec<String>,
    /// The steps that lead there set these variables, each in the form `NAME=value`.
    pub variables: Vec<&'a str>,
    /// Those steps also pass these arguments on, as in `npm run mocha -- --exit`.
    pub passed_arguments: Vec<&'a str>,
}

/// Finds the step with which `package` runs its unit tests under `framework`.
pub fn find_test_step<'a>(package: &'a Package, framework: &Framework) -> Option<TestStep<'a>> {
    let other_scripts = package
        .script_names()
        .filter(|name| name.contains("test") && may_run_unit_tests(name));
    let mut test_step = PREFERRED_SCRIPTS
        .into_iter()
        .chain(other_scripts)
        .find_map(|name| search_script(package, framework, name, MAX_SCRIPT_DEPTH))?;

    // The framework may have been found in another script, but `npm test` must work too.
    let mut steps = hook_steps(package, "test");
    steps.retain(|step| !test_step.earlier_steps.contains(step));
    let commands = split_into_commands(package.script("test").unwrap_or_default());
    for name in commands
        .into_iter()
        .filter_map(|step| step.strip_prefix("npm run "))
    {
        if !name.contains(' ') && package.script(name).is_none() {
            steps.push(format!("npm run {name}"));
        }
    }
    test_step.earlier_steps.splice(..0, steps);
    Some(test_step)
}

/// Returns the steps of the script that npm runs before the one called `script_name`.
pub fn hook_steps(package: &Package, script_name: &str) -> Vec<String> {
    let hook = package.script(&format!("pre{script_name}"));
    let steps = hook.into_iter().flat_map(split_into_commands);
    steps.map(str::to_owned).collect()
}

/// Searches the steps of one script, and then the scripts that those steps run, in their order.
fn search_script<'a>(
    package: &'a Package,
    framework: &Framework,
    script_name: &'a str,
    remaining_depth: usize,
) -> Option<TestStep<'a>> {
    let commands = split_into_commands(package.script(script_name)?);
    let mut steps = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        steps.extend(
            split_at(command, &["|"])
                .into_iter()
                .map(|step| (index, step)),
        );
    }
    let steps_before = |index: usize| {
        let mut earlier_steps = hook_steps(package, script_name);
        earlier_steps.extend(commands[..index].iter().map(|command| command.to_string()));
        earlier_steps
    };

    for &(index, step) in &steps {
        // In `npm run mocha`, the word `mocha` names a script and not the framework.
        let runs_a_script = scripts_run_by(package, step).next().is_some();
        if framework.command_length(step).is_some() && !runs_a_script {
            return Some(TestStep {
                script_name,
                command: step,
                earlier_steps: steps_before(index),
                variables: Vec::new(),
                passed_arguments: Vec::new(),
            });
        }
    }

    let remaining_depth = remaining_depth.checked_sub(1)?;
    for &(index, step) in &steps {
        for name in scripts_run_by(package, step).filter(|name| may_run_unit_tests(name)) {
            if let Some(mut test_step) = search_script(package, framework, name, remaining_depth) {
                // In a list such as `run-s build unit`, the build is often only for a release.
                let earlier_scripts = scripts_run_by(package, step)
                    .take_while(|other| *other != name)
                    .filter(|other| !other.contains("build"));
                let mut earlier_steps = steps_before(index);
                earlier_steps.extend(earlier_scripts.map(|other| format!("npm run {other}")));
                test_step.earlier_steps.splice(..0, earlier_steps);
                test_step.variables.splice(..0, variables_set_by(step));
                let (_, arguments) = step.split_once(" -- ").unwrap_or_default();
                test_step
                    .passed_arguments
                    .extend(arguments.split_whitespace());
                return Some(test_step);
            }
        }
    }
    None
}

/// Splits a script into the commands that run one after another. A pipeline is one command.
pub fn split_into_commands(script: &str) -> Vec<&str> {
    split_at(script, &["&&", ";"])
}

/// Splits a script at each of `separators` that is not in quotes or parentheses.
fn split_at<'a>(script: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut closing_mark = None;
    for (offset, character) in script.char_indices() {
        let rest = &script[offset..];
        if closing_mark.is_some() {
            closing_mark = closing_mark.filter(|mark| *mark != character);
        } else if matches!(character, '"' | '\'') {
            closing_mark = Some(character);
        } else if character == '(' {
            closing_mark = Some(')');
        } else if offset >= start
            && let Some(separator) = separators.iter().find(|text| rest.starts_with(**text))
        {
            parts.push(script[start..offset].trim());
            start = offset + separator.len();
        }
    }
    parts.push(script[start..].trim());
    parts
}

/// Returns the `NAME=value` words with which a step such as `cross-env TZ=UTC npm test` starts.
fn variables_set_by(step: &str) -> impl Iterator<Item = &str> {
    let words = step.split_whitespace();
    words
        .skip_while(|word| VARIABLE_SETTERS.contains(word))
        // A quoted value may have spaces, so one word would hold only a part of it.
        .take_while(|word| word.contains('=') && word.matches(['"', '\'']).count() % 2 == 0)
}

/// Iterates over the names of the scripts that a step such as `run-s lint mocha` runs.
pub fn scripts_run_by<'a>(package: &'a Package, step: &'a str) -> impl Iterator<Item = &'a str> {
    let runner_arguments = step
        .split_whitespace()
        .skip_while(|word| !SCRIPT_RUNNERS.contains(word))
        .skip(1);
    runner_arguments.filter(|word| package.script(word).is_some())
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

    const MOCHA: Framework = Framework {
        package: "mocha",
        commands: &["mocha"],
        config_glob: "",
    };

    #[test]
    fn the_earlier_steps_include_hooks_whole_pipelines_and_calls_of_missing_scripts() {
        for (test_script, expected_steps) in [
            ("a | b && (c; d) && mocha", vec!["first", "a | b", "(c; d)"]),
            ("run-s make unit", vec!["first", "npm run make", "second"]),
            ("npm run units", vec!["first", "npm run units", "second"]),
        ] {
            let scripts = json!({"pretest": "first", "test": test_script, "make": "x",
                                 "preunit": "second", "unit": "mocha"});
            let package = Package::parse(&json!({"scripts": scripts}).to_string());

            let test_step = find_test_step(&package, &MOCHA).unwrap();
            assert_eq!(test_step.earlier_steps, expected_steps);
        }
    }

    #[test]
    fn the_step_that_starts_the_framework_is_found_through_other_scripts() {
        for (test_script, expected_command) in [
            ("npm run lint && mocha direct", Some("mocha direct")),
            (
                "npm run lint && npm run e2e && npm run mocha",
                Some("mocha unit"),
            ),
            ("run-s lint mocha", Some("mocha unit")),
            ("npm test", None),
            ("mocha '*.@(js|ts)' | tee log", Some("mocha '*.@(js|ts)'")),
        ] {
            let scripts = json!({
                "test": test_script,
                "lint": "standard --env mocha",
                "e2e": "mocha e2e",
                "mocha": "mocha unit",
            });
            let package = Package::parse(&json!({"scripts": scripts}).to_string());

            let command = find_test_step(&package, &MOCHA).map(|step| step.command);
            assert_eq!(command, expected_command, "{test_script}");
        }
    }
}
