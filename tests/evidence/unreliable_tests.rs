//! Tests projects whose tests pass only sometimes, or depend on which other tests run.

use super::check::{check, world_with_tests};
use crate::support::script::*;
use crate::support::{World, assert_has};

/// The usual project with one more test, which runs `statement` before all the others.
fn world_whose_first_test_runs(statement: &str) -> World {
    let module = test_module(&[("test_prepare", statement)]);
    World::with_files(&[("tests/test_a_first.py", &module)])
}

#[test]
fn a_flaky_test_counts_for_nothing() {
    // The fix inverts the test's result, and the parity decides whether its first run passes.
    for parity in ["0", "1"] {
        let body =
            format!("import coin; self.assertEqual(coin.toss() ^ (calc.add(1, 1) == 2), {parity})");
        let world = world_with_tests(&[("test_coin", &body)]);

        check(&world, vec![fix()], "unverified", &["flaky:test_coin"]);
    }
}

#[test]
fn a_test_that_the_patch_makes_flaky_is_broken() {
    let world = world_with_tests(&[TEST_DOUBLE]);
    let flaky_fix = replace(
        "calc.py",
        "return a - b",
        "import coin; return a + b if coin.toss() else 0",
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
        &[],
    );
}
