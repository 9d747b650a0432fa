//! Tests which tests count as fixed: those that fail without the change and pass with it.

use serde_json::json;

use super::check::{check, world_with_tests};
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn the_json_has_the_documented_shape() {
    let world = World::new();

    let ran = check(
        &world,
        vec![add_test(), fix()],
        "verified",
        &["fixed:test_add"],
    );

    let evidence = &ran.json["evidence"];
    let expected_finding = json!({
        "project": ".",
        "id": REGRESSION_TEST,
        "cause": "AssertionError: -1 != 5",
        "basis": "test",
        "new": true,
        "file": TEST_FILE,
        "name": "CalcTest::test_add",
    });
    assert_eq!(evidence["fixed"][0], expected_finding);
    assert_eq!(evidence["scope"], "all");
    assert_eq!(evidence["test_files"], json!([TEST_FILE]));
    for key in [
        "run_id", "status", "reason", "pr_url", "branch", "patch", "files", "evidence", "usage",
    ] {
        assert!(ran.json.get(key).is_some(), "{key}");
    }
}

#[test]
fn a_test_that_failed_on_the_base_can_be_the_fixed_one() {
    let world = world_with_tests(&[
        TEST_ADD,
        ("test_red", "self.fail('always')"),
        ("test_red_too", "self.fail('always')"),
    ]);

    let findings = [
        "fixed:test_add",
        "already_failing:test_red",
        "already_failing:test_red_too",
    ];
    let ran = check(&world, vec![fix()], "verified", &findings);

    assert_has(
        &ran.read_output_file("report"),
        "test_red` and 1 more | fails | fails: `AssertionError: always`",
    );
}

#[test]
fn a_new_test_without_the_fix_is_broken() {
    check(
        &World::new(),
        vec![add_test()],
        "failed",
        &["broken:test_add"],
    );
}

#[test]
fn a_project_may_start_with_no_tests() {
    let world = World::with_files(&[(TEST_FILE, "import unittest  # for a TestCase, one day\n")]);

    check(&world, vec![fix()], "unverified", &[]);
    check(
        &world,
        vec![add_test(), fix()],
        "verified",
        &["fixed:test_add"],
    );
}

#[test]
fn only_new_tests_count_in_a_file_that_does_not_import_without_the_change() {
    let world = World::new();
    let test_triple = ("test_triple", "self.assertEqual(triple(2), 6)");
    // Without the change this import fails, and takes the old `test_double` down with it.
    let module = "from calc import triple\n".to_owned() + &test_module(&[TEST_DOUBLE, test_triple]);
    let add_triple = replace(
        "calc.py",
        "def double",
        "def triple(a):\n    return a * 3\n\n\ndef double",
    );
    let calls = vec![write(TEST_FILE, &module), add_triple];

    let ran = check(&world, calls, "verified", &["fixed:test_triple"]);

    assert_eq!(ran.json["evidence"]["fixed"][0]["basis"], "build");
    assert_has(
        &ran.read_output_file("report"),
        "did not build without the change",
    );
}

#[test]
fn a_change_to_test_data_selects_the_test_that_reads_it() {
    let test_cases = (
        "test_cases",
        "[self.assertEqual(calc.add(*eval(line)[:2]), eval(line)[2]) \
         for line in open('tests/cases.txt')]",
    );
    let world = World::with_files(&[
        (TEST_FILE, &test_module(&[TEST_DOUBLE, test_cases])),
        ("tests/cases.txt", "1, 0, 1\n"),
    ]);
    let calls = vec![write("tests/cases.txt", "1, 0, 1\n2, 3, 5\n"), fix()];

    check(&world, calls, "verified", &["fixed:test_cases"]);
}

#[test]
fn the_repository_can_say_which_files_belong_to_the_tests() {
    let test_golden = (
        "test_golden",
        "self.assertEqual(str(calc.add(2, 3)), open('answers/sum').read())",
    );
    let world = World::with_files(&[
        (TEST_FILE, &test_module(&[test_golden])),
        ("answers/sum", "-1"),
    ]);
    let calls = vec![write("answers/sum", "5"), fix()];

    // Nothing marks the file as test data, so it counts as part of the fix.
    // Then the test passes both before and after.
    check(&world, calls.clone(), "unverified", &[]);

    world.write_file("clone/patchproof.toml", "test_paths = ['answers/**']");
    world.commit();
    check(
        &world,
        calls,
        "verified",
        &["fixed:test_golden", "changed:test_golden"],
    );
}

#[test]
fn each_project_of_a_repository_is_tested_in_its_folder() {
    let world = World::new();
    for project in ["a", "b"] {
        world.write_file(&format!("clone/{project}/requirements.txt"), "");
        world.write_file(&format!("clone/{project}/calc.py"), CALC_SOURCE);
        world.write_file(
            &format!("clone/{project}/{TEST_FILE}"),
            test_module(&[TEST_DOUBLE]),
        );
    }
    world.commit();
    let calls = vec![
        write(
            &format!("b/{TEST_FILE}"),
            &test_module(&[TEST_DOUBLE, TEST_ADD]),
        ),
        replace("b/calc.py", "a - b", "a + b"),
    ];

    let ran = check(&world, calls, "verified", &["fixed:test_add"]);

    let evidence = &ran.json["evidence"];
    assert_eq!(evidence["fixed"][0]["project"], "b");
    assert_eq!(evidence["after"]["passed"], 3);
}
