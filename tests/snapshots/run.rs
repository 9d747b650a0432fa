//! Snapshots what `patchproof run` prints.

use super::compare::check_command;
use crate::support::World;
use crate::support::script::*;

/// A world whose model has a price, so that the output shows what the run has cost so far.
pub fn world_with_a_priced_model() -> World {
    let world = World::new();
    world.write_file(
        "patchproof-home/config.toml",
        "models.'local/fake' = { input = 3, output = 15 }",
    );
    world
}

#[test]
fn a_verified_run_shows_each_stage_the_diff_and_the_pull_request() {
    let world = world_with_a_priced_model();
    let reproduce = shell("python -c 'import calc; print(calc.add(2, 3))'");
    world.model.set_script([
        Answer::Calls(vec![read("calc.py"), reproduce]),
        plan(&["Add a test for add()", "Use the right operator"]),
        Answer::Calls(vec![add_test()]),
        finish_step(),
        Answer::Calls(vec![fix()]),
        finish_step(),
        approve(),
    ]);

    check_command(&world, "run_verified", &["run", "42"]);
}

#[test]
fn a_failed_run_shows_the_broken_test() {
    let world = world_with_a_priced_model();
    let break_double = replace("calc.py", "a * 2", "a * 3");
    let objection = review("NEEDS_WORK", "This changes double(), not add().");
    world.model.set_script(cycle(vec![break_double], objection));

    check_command(&world, "run_failed", &["run", "42", "--max-retries", "1"]);
}

#[test]
fn a_dry_run_shows_the_plan() {
    let world = world_with_a_priced_model();
    let steps = ["Add a test for add()", "Use the right operator"];
    world.model.set_script([plan(&steps)]);

    check_command(&world, "run_planned", &["run", "42", "--dry-run"]);
}
