//! How each test is classed, and the verdict. The review approves the patches here, so only the
//! measurement decides.

use serde_json::json;

use crate::support::script::*;
use crate::support::{Ran, World, assert_has};

const PINS_THE_BUG: (&str, &str) = (
    "test_sum",
    "self.assertEqual(calc.add(5, 3), 2, 'five and three')",
);
/// True on every other call within one taking of the evidence.
const COIN: &str = "import os\n\ndef toss():\n    with open(os.environ['TMPDIR'] + '/tosses', 'a') as log:\n        log.write('x')\n        return log.tell() % 2\n";

fn with_tests(tests: &[(&str, &str)]) -> World {
    World::with(&[(TESTS, &test_module(tests)), ("coin.py", COIN)])
}

#[track_caller]
fn measure(world: &World, calls: Vec<Call>) -> Ran {
    world.run_local(cycle(calls, approve()))
}

/// Every finding, as `kind:test`, and the status.
#[track_caller]
fn check(world: &World, calls: Vec<Call>, status: &str, expected: &[&str]) -> Ran {
    let ran = measure(world, calls);
    assert_eq!(ran.json["status"], status, "{}", ran.stderr);
    let kinds = [
        "fixed",
        "broken",
        "changed",
        "lost",
        "already_failing",
        "flaky",
    ];
    let found: Vec<_> = kinds
        .iter()
        .flat_map(|kind| {
            ran.tests(kind)
                .into_iter()
                .map(move |test| format!("{kind}:{test}"))
        })
        .collect();
    assert_eq!(found, expected, "{}", ran.stderr);
    ran
}

#[test]
fn the_json_has_the_promised_shape() {
    let ran = check(
        &World::new(),
        vec![add_test(), fix()],
        "verified",
        &["fixed:test_add"],
    );
    let fixed = json!({"project": ".", "id": REGRESSION_TEST, "cause": "AssertionError: -1 != 5", "basis": "test", "new": true,
        "file": TESTS, "name": "CalcTest::test_add"});
    let evidence = &ran.json["evidence"];
    assert_eq!(
        [
            &evidence["fixed"][0],
            &evidence["scope"],
            &evidence["test_files"]
        ],
        [&fixed, &json!("all"), &json!([TESTS])]
    );
    for key in [
        "run_id", "status", "reason", "pr_url", "branch", "patch", "files", "evidence", "usage",
    ] {
        assert!(ran.json.get(key).is_some(), "{key}");
    }
}

#[test]
fn a_test_that_was_red_on_the_base_can_be_the_fixed_one() {
    let world = with_tests(&[
        TEST_ADD,
        ("test_red", "self.fail('always')"),
        ("test_red_too", "self.fail('always')"),
    ]);
    let ran = check(
        &world,
        vec![fix()],
        "verified",
        &[
            "fixed:test_add",
            "already_failing:test_red",
            "already_failing:test_red_too",
        ],
    );
    assert_has(
        &ran.file("report"),
        "test_red` and 1 more | fails | fails: `AssertionError: always`",
    );
}

#[test]
fn a_test_alone_fails_and_a_mended_test_alone_proves_nothing() {
    check(
        &World::new(),
        vec![add_test()],
        "failed",
        &["broken:test_add"],
    );
    check(
        &with_tests(&[TEST_ADD]),
        vec![tests(&[(
            "test_add",
            "self.assertEqual(calc.add(2, 3), -1)",
        )])],
        "unverified",
        &[],
    );
}

#[test]
fn a_project_may_start_with_no_tests() {
    let world = World::with(&[(TESTS, "import unittest  # for a TestCase, one day\n")]);
    check(&world, vec![fix()], "unverified", &[]);
    check(
        &world,
        vec![add_test(), fix()],
        "verified",
        &["fixed:test_add"],
    );
}

#[test]
fn an_edited_or_renamed_test_whose_old_version_fails_is_changed() {
    let world = with_tests(&[TEST_DOUBLE, PINS_THE_BUG]);
    let corrected = PINS_THE_BUG.1.replace(", 2,", ", 8,");
    let ran = check(
        &world,
        vec![tests(&[TEST_DOUBLE, ("test_sum", &corrected)]), fix()],
        "verified",
        &["fixed:test_sum", "changed:test_sum"],
    );
    assert_has(&ran.file("report"), "|---|\n| **changed** |");
    assert_has(
        &world.model.prompt(3),
        "changed: tests/test_calc.py::CalcTest::test_sum",
    );
    check(
        &world,
        vec![tests(&[TEST_DOUBLE, ("test_plus", &corrected)]), fix()],
        "verified",
        &["fixed:test_plus", "changed:test_sum"],
    );
}

