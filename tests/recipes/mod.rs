//! Tests of a project's recipe: its toolchains, its added steps and suites, and `init`.

mod choice;
mod init;
mod no_runner;
mod settings;
mod toolchains;
mod workflows;

use crate::support::script::*;
use crate::support::{CommandResult, World};
use crate::verify::verify;

/// Returns a workflow whose one job has `variables`, runs `steps`, and then runs the usual tests.
fn workflow(variables: &str, steps: &[&str]) -> (&'static str, String) {
    let mut text = format!(
        "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    env: {{{variables}}}\n    steps:\n"
    );
    for step in steps
        .iter()
        .chain(&["python -m unittest discover -s tests"])
    {
        text += &format!("      - run: {step}\n");
    }
    (".github/workflows/ci.yml", text)
}

/// Mends `add` and adds its test in a module of its own, and verifies that.
#[track_caller]
fn verify_fix(world: &World) -> CommandResult {
    let source = std::fs::read_to_string(world.clone.join("calc.py")).unwrap();
    world.write_file("clone/calc.py", source.replace("a - b", "a + b"));
    world.write_file("clone/tests/test_add.py", test_module(&[TEST_ADD]));
    verify(world, &[])
}

/// Returns one of the evidence's lists of sentences, as one text.
fn sentences(result: &CommandResult, list: &str) -> String {
    result.json["evidence"][list].to_string()
}
