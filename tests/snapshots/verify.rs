//! Snapshots what `patchproof verify` prints for each status, with its exit status.

use super::compare::check_command;
use crate::support::World;
use crate::support::script::*;
use crate::verify::write_fix_and_test;

#[test]
fn a_fix_with_its_test_is_verified() {
    let world = World::new();
    write_fix_and_test(&world);

    check_command(&world, "verify_verified", &["verify"]);
}

#[test]
fn a_fix_without_a_test_is_unverified() {
    let world = World::new();
    world.write_file("clone/calc.py", CALC_SOURCE.replace("a - b", "a + b"));

    check_command(&world, "verify_unverified", &["verify"]);
}

#[test]
fn a_fix_that_breaks_another_test_has_failed() {
    let world = World::new();
    write_fix_and_test(&world);
    let careless_fix = CALC_SOURCE
        .replace("a - b", "a + b")
        .replace("a * 2", "a * 3");
    world.write_file("clone/calc.py", careless_fix);

    check_command(&world, "verify_failed", &["verify"]);
}

#[test]
fn a_base_whose_tests_do_not_run_is_an_error() {
    let unimportable_calc = format!("import not_installed\n{CALC_SOURCE}");
    let world = World::with_files(&[("calc.py", &unimportable_calc)]);
    world.write_file("clone/calc.py", unimportable_calc.replace("a - b", "a + b"));

    check_command(&world, "verify_error", &["verify"]);
}