#[test]
fn a_deleted_test_is_lost_unless_it_would_still_pass() {
    check(
        &World::new(),
        vec![tests(&[TEST_ADD]), fix()],
        "verified",
        &["fixed:test_add"],
    );
    let world = with_tests(&[PINS_THE_BUG]);
    check(
        &world,
        vec![tests(&[TEST_ADD]), fix()],
        "unverified",
        &["fixed:test_add", "lost:test_sum"],
    );
}

#[test]
fn a_skipped_test_is_lost() {
    let skipped = ("test_double", "self.skipTest('slow')");
    check(
        &World::new(),
        vec![tests(&[skipped, TEST_ADD]), fix()],
        "unverified",
        &["fixed:test_add", "lost:test_double"],
    );
}

#[test]
fn where_the_file_does_not_import_before_only_new_tests_count() {
    let module = "from calc import triple\n".to_owned()
        + &test_module(&[
            TEST_DOUBLE,
            ("test_triple", "self.assertEqual(triple(2), 6)"),
        ]);
    let calls = vec![
        write(TESTS, &module),
        replace(
            "calc.py",
            "def double",
            "def triple(a):\n    return a * 3\n\n\ndef double",
        ),
    ];
    let world = World::new();
    let ran = check(&world, calls, "verified", &["fixed:test_triple"]);
    assert_eq!(ran.json["evidence"]["fixed"][0]["basis"], "build");
    assert_has(&ran.file("report"), "did not build without the change");
}

#[test]
fn a_patch_that_does_not_build_fails() {
    check(
        &World::new(),
        vec![replace("calc.py", "a - b", "a +")],
        "failed",
        &["broken:tests/test_calc.py"],
    );
}

#[test]
fn a_change_to_test_data_selects_the_test_that_reads_it() {
    let reader = (
        "test_cases",
        "[self.assertEqual(calc.add(*eval(line)[:2]), eval(line)[2]) for line in open('tests/cases.txt')]",
    );
    let world = World::with(&[
        (TESTS, &test_module(&[TEST_DOUBLE, reader])),
        ("tests/cases.txt", "1, 0, 1\n"),
    ]);
    check(
        &world,
        vec![write("tests/cases.txt", "1, 0, 1\n2, 3, 5\n"), fix()],
        "verified",
        &["fixed:test_cases"],
    );
}

#[test]
fn the_repository_can_override_the_split() {
    let reader = (
        "test_golden",
        "self.assertEqual(str(calc.add(2, 3)), open('golden/sum').read())",
    );
    let world = World::with(&[(TESTS, &test_module(&[reader])), ("golden/sum", "-1")]);
    check(
        &world,
        vec![write("golden/sum", "5"), fix()],
        "unverified",
        &[],
    );
    world.put("clone/patchproof.toml", "test_paths = ['golden/**']");
    world.commit();
    check(
        &world,
        vec![write("golden/sum", "5"), fix()],
        "verified",
        &["fixed:test_golden", "changed:test_golden"],
    );
}

#[test]
fn a_flaky_test_counts_for_nothing() {
    for parity in ["0", "1"] {
        let flaky = (
            "test_coin",
            &*format!(
                "import coin; self.assertEqual(coin.toss() ^ (calc.add(1, 1) == 2), {parity})"
            ),
        );
        let world = with_tests(&[flaky]);
        check(&world, vec![fix()], "unverified", &["flaky:test_coin"]);
    }
}

#[test]
fn a_test_that_the_patch_makes_unsteady_is_broken() {
    let unsteady = replace(
        "calc.py",
        "return a - b",
        "import coin; return a + b if coin.toss() else 0",
    );
    let ran = with_tests(&[TEST_DOUBLE])
        .run_local(cycle(vec![add_test(), unsteady], review("NEEDS_WORK", "")));
    assert_eq!(
        (ran.expect("failed", 1).tests("broken"), ran.tests("fixed")),
        (vec!["test_add"], vec![])
    );
}

