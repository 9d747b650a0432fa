//! Runs what `npm test` would run before the framework, apart from the checks and the other tests.

use patchproof_sdk::repo;
use patchproof_sdk::script::quote;

use crate::package::Package;
use crate::test_script::{MAX_SCRIPT_DEPTH, scripts_run_by, split_into_commands};

/// The shell line prints this when a build step before the tests fails.
pub const BUILD_FAILED_MARKER: &str = "patchproof: the build failed";

const BUILD_WORDS: &[&str] = &["build", "compile", "tsc"];
const BUILD_OUTPUT_FOLDERS: &[&str] = &["dist", "lib", "build"];
const MAX_SAMPLED_TEST_FILES: usize = 20;
/// A step with one of these words checks the code, runs other tests, or does set-up's work.
const SKIPPED_WORDS: &str = "\
    audit biome check cspell flow fmt format formatter jscs jshint knip noEmit prettier \
    semistandard standard tsd typecheck xo \
    ava browser c8 cypress e2e jasmine jest karma mocha nyc playwright tap tape vitest watch \
    ci clean docker install";

/// Returns a shell line that runs the wanted ones of `steps`, and then `run_tests`.
///
/// A build that fails ends the line. Any other step may fail only because it needs the network, so
/// the tests still run, and its failure then shows in the exit status.
pub fn with_earlier_steps(
    package: &Package,
    root: &str,
    steps: &[String],
    run_tests: &str,
) -> String {
    let mut wanted = Vec::new();
    for step in steps {
        wanted.extend(wanted_parts(package, step, MAX_SCRIPT_DEPTH));
    }
    let has_build = wanted.iter().any(|step| is_build_step(step));
    if !has_build && package.script("build").is_some() && tests_import_build_output(root) {
        wanted.push("npm run build");
    }
    if wanted.is_empty() {
        return run_tests.to_owned();
    }

    let mut line = String::from("failed_step=; test_folder=$PWD; ");
    for step in wanted {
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

/// Returns `step`, or nothing if it is skipped. If it runs scripts that have skipped steps, this
/// returns their other steps.
fn wanted_parts<'a>(package: &'a Package, step: &'a str, remaining_depth: usize) -> Vec<&'a str> {
    if is_build_step(step) {
        return vec![step];
    }
    if is_skipped(step) || remaining_depth == 0 {
        return Vec::new();
    }

    let scripts = scripts_run_by(package, step).filter_map(|name| package.script(name));
    let inner_steps: Vec<&str> = scripts.flat_map(split_into_commands).collect();
    let mut parts = Vec::new();
    for inner_step in &inner_steps {
        parts.extend(wanted_parts(package, inner_step, remaining_depth - 1));
    }
    if parts == inner_steps {
        vec![step]
    } else {
        parts
    }
}

fn is_skipped(step: &str) -> bool {
    // A file or a variable may have any name.
    let names = step
        .split_whitespace()
        .filter(|word| !word.contains(['.', '/', '=']));
    let mut words = names.flat_map(|name| name.split([':', '-', '_']));
    let is_skipped_word = |word: &str| {
        word.ends_with("lint") || SKIPPED_WORDS.split(' ').any(|skipped| skipped == word)
    };
    step.is_empty() || step == "yarn" || step.contains(" --test") || words.any(is_skipped_word)
}

fn is_build_step(step: &str) -> bool {
    let mut words = step.split_whitespace();
    // `tsc --noEmit` only checks types.
    words.any(|word| BUILD_WORDS.contains(&word)) && !step.contains("--noEmit")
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

    use super::*;

    #[test]
    fn checks_and_other_tests_are_skipped_wherever_they_are() {
        let package = Package::parse(
            r#"{"scripts": {"all": "eslint . && node make.js", "make": "node make.js",
                            "other": "jest", "loop": "npm run loop"}}"#,
        );
        for (step, expected) in [
            (". ./ci/test.env", vec![". ./ci/test.env"]),
            ("npm run make", vec!["npm run make"]),
            ("npm run all", vec!["node make.js"]),
            ("npm run other", vec![]),
            ("npm run loop", vec![]),
            ("npm run format:check", vec![]),
            ("tsc --noEmit", vec![]),
            ("npm ci", vec![]),
        ] {
            assert_eq!(wanted_parts(&package, step, MAX_SCRIPT_DEPTH), expected);
        }
    }

    #[test]
    fn a_step_reaches_the_tests_and_its_failure_reaches_the_exit_status() {
        for (step, expected_status) in [("true", 0), ("false", 1), ("if (", 1)] {
            let steps = ["A=1".into(), step.into()];
            let line = with_earlier_steps(&Package::parse(""), "", &steps, "echo ran $A");

            let output = Command::new("sh").args(["-c", &line]).output().unwrap();

            assert!(output.stdout.starts_with(b"ran 1\n"), "{line}");
            assert_eq!(output.status.code(), Some(expected_status), "{line}");
        }
    }
}
