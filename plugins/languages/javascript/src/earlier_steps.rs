//! Runs what `npm test` would run before a step, apart from the checks and the other tests.

use patchproof_sdk::script::quote;

use crate::build_output::tests_import_build_output;
use crate::failed_steps::{self, BUILD_FAILED_MARKER};
use crate::names::{has_word, is_check};
use crate::script_calls::{Call, calls};
use crate::shell;
use crate::step::Step;
use crate::step_purpose::{
    is_build_step, is_skipped_command, is_skipped_name, makes_files, names_other_tests,
};
use crate::steps::Scripts;

/// Scripts can run each other in a circle, so the search stops at this depth.
const MAX_SCRIPT_DEPTH: usize = 4;

/// Returns the wanted parts of the `commands` that come before a step.
pub fn wanted_commands(scripts: &Scripts, commands: &[String]) -> Vec<String> {
    let mut wanted = Vec::new();
    for command in commands {
        wanted.extend(wanted_parts(scripts, command, MAX_SCRIPT_DEPTH));
    }
    wanted
}

/// Returns a shell line that runs the wanted commands before `test_step`, and then `run_tests`.
///
/// A build that fails ends the line. Any other step may fail only because it needs the network, so
/// the tests still run, and its failure is then reported beside their results.
pub fn with_earlier_steps(scripts: &Scripts, test_step: &Step, run_tests: &str) -> String {
    let mut wanted = wanted_commands(scripts, &test_step.earlier_commands);
    let has_build = wanted.iter().any(|step| is_build_step(step));
    let can_build = scripts.package.script("build").is_some();
    if !has_build && can_build && tests_import_build_output(&scripts.root) {
        wanted.push(format!("{} build", scripts.run_command));
    }
    if wanted.is_empty() {
        return run_tests.to_owned();
    }

    let mut line = format!("{}; test_folder=$PWD; ", failed_steps::START);
    for step in &wanted {
        // A listed build often has parts for a release, without which the tests still work.
        let is_listed = test_step.listed_builds.contains(step);
        let on_failure = if is_build_step(step) && !is_listed {
            format!("{{ echo {BUILD_FAILED_MARKER}; exit 1; }}")
        } else {
            failed_steps::note_failure(step)
        };
        // With `command`, a step that the shell cannot parse fails like any other.
        line += &format!("command eval {} || {on_failure}; ", quote(step));
    }
    line + r#"cd "$test_folder"; "# + &failed_steps::run_tests_and_report(run_tests)
}

/// Returns `command`, or nothing if it is skipped. If it runs scripts that have skipped commands,
/// this returns their other commands.
fn wanted_parts(scripts: &Scripts, command: &str, remaining_depth: usize) -> Vec<String> {
    let steps = scripts.steps_of_line(command);
    let runs_tests = steps.iter().any(|step| step.kind.runs_tests());
    let calls = calls(&scripts.package, command);
    let calls_check = |call: &Call| matches!(call, Call::Script(name, _) if is_check(name));
    let is_only_build = is_build_step(command) && !runs_tests && !calls.iter().any(calls_check);
    if shell::changes_shell_state(command) || is_only_build {
        return vec![command.into()];
    }
    // A script that Docker runs is meant for its container.
    let uses_docker = has_word(command.split(' ').next().unwrap_or_default(), "docker");
    if remaining_depth == 0 || uses_docker || (calls.is_empty() && is_skipped_command(command)) {
        return Vec::new();
    }

    let mut parts = Vec::new();
    let mut is_whole = !runs_tests;
    for call in &calls {
        let inner_commands = inner_commands(scripts, call);
        let inner_parts = wanted_inner_parts(scripts, call, &inner_commands, remaining_depth - 1);
        is_whole &= inner_parts == inner_commands;
        parts.extend(in_shell_of_their_own(inner_parts));
    }
    if is_whole {
        return vec![command.into()];
    }
    parts
}

/// Returns the wanted parts of the `commands` that one call runs.
fn wanted_inner_parts(
    scripts: &Scripts,
    call: &Call,
    commands: &[String],
    remaining_depth: usize,
) -> Vec<String> {
    let script_name = match call {
        Call::Script(name, _) => name.as_str(),
        Call::Line(_) => "",
    };
    if is_skipped_name(script_name) {
        return Vec::new();
    }

    let mut parts = Vec::new();
    for command in commands {
        parts.extend(wanted_parts(scripts, command, remaining_depth));
    }
    if names_other_tests(script_name) {
        parts.retain(|part| makes_files(part) || shell::changes_shell_state(part));
    }
    parts
}

