//! Tests suites that do not run to their end, because they do not build, crash, hang or exit early.

use std::process::Command;

use super::check::{check, check_working_tree, measure};
use crate::support::machine::{require, succeeds};
use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::write_fix_and_test;

/// This makes the process fail once all of its tests have run.
const FAIL_AT_EXIT: &str = "import atexit, os; atexit.register(os._exit, 1)";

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

    let fix_that_runs_on_import = |statement: &str| {
        let run_on_import = replace("calc.py", "def add", &format!("{statement}\ndef add"));
        vec![add_test(), fix(), run_on_import]
    };

    let exit_before_any_test = fix_that_runs_on_import("import os; os._exit(0)");
    let ran = measure(&world, exit_before_any_test);
    ran.assert_status("failed", 1);
    assert_has(ran.json["reason"].as_str().unwrap(), "did not finish");

    let fail_after_all_tests = fix_that_runs_on_import(FAIL_AT_EXIT);
    let findings = ["fixed:test_add", "broken:(outside the tests) exit status 1"];
    check(&world, fail_after_all_tests, "failed", &findings);
}

#[test]
fn an_exit_status_that_the_base_has_too_is_already_failing() {
    let world = World::with_files(&[("calc.py", &format!("{FAIL_AT_EXIT}\n{CALC_SOURCE}"))]);

    let findings = [
        "fixed:test_add",
        "already_failing:(outside the tests) exit status 1",
    ];
    check(&world, vec![add_test(), fix()], "verified", &findings);
}

#[test]
fn a_threshold_that_only_a_part_of_the_suite_misses_does_not_hinder_a_fix() {
    // The process fails unless `double` has run, as it would under a coverage threshold.
    let threshold = "import atexit, os\ncalls = []\natexit.register(lambda: calls or os._exit(1))";
    let source = CALC_SOURCE.replace("return a * 2", "calls.append(a); return a * 2");
    let world = World::with_files(&[("calc.py", &format!("{threshold}\n{source}"))]);
    let calls = vec![write("tests/test_add.py", &test_module(&[TEST_ADD])), fix()];

    check(&world, calls, "verified", &["fixed:test_add"]);
}

#[test]
fn passing_tests_that_need_more_than_the_time_limit_do_not_fail_the_patch() {
    let mut world = World::new();
    world.set_variable("SANDBOX_TIMEOUT", "6");
    write_fix_and_test(&world);
    let mut slow_module = String::from("import time, unittest\nclass T(unittest.TestCase):\n");
    for number in 0..100 {
        slow_module += &format!("    def test_{number}(self): time.sleep(0.1)\n");
    }
    world.write_file("clone/tests/test_slow.py", slow_module);

    let ran = check_working_tree(&world, "unverified", &[]);

    assert_has(ran.json["reason"].as_str().unwrap(), "SANDBOX_TIMEOUT");
    assert_eq!(ran.json["evidence"]["too_slow"], true);
}

#[test]
fn an_old_test_that_hangs_on_the_new_code_is_changed() {
    if !require("node", succeeds(Command::new("node").arg("--version"))) {
        return;
    }
    let test = |argument: u8, result: u8| {
        format!(
            "const {{ test }} = require('node:test');\n\
             test('half', () => require('assert').equal(require('./half')({argument}), {result}));\n"
        )
    };
    let mut world = World::with_files(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("half.js", "module.exports = () => 0;\n"),
        ("half.test.js", &test(0, 0)),
    ]);
    world.set_variable("SANDBOX_TIMEOUT", "6");
    let loops_on_zero = "module.exports = (n) => { while (n === 0); return n / 2; };\n";
    world.write_file("clone/half.js", loops_on_zero);
    world.write_file("clone/half.test.js", test(4, 2));
    world.write_file("clone/calc.py", format!("{CALC_SOURCE}# A comment.\n"));

    let ran = check_working_tree(&world, "verified", &["fixed:half", "changed:half"]);

    // The usual project is affected too and has the same folder, so findings name their runner.
    assert_eq!(ran.json["evidence"]["fixed"][0]["runner"], "node-test");
}

#[test]
fn a_base_that_does_not_work_is_an_error_and_the_patch_is_kept() {
    let world = World::with_files(&[("calc.py", &format!("import not_installed\n{CALC_SOURCE}"))]);

    let ran = measure(&world, vec![add_test(), fix()]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "No module named 'not_installed'");
    assert_has(&ran.read_output_file("patch"), "a + b");
}
