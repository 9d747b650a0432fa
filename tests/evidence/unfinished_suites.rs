//! Tests suites that do not run to their end, because they do not build, crash, hang or exit early.

use super::check::{check, measure};
use crate::support::script::*;
use crate::support::{World, assert_has};

/// The usual project, with `statement` as the body of `add`.
fn world_where_add_runs(statement: &str) -> World {
    World::with_files(&[("calc.py", &CALC_SOURCE.replace("return a - b", statement))])
}

#[test]
fn a_patch_that_does_not_build_fails() {
    let world = World::new();
    let syntax_error = replace("calc.py", "a - b", "a +");

    check(
        &world,
        vec![syntax_error],
        "failed",
        &["broken:tests/test_calc.py"],
    );
}

#[test]
fn a_crash_is_a_failure_and_the_tests_after_it_still_run() {
    let crash = "import os; os.abort()";
    let world = world_where_add_runs(crash);
    let calls = vec![add_test(), replace("calc.py", crash, "return a + b")];

    let ran = check(&world, calls, "verified", &["fixed:test_add"]);

    let cause = ran.json["evidence"]["fixed"][0]["cause"].as_str().unwrap();
    // 134 is the exit status of a process that SIGABRT has killed.
    assert_has(cause, "status 134");
    assert_has(&ran.stderr, "before    1 passed, 1 failed");
}

#[test]
fn a_test_that_stops_hanging_is_fixed_and_one_that_starts_is_broken() {
    let hang = "import time; time.sleep(3000)";
    let mut world = world_where_add_runs(hang);
    world.set_variable("SANDBOX_TIMEOUT", "6");

    let end_the_hang = vec![add_test(), replace("calc.py", hang, "return a + b")];
    check(&world, end_the_hang, "verified", &["fixed:test_add"]);

    let spread_the_hang = vec![replace("calc.py", "a * 2", "add(a, a)")];
    check(&world, spread_the_hang, "failed", &["broken:test_double"]);
}

#[test]
fn exiting_early_or_with_a_false_status_is_never_a_pass() {
    let world = World::new();

    let exit_in_a_test = replace("calc.py", "return a * 2", "import os; os._exit(0)");
    check(
        &world,
        vec![exit_in_a_test],
        "failed",
        &["broken:test_double"],
    );

    let exit_before_any_test = "import os; os._exit(0)";
    let fail_after_all_tests = "import atexit, os; atexit.register(os._exit, 3)";
    for statement in [exit_before_any_test, fail_after_all_tests] {
        let run_on_import = replace("calc.py", "def add", &format!("{statement}\ndef add"));

        let ran = measure(&world, vec![add_test(), fix(), run_on_import]);

        ran.assert_status("failed", 1);
        assert_has(ran.json["reason"].as_str().unwrap(), "did not finish");
    }
}

#[test]
fn a_base_that_does_not_work_is_an_error_and_the_patch_is_kept() {
    let world = World::with_files(&[("calc.py", &format!("import not_installed\n{CALC_SOURCE}"))]);

    let ran = measure(&world, vec![add_test(), fix()]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "No module named 'not_installed'");
    assert_has(&ran.read_output_file("patch"), "a + b");
}
