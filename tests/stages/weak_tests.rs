//! Tests where a run goes when the model's tests prove nothing, are wrong or do not run.

use serde_json::json;

use super::route::{CYCLE, START};
use crate::support::script::*;
use crate::support::{World, assert_has};

/// This test fails with and without the fix.
const WRONG_TEST: (&str, &str) = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");

#[test]
fn a_test_that_proves_nothing_is_retried_even_if_approved() {
    let world = World::new();
    let passes_anyway = ("test_add", "self.assertEqual(calc.add(2, 0), 2)");
    let skipped = ("test_later", "self.skipTest('')");
    let weak_tests = write_tests(&[TEST_DOUBLE, passes_anyway, skipped]);
    let mut script = cycle(vec![weak_tests, fix()], approve());
    script.extend(cycle(vec![add_test()], approve()));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    assert_has(&world.model.prompt(4), "No test fails without the change");
}

#[test]
fn a_new_test_that_fails_on_an_approved_fix_is_dropped() {
    let world = World::new();
    let calls = vec![write_tests(&[TEST_DOUBLE, WRONG_TEST, TEST_ADD]), fix()];

    let ran = world.run_issue(cycle(calls, approve()), &[]);

    ran.assert_status("unverified", 3);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} {CYCLE} test publish")
    );
    assert_eq!(ran.test_names("dropped"), ["test_wrong"]);
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
    let remaining_tests = test_module(&[TEST_DOUBLE, TEST_ADD]);
    assert_eq!(
        world.read_patched_file(&ran, TEST_FILE),
        remaining_tests.as_bytes()
    );
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn a_new_file_of_wrong_tests_is_dropped_whole() {
    let world = World::new();
    let wrong_file = write("tests/test_new.py", &test_module(&[WRONG_TEST]));

    let ran = world.run_local(cycle(vec![wrong_file, fix()], approve()));

    ran.assert_status("unverified", 3);
    assert_eq!(ran.json["files"], json!(["calc.py"]));
}

#[test]
fn an_approved_fix_whose_tests_never_built_here_is_a_draft_at_once() {
    let path = "tests/test_old.py";
    let unimportable = |tests| format!("import absent\n{}", test_module(tests));
    let world = World::with_files(&[(path, &unimportable(&[TEST_DOUBLE]))]);
    let calls = vec![write(path, &unimportable(&[TEST_DOUBLE, TEST_ADD])), fix()];

    let ran = world.run_issue(cycle(calls, approve()), &[]);

    ran.assert_status("unverified", 3);
    assert_eq!(ran.test_names("not_run"), [path]);
}

#[test]
fn tests_that_give_no_result_are_named_to_the_model_the_reviewer_and_the_maintainer() {
    let world = World::new();
    // The runner looks only at files whose names start with `test`.
    let misnamed_file = "tests/checks.py";
    let skipped = ("test_add", "self.skipTest('needs a browser')");
    let calls = vec![
        write(misnamed_file, &test_module(&[("test_stray", "pass")])),
        write_tests(&[TEST_DOUBLE, skipped]),
        fix(),
        ("run_tests", json!({})),
        ("run_tests", json!({"files": ["calc.py"]})),
    ];

    let ran = world.run_issue(cycle(calls, approve()), &[]);

    ran.assert_status("unverified", 3);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} {CYCLE} publish")
    );
    assert_eq!(ran.test_names("not_run"), [misnamed_file, "test_add"]);

    let results = world.model.tool_results();
    assert_has(
        &results[4],
        &format!("SKIPPED {REGRESSION_TEST}: needs a browser"),
    );
    assert_has(&results[5], "No test ran.\n$ ");

    let review_prompt = world.model.prompt(3);
    assert_has(
        &review_prompt,
        "No result for tests/checks.py: the runner takes up no test of this file.",
    );

    let pull = world.github.only_pull();
    assert_has(
        pull["body"].as_str().unwrap(),
        "is skipped: needs a browser",
    );
}
