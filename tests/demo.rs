//! Checks that `patchproof demo` is a real run, in which only the model's replies are recorded.

use std::path::Path;

use crate::support::machine::{PROJECT_ROOT, files_under};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

#[test]
fn it_needs_no_model_and_shows_the_diff_and_the_evidence() {
    let mut world = World::new();
    // Find python3 as a new user would, which may be through a version manager's shim.
    for name in ["PATH", "HOME"] {
        world.set_variable(name, &std::env::var(name).unwrap());
    }

    let ran = world.check_output(world.command(&["demo"]).output().unwrap());

    assert_eq!(ran.exit_code, 0, "{}", ran.stderr);
    assert_eq!(world.model.requests().len(), 0);
    assert_has(&ran.stderr, "its replies are recorded");
    assert_has(&ran.stdout, "-    return [cents // people] * people");
    assert_has(&ran.stdout, "fixed: tests/test_shares.py::SplitEvenlyTest");
    assert_has(&ran.stdout, "\nverified: ");
}

#[test]
fn editing_the_example_changes_the_outcome() {
    let world = World::new();
    for (path, contents) in files_under(&Path::new(PROJECT_ROOT).join("examples/demo")) {
        let relative_path = path.strip_prefix(PROJECT_ROOT).unwrap();
        world.write_file(relative_path.to_str().unwrap(), contents);
    }
    let test_that_expects_the_bug = concat!(
        "import unittest, billing\n",
        "class Pin(unittest.TestCase):\n",
        "    def test_pin(self):\n",
        "        assert billing.split_evenly(4, 3) == [1, 1, 1]\n",
    );
    // The recording runs this file, and must get to the evidence although a test in it breaks.
    let path = "examples/demo/project/tests/test_shares.py";
    let tests = std::fs::read_to_string(Path::new(PROJECT_ROOT).join(path)).unwrap();
    world.write_file(path, tests + test_that_expects_the_bug);

    let ran = world.run(&["demo"]);

    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_pin"]);
}

#[test]
fn with_a_model_nothing_is_replayed() {
    let world = World::new();
    let edit = write("README.md", "From the live model.\n");
    world.model.set_script(cycle(vec![edit], approve()));

    let ran = world.run(&["demo", "--model", "local/fake"]);

    ran.assert_status("unverified", 3);
    assert_has(&ran.read_output_file("patch"), "From the live model.");
    assert_has(&world.model.prompt(0), "Splitting a bill loses cents");
    assert_lacks(&ran.stderr, "recorded");
}
