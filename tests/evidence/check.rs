//! Measures a patch and compares the findings with those that a test expects.

use crate::support::script::*;
use crate::support::{CommandResult, World};
use crate::verify::verify;

/// The lists of the evidence, in the order in which [`check`] expects their findings.
const FINDING_KINDS: [&str; 6] = [
    "fixed",
    "broken",
    "changed",
    "lost",
    "already_failing",
    "flaky",
];

/// The usual project, with `tests` as its only tests.
pub fn world_with_tests(tests: &[(&str, &str)]) -> World {
    World::with_files(&[(TEST_FILE, &test_module(tests))])
}

/// Does the same as [`world_with_tests`], and adds a module `outside` that reaches beyond the tree.
///
/// `outside.toss()` is true on every other call, and `outside.is_late()` once the world has a file
/// `late`. Both need state that outlasts a test run, so this world has no sandbox.
pub fn world_with_outside_state(tests: &[(&str, &str)]) -> World {
    let world = world_with_tests(tests).with_sandbox("none");
    let root = world.root.display();
    let module = format!(
        "import os\n\n\
         def toss():\n    \
             with open('{root}/tosses', 'a') as log:\n        \
                 log.write('x')\n        \
                 return log.tell() % 2\n\n\
         def is_late():\n    \
             return os.path.exists('{root}/late')\n"
    );
    world.write_file("clone/outside.py", module);
    world.commit();
    world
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
    assert_findings(&ran, status, expected_findings);
    ran
}

/// Does the same as [`check`] for the change in the user's working tree.
#[track_caller]
pub fn check_working_tree(
    world: &World,
    status: &str,
    expected_findings: &[&str],
) -> CommandResult {
    let ran = verify(world, &[]);
    assert_findings(&ran, status, expected_findings);
    ran
}

#[track_caller]
fn assert_findings(ran: &CommandResult, status: &str, expected_findings: &[&str]) {
    assert_eq!(ran.json["status"], status, "{}{}", ran.stderr, ran.stdout);

    let mut findings = Vec::new();
    for kind in FINDING_KINDS {
        for test in ran.test_names(kind) {
            findings.push(format!("{kind}:{test}"));
        }
    }
    assert_eq!(findings, expected_findings, "{}", ran.stderr);
}
