//! Measures a patch and compares the findings with those that a test expects.

use crate::support::script::*;
use crate::support::{CommandResult, World};

/// The lists of the evidence, in the order in which [`check`] expects their findings.
const FINDING_KINDS: [&str; 6] = [
    "fixed",
    "broken",
    "changed",
    "lost",
    "already_failing",
    "flaky",
];

/// A module whose `toss()` is true on every other call within one measurement.
const COIN: &str = "\
import os

def toss():
    with open(os.environ['TMPDIR'] + '/tosses', 'a') as log:
        log.write('x')
        return log.tell() % 2
";

/// The usual project, with `tests` as its only tests and with a module `coin` for flaky ones.
pub fn world_with_tests(tests: &[(&str, &str)]) -> World {
    World::with_files(&[(TEST_FILE, &test_module(tests)), ("coin.py", COIN)])
}

/// Runs one cycle in which the model makes `calls` and the review approves.
#[track_caller]
pub fn measure(world: &World, calls: Vec<ToolCall>) -> CommandResult {
    world.run_local(cycle(calls, approve()))
}

/// Measures the patch that `calls` make, and asserts its status and all of its findings. A finding
/// is written as `kind:test`, such as `fixed:test_add`.
#[track_caller]
pub fn check(
    world: &World,
    calls: Vec<ToolCall>,
    status: &str,
    expected_findings: &[&str],
) -> CommandResult {
    let ran = measure(world, calls);
    assert_eq!(ran.json["status"], status, "{}", ran.stderr);

    let mut findings = Vec::new();
    for kind in FINDING_KINDS {
        for test in ran.test_names(kind) {
            findings.push(format!("{kind}:{test}"));
        }
    }
    assert_eq!(findings, expected_findings, "{}", ran.stderr);
    ran
}
