//! Carries the failures of the steps before the tests from the shell line to the report.
//!
//! The exit status cannot do that alone, because a failing test would explain it.

use patchproof_sdk::outside_tests;
use patchproof_sdk::runner::{Case, Output};
use patchproof_sdk::script::quote;

/// The shell line prints this when a build step before the tests fails.
pub const BUILD_FAILED_MARKER: &str = "patchproof: the build failed";
/// After the tests, the shell line prints this in front of each other step that has failed.
const STEP_FAILED_MARKER: &str = "patchproof: this step failed: ";
/// It prints this too if those steps are the only reason for its exit status.
const TESTS_PASSED_MARKER: &str = "patchproof: the tests themselves passed";

/// This command comes before the first step.
pub const START: &str = "failed_steps=";

/// Returns a command that notes that `step` has failed.
pub fn note_failure(step: &str) -> String {
    let line = format!("\n{STEP_FAILED_MARKER}{}", step.replace('\n', " "));
    format!("failed_steps=$failed_steps{}", quote(&line))
}

/// Returns the end of a shell line, which runs the tests and then tells of the noted failures.
pub fn run_tests_and_report(run_tests: &str) -> String {
    format!(
        r#"tests_status=0; {run_tests} || tests_status=$?; \
           [ -n "$failed_steps" ] || exit $tests_status; printf '%s\n' "$failed_steps"; \
           [ $tests_status = 0 ] || exit $tests_status; echo {TESTS_PASSED_MARKER}; exit 1"#
    )
}

/// Returns a failure outside the tests for each step that `output` tells of.
pub fn cases(root: &str, output: &Output) -> Vec<Case> {
    let lines = output.text.lines();
    let mut steps: Vec<&str> = lines
        .filter_map(|line| line.strip_prefix(STEP_FAILED_MARKER))
        .collect();
    steps.sort_unstable();
    steps.dedup();

    let case = |step: &str| Case {
        id: format!("{} step {step}", outside_tests::NAME),
        ..outside_tests::case(root, &format!("the test script's step failed: {step}"))
    };
    steps.into_iter().map(case).collect()
}

/// Returns the exit status of the framework, in a run in which a step has failed.
pub fn status_of_tests(output: &Output) -> Option<i32> {
    let has_passed = output.text.lines().any(|line| line == TESTS_PASSED_MARKER);
    match output.exit_status {
        Some(1) if has_passed => Some(0),
        status => status,
    }
}
