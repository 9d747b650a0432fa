//! Runs what `npm test` would run before a step, apart from the checks and the other tests.

use patchproof_sdk::script::quote;
use patchproof_sdk::{path, repo};

use crate::script_calls::{Call, calls};
use crate::shell::{self, is_among};
use crate::step_kind::{file_run_by, is_check};
use crate::steps::Scripts;

/// The shell line prints this when a build step before the tests fails.
pub const BUILD_FAILED_MARKER: &str = "patchproof: the build failed";

const BUILD_WORDS: &[&str] = &["build", "compile", "tsc"];
const BUILD_OUTPUT_FOLDERS: &[&str] = &["dist", "lib", "build"];
const MAX_SAMPLED_TEST_FILES: usize = 20;
/// Scripts can run each other in a circle, so the search stops at this depth.
const MAX_SCRIPT_DEPTH: usize = 4;
/// Like a linter, a command with one of these words checks the code or does set-up's work.
const SKIPPED_WORDS: &str = "check ci clean docker install typecheck watch";
/// A command with one of these words runs other tests, so only the builds in it are wanted.
const OTHER_TEST_WORDS: &str = "ava browser c8 cypress e2e jasmine jest karma mocha nyc playwright \
    tap tape tsd vitest";

/// Returns the wanted parts of the `commands` that come before a step.
pub fn wanted_commands(scripts: &Scripts, commands: &[String]) -> Vec<String> {
    let mut wanted = Vec::new();
    for command in commands {
        wanted.extend(wanted_parts(scripts, command, MAX_SCRIPT_DEPTH));
    }
    wanted
}

/// Returns a shell line that runs the wanted ones of `commands`, and then `run_tests`.
///
/// A build that fails ends the line. Any other step may fail only because it needs the network, so
/// the tests still run, and its failure then shows in the exit status.
pub fn with_earlier_steps(scripts: &Scripts, commands: &[String], run_tests: &str) -> String {
    let mut wanted = wanted_commands(scripts, commands);
    let has_build = wanted.iter().any(|step| is_build_step(step));
    let can_build = scripts.package.script("build").is_some();
    if !has_build && can_build && tests_import_build_output(&scripts.root) {
        wanted.push(format!("{} build", scripts.run_command));
    }
    if wanted.is_empty() {
        return run_tests.to_owned();
    }

    let mut line = String::from("failed_step=; test_folder=$PWD; ");
    for step in &wanted {
        let quoted = quote(step);
        let on_failure = if is_build_step(step) {
            format!("{{ echo {BUILD_FAILED_MARKER}; exit 1; }}")
        } else {
            format!("failed_step={quoted}")
        };
        // With `command`, a step that the shell cannot parse fails like any other.
        line += &format!("command eval {quoted} || {on_failure}; ");
    }
    format!(
        r#"{line}cd "$test_folder"; {run_tests} || exit; [ -z "$failed_step" ] || \
           {{ echo "Error: the test script's step failed: $failed_step"; exit 1; }}"#
    )
}

/// Returns `command`, or nothing if it is skipped. If it runs scripts that have skipped commands,
/// this returns their other commands.
fn wanted_parts(scripts: &Scripts, command: &str, remaining_depth: usize) -> Vec<String> {
    let steps = scripts.steps_of_line(command);
    let runs_tests = steps.iter().any(|step| step.kind.runs_tests());
    if shell::changes_shell_state(command) || (is_build_step(command) && !runs_tests) {
        return vec![command.into()];
    }
    if is_skipped(command) || remaining_depth == 0 {
        return Vec::new();
    }

    let mut parts = Vec::new();
    let mut is_whole = !runs_tests;
    for call in calls(&scripts.package, command) {
        let inner_commands = inner_commands(scripts, &call);
        let mut inner_parts = Vec::new();
        for inner_command in &inner_commands {
            inner_parts.extend(wanted_parts(scripts, inner_command, remaining_depth - 1));
        }
        is_whole &= inner_parts == inner_commands;
        parts.extend(in_shell_of_their_own(inner_parts));
    }

    if name_words(command).any(|word| is_among(OTHER_TEST_WORDS, word)) {
        parts.retain(|part| is_build_step(part));
    } else if is_whole {
        return vec![command.into()];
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

/// Returns the words in the names of a command's programs, scripts and options.
fn name_words(command: &str) -> impl Iterator<Item = &str> {
    // A file or a variable may have any name.
    let names = command
        .split_whitespace()
        .filter(|word| !word.contains(['.', '/', '=']));
    names.flat_map(|name| name.split([':', '-', '_']))
}

fn is_skipped(command: &str) -> bool {
    let file = file_run_by(&shell::words(command)).unwrap_or_default();
    let (_, file_name) = path::split(file);
    let stem = file_name.split('.').next().unwrap_or_default();
    let is_skipped_word = |word: &str| is_check(word) || is_among(SKIPPED_WORDS, word);
    command == "yarn" || stem.ends_with("lint") || name_words(command).any(is_skipped_word)
}

pub fn is_build_step(command: &str) -> bool {
    let mut words = command.split_whitespace();
    // `tsc --noEmit` only checks types.
    words.any(|word| BUILD_WORDS.contains(&word)) && !command.contains("--noEmit")
}

/// Tells whether the tests import from a folder such as `dist` that is not in the repository.
fn tests_import_build_output(root: &str) -> bool {
    let mut test_paths = repo::find(root, &["{test,tests,__tests__}/*.{js,cjs,mjs,ts}"]);
    test_paths.truncate(MAX_SAMPLED_TEST_FILES);
    let test_files = repo::texts(test_paths);

    BUILD_OUTPUT_FOLDERS.iter().any(|folder| {
        let is_tracked = repo::has(root, &format!("{folder}/**"));
        let import_path = format!("../{folder}/");
        !is_tracked
            && test_files
                .iter()
                .any(|(_, text)| text.contains(&import_path))
    })
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::process::Command;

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
    fn a_step_reaches_the_tests_and_its_failure_reaches_the_exit_status() {
        for (step, expected_status) in [("true", 0), ("false", 1), ("if (", 1)] {
            let steps = ["A=1".into(), step.into()];
            let line = with_earlier_steps(&Scripts::read(""), &steps, "echo ran $A");

            let output = Command::new("sh").args(["-c", &line]).output().unwrap();

            assert!(output.stdout.starts_with(b"ran 1\n"), "{line}");
            assert_eq!(output.status.code(), Some(expected_status), "{line}");
        }
    }
}
