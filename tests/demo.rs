//! The demo is a real run: only the replies are recorded.

use std::path::Path;

use crate::support::machine::{PROJECT, files_under};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

#[test]
fn it_needs_no_model_and_shows_the_diff_and_the_evidence() {
    let mut world = World::new();
    // This machine's own way to python3, which may be a version manager's shim.
    for name in ["PATH", "HOME"] {
        world.set(name, &std::env::var(name).unwrap());
    }
    let ran = world.finish(world.command(&["demo"]).output().unwrap());
    assert_eq!(
        (ran.code, world.model.requests().len()),
        (0, 0),
        "{}",
        ran.stderr
    );
    assert_has(&ran.stderr, "its replies are recorded");
    for part in [
        "-    return [cents // people] * people",
        "fixed: tests/test_shares.py::SplitEvenlyTest",
        "\nverified: ",
    ] {
        assert_has(&ran.stdout, part);
    }
}

#[test]
fn editing_the_example_changes_the_outcome() {
    let world = World::new();
    for (path, contents) in files_under(&Path::new(PROJECT).join("examples/demo")) {
        world.put(
            path.strip_prefix(PROJECT).unwrap().to_str().unwrap(),
            contents,
        );
    }
    let pin = "import unittest, billing\nclass Pin(unittest.TestCase):\n    def test_pin(self):\n        assert billing.split_evenly(4, 3) == [1, 1, 1]\n";
    world.put("examples/demo/project/tests/test_pin.py", pin);
    assert_eq!(
        world.run(&["demo"]).expect("failed", 1).tests("broken"),
        ["test_pin"]
    );
}

#[test]
fn with_a_model_nothing_is_replayed() {
    let world = World::new();
    world.model.script(cycle(
        vec![write("README.md", "From the live model.\n")],
        approve(),
    ));
    let ran = world.run(&["demo", "--model", "local/fake"]);
    assert_has(
        &ran.expect("unverified", 3).file("patch"),
        "From the live model.",
    );
    assert_has(&world.model.prompt(0), "Splitting a bill loses cents");
    assert_lacks(&ran.stderr, "recorded");
}
