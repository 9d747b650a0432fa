//! Tests projects whose tests pass only sometimes, or depend on which other tests run.

use super::check::{check, check_working_tree, world_with_outside_state};
use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::write_fix_and_test;

/// The usual project with one more test, which runs `statement` before all the others.
fn world_whose_first_test_runs(statement: &str) -> World {
    let module = test_module(&[("test_prepare", statement)]);
    World::with_files(&[("tests/test_a_first.py", &module)])
}

#[test]
fn a_flaky_test_counts_for_nothing() {
    // The parity decides whether the test passes on base and fails on after, or the reverse.
    for parity in ["0", "1"] {
        let body = format!("import outside; self.assertEqual(outside.toss(), {parity})");
        let world = world_with_outside_state(&[("test_coin", &body)]);

        check(&world, vec![fix()], "unverified", &["flaky:test_coin"]);
    }
}

#[test]
fn a_test_that_the_patch_makes_flaky_is_broken() {
    let world = world_with_outside_state(&[TEST_DOUBLE]);
    let flaky_fix = replace(
        "calc.py",
        "return a - b",
        "import outside; return a + b if outside.toss() else 0",
    );

    // An approval would have the failing new test dropped, so this review objects.
    let ran = world.run_local(cycle(vec![add_test(), flaky_fix], review("NEEDS_WORK", "")));

    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_add"]);
    assert_eq!(ran.test_names("fixed"), [""; 0]);
}

#[test]
fn a_test_that_fails_only_in_the_whole_suite_is_broken_and_the_report_says_so() {
    let world = world_whose_first_test_runs("calc.add(0, 0)");
    // With this edit, any call of `add` destroys `double` for the tests that follow.
    let leak = replace(
        "calc.py",
        "return a - b",
        "globals().update(double=None); return a - b",
    );

    let ran = check(&world, vec![leak], "failed", &["broken:test_double"]);

    assert_has(&ran.read_output_file("report"), "passed when run again");
}

#[test]
fn a_test_that_fails_only_when_run_alone_is_not_fixed() {
    let world = world_whose_first_test_runs("calc.ready = True");
    let dependent = ("test_ready", "self.assertTrue(calc.ready)");

    check(
        &world,
        vec![write_tests(&[TEST_DOUBLE, dependent]), fix()],
        "unverified",
        &["flaky:test_ready"],
    );
}

#[test]
fn a_cached_failure_of_the_base_does_not_excuse_a_break() {
    let body = "import outside; assert outside.is_late() and calc.double(4) == 8";
    let world = world_with_outside_state(&[("test_late", body)]);
    write_fix_and_test(&world);
    let findings = ["fixed:test_add", "already_failing:test_late"];
    check_working_tree(&world, "verified", &findings);

    world.write_file("late", "");
    let harmful_fix = CALC_SOURCE.replace("a - b", "a + b").replace("* 2", "* 3");
    world.write_file("clone/calc.py", harmful_fix);
    let ran = check_working_tree(&world, "failed", &["fixed:test_add", "broken:test_late"]);

    assert_has(&ran.stderr, "from an earlier run");
}

#[test]
fn a_cached_pass_of_the_base_does_not_condemn_a_test_that_now_fails_there_too() {
    let body = "import outside; assert not outside.is_late()";
    let world = world_with_outside_state(&[("test_early", body)]);
    write_fix_and_test(&world);
    check_working_tree(&world, "verified", &["fixed:test_add"]);

    world.write_file("late", "");
    world.write_file("clone/notes.md", "Another patch needs evidence of its own.");
    let findings = ["fixed:test_add", "already_failing:test_early"];
    let ran = check_working_tree(&world, "verified", &findings);

    assert_has(&ran.stderr, "from an earlier run");
    assert_eq!(ran.json["evidence"]["base"]["failed"], 1);
}