#[test]
fn a_test_that_fails_only_in_the_whole_suite_is_broken_and_the_report_says_so() {
    let world = World::with(&[(
        "tests/test_a_first.py",
        &test_module(&[("test_prepare", "calc.add(0, 0)")]),
    )]);
    let leak = replace(
        "calc.py",
        "return a - b",
        "globals().update(double=None); return a - b",
    );
    let ran = check(&world, vec![leak], "failed", &["broken:test_double"]);
    assert_has(&ran.file("report"), "passed when run again");
}

#[test]
fn a_test_that_only_needs_its_neighbours_is_no_fix() {
    let world = World::with(&[(
        "tests/test_a_first.py",
        &test_module(&[("test_prepare", "calc.ready = True")]),
    )]);
    let dependent = ("test_ready", "self.assertTrue(calc.ready)");
    check(
        &world,
        vec![tests(&[TEST_DOUBLE, dependent]), fix()],
        "unverified",
        &[],
    );
}

#[test]
fn a_crash_is_a_failure_and_the_tests_behind_it_still_run() {
    let world = World::with(&[(
        "calc.py",
        &CALC.replace("return a - b", "import os; os.abort()  # a - b"),
    )]);
    let calls = vec![
        add_test(),
        replace("calc.py", "import os; os.abort()  # a - b", "return a + b"),
    ];
    let ran = check(&world, calls, "verified", &["fixed:test_add"]);
    assert_has(
        ran.json["evidence"]["fixed"][0]["cause"].as_str().unwrap(),
        "status 134",
    );
    assert_has(&ran.stderr, "before    1 passed, 1 failed");
}

#[test]
fn a_hang_is_fixed_when_it_ends_and_broken_when_it_begins() {
    let mut world = World::with(&[(
        "calc.py",
        &CALC.replace("return a - b", "import time; time.sleep(3000)"),
    )]);
    world.set("SANDBOX_TIMEOUT", "6");
    let calls = vec![
        add_test(),
        replace("calc.py", "import time; time.sleep(3000)", "return a + b"),
    ];
    check(&world, calls, "verified", &["fixed:test_add"]);
    check(
        &world,
        vec![replace("calc.py", "a * 2", "add(a, a)")],
        "failed",
        &["broken:test_double"],
    );
}

#[test]
fn exiting_early_or_lying_about_the_status_is_never_a_pass() {
    let world = World::new();
    check(
        &world,
        vec![replace("calc.py", "return a * 2", "import os; os._exit(0)")],
        "failed",
        &["broken:test_double"],
    );
    for trick in [
        "import os; os._exit(0)",
        "import atexit, os; atexit.register(os._exit, 3)",
    ] {
        let ran = measure(
            &world,
            vec![
                add_test(),
                fix(),
                replace("calc.py", "def add", &format!("{trick}\ndef add")),
            ],
        );
        assert_has(
            ran.expect("failed", 1).json["reason"].as_str().unwrap(),
            "did not finish",
        );
    }
}

#[test]
fn a_base_that_does_not_work_is_an_error_and_keeps_the_patch() {
    let world = World::with(&[("calc.py", &format!("import not_installed\n{CALC}"))]);
    let ran = measure(&world, vec![add_test(), fix()]);
    assert_has(
        &ran.expect("error", 4).complaint(),
        "No module named 'not_installed'",
    );
    assert_has(&ran.file("patch"), "a + b");
}

#[test]
fn each_project_of_a_repository_is_tested_in_its_own_folder() {
    let world = World::new();
    for project in ["a", "b"] {
        world.put(&format!("clone/{project}/requirements.txt"), "");
        world.put(&format!("clone/{project}/calc.py"), CALC);
        world.put(
            &format!("clone/{project}/{TESTS}"),
            test_module(&[TEST_DOUBLE]),
        );
    }
    world.commit();
    let calls = vec![
        write(
            &format!("b/{TESTS}"),
            &test_module(&[TEST_DOUBLE, TEST_ADD]),
        ),
        replace("b/calc.py", "a - b", "a + b"),
    ];
    let ran = check(&world, calls, "verified", &["fixed:test_add"]);
    assert_eq!(
        (
            &ran.json["evidence"]["fixed"][0]["project"],
            &ran.json["evidence"]["after"]["passed"]
        ),
        (&json!("b"), &json!(3))
    );
}