fn inner_commands(scripts: &Scripts, call: &Call) -> Vec<String> {
    match call {
        Call::Line(line) => shell::commands(line).into_iter().map(Into::into).collect(),
        Call::Script(name, _) => {
            let mut commands = scripts.commands_of(&format!("pre{name}"));
            // `tsc` alone does not show that it is a test of types, but its script's name may.
            let steps = scripts.steps_of_script(name);
            commands.extend(scripts.commands_of(name).into_iter().filter(|command| {
                let mut same_steps = steps.iter().filter(|step| step.command == *command);
                !same_steps.any(|step| step.kind.runs_tests())
            }));
            commands
        }
    }
}

/// A script's `cd` and `export` must not reach the commands that follow that script.
fn in_shell_of_their_own(commands: Vec<String>) -> Vec<String> {
    let changes = commands.iter();
    match changes
        .filter(|command| shell::changes_shell_state(command))
        .count()
    {
        0 => commands,
        count if count == commands.len() => Vec::new(),
        _ => vec![format!("( {} )", commands.join(" && "))],
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::process::Command;

    use patchproof_sdk::runner::Output;
    use patchproof_sdk::testing::output;
    use serde_json::json;

    use super::*;
    use crate::steps::scripts_with;

    #[test]
    fn checks_and_other_tests_are_skipped_wherever_they_are() {
        let scripts = scripts_with(
            &json!({"all": "eslint . && node make.js", "make": "node make.js", "other": "jest",
                    "loop": "npm run loop", "e2e": "tsc && node seed.js && mocha",
                    "unit": "export A=1 && node make.js && ava", "test:types": "tsc"}),
            &[("tsconfig.json", r#"{"noEmit": true}"#)],
        );
        for (command, expected) in [
            (". ./ci/test.env", vec![". ./ci/test.env"]),
            ("npm run make", vec!["npm run make"]),
            ("npm run all", vec!["node make.js"]),
            ("npm run e2e", vec!["tsc"]),
            ("npm run unit", vec!["( export A=1 && node make.js )"]),
            ("npm run other", vec![]),
            ("npm run loop", vec![]),
            ("npm run format:check", vec![]),
            ("npm run test:types", vec![]),
            ("node lint.js", vec![]),
            ("node test/smoke.js", vec![]),
            ("pnpm -r test", vec![]),
            ("tsc --noEmit", vec![]),
            ("npm ci", vec![]),
        ] {
            assert_eq!(
                wanted_commands(&scripts, &[command.into()]),
                expected,
                "{command}"
            );
        }
    }

    #[test]
    fn a_build_is_wanted_whatever_else_its_name_says() {
        let scripts = scripts_with(
            &json!({"build:ci": "tsup --clean", "build:browser": "rollup -c", "lint": "eslint .",
                    "build:watch": "tsup -w", "build": "webpack", "e2e": "rollup -c && karma"}),
            &[],
        );
        for (command, expected) in [
            ("npm run build:ci", vec!["npm run build:ci"]),
            ("npm run build:browser", vec!["npm run build:browser"]),
            ("run-s lint build:ci", vec!["tsup --clean"]),
            ("run-s lint build", vec!["webpack"]),
            ("npm run e2e", vec!["rollup -c"]),
            ("npm run build:watch", vec![]),
        ] {
            let wanted = wanted_commands(&scripts, &[command.into()]);
            assert_eq!(wanted, expected, "{command}");
        }
    }

    #[test]
    fn a_step_reaches_the_tests_and_its_failure_is_seen_even_if_they_fail() {
        for (command, tests_status, expected_status, failure_count) in [
            ("true", 0, 0, 0),
            ("true", 3, 3, 0),
            ("false", 0, 1, 1),
            ("false", 1, 1, 1),
            ("if (", 3, 3, 1),
        ] {
            let step = Step {
                earlier_commands: vec!["A=1".into(), command.into()],
                ..Step::default()
            };
            let run_tests = format!("echo ran $A; (exit {tests_status})");
            let line = with_earlier_steps(&Scripts::read(""), &step, &run_tests);

            let finished = Command::new("sh").args(["-c", &line]).output().unwrap();

            let output = Output {
                text: String::from_utf8(finished.stdout).unwrap(),
                ..output("", finished.status.code().unwrap())
            };
            assert!(output.text.starts_with("ran 1\n"), "{line}");
            assert_eq!(output.exit_status, Some(expected_status), "{line}");
            assert_eq!(failed_steps::status_of_tests(&output), Some(tests_status));
            assert_eq!(failed_steps::cases("", &output).len(), failure_count);
        }
    }
}
