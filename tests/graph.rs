//! Every route through the graph.

use serde_json::json;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const START: &str = "preflight read_issue load_context";
const CYCLE: &str = "plan execute_step reflect test review";
const WRONG_TEST: (&str, &str) = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");

#[test]
fn each_step_of_the_plan_gets_its_own_loop() {
    let world = World::new();
    let script = vec![
        Answer::Calls(vec![
            read("calc.py"),
            shell("python -c 'import calc; print(calc.add(2, 3))'"),
        ]),
        plan(&["Add a test", "Fix add"]),
        Answer::Calls(vec![add_test(), ("run_tests", json!({}))]),
        finish(),
        Answer::Calls(vec![
            fix(),
            (
                "run_tests",
                json!({"files": [TESTS], "name": "CalcTest::test_add"}),
            ),
        ]),
        finish(),
        approve(),
    ];
    let ran = world.run_issue(script, &[]);
    ran.expect("verified", 0);
    assert_eq!(
        ran.route(&world),
        format!("{START} plan execute_step execute_step reflect test review publish")
    );
    let results = world.model.results();
    assert_eq!(results[1], "exit status 0\n-1");
    assert_has(
        &results[4],
        &format!("FAILED {REGRESSION_TEST}\nAssertionError: -1 != 5"),
    );
    assert_has(&results[7], "1 passed, 0 failed");
    assert_has(&world.model.prompt(4), "Step 2 of 2: Fix add");

    let journal = ran.journal(&world);
    assert_eq!(journal[0]["version"], 1);
    let reflection = journal
        .iter()
        .find(|event| event["event"] == "reflected")
        .unwrap();
    assert_eq!(
        reflection["steps"][1],
        json!({"planned": "Fix add", "done": "Done, and all tests pass."})
    );
}

#[test]
fn the_briefing_has_the_project_and_the_issue() {
    let world = World::with(&[
        ("README.md", "A calculator."),
        ("CLAUDE.md", "Use tabs."),
        ("setup.cfg", "[flake8]"),
    ]);
    world
        .run_issue(vec![plan(&["Fix it"])], &["--dry-run"])
        .expect("planned", 0);
    for part in [
        "A calculator.",
        "Use tabs.",
        "[flake8]",
        "tests/: test_calc.py",
        "TestCase",
        "add(2, 3) gives -1.",
    ] {
        assert_has(&world.model.prompt(0), part);
    }
    world.put("clone/AGENTS.md", "Use spaces.");
    world.publish();
    world
        .run_issue(vec![plan(&["Fix it"])], &["--dry-run"])
        .expect("planned", 0);
    assert_has(&world.model.prompt(0), "Use spaces.");
    assert_lacks(&world.model.prompt(0), "Use tabs.");
}

#[test]
fn the_review_is_a_fresh_conversation_and_its_feedback_goes_into_the_next_plan() {
    let world = World::new();
    let mut script = cycle(
        vec![add_test(), fix()],
        review("NEEDS_WORK", "Document the function."),
    );
    script.extend(cycle(
        vec![replace("calc.py", "a + b", "a + b  # the sum")],
        approve(),
    ));
    let ran = world.run_issue(script, &[]);
    ran.expect("verified", 0);
    assert_eq!(
        ran.route(&world),
        format!("{START} {CYCLE} {CYCLE} publish")
    );
    assert_eq!(
        world.model.requests()[3]["tools"][0]["function"]["name"],
        "submit_review"
    );
    for part in [
        "+    return a + b",
        &format!("fixed: {REGRESSION_TEST}"),
        "add(2, 3) gives -1.",
    ] {
        assert_has(&world.model.prompt(3), part);
    }
    assert_lacks(&world.model.prompt(3), "all tests pass");
    assert_has(&world.model.prompt(4), "Document the function.");
    assert_has(&ran.file("patch"), "+    return a + b  # the sum");
}

#[test]
fn a_review_that_objects_to_the_end_gives_a_draft() {
    let world = World::new();
    let mut script = cycle(vec![add_test(), fix()], review("NEEDS_WORK", "Too terse."));
    script.extend([
        plan(&["Nothing"]),
        finish(),
        review("NEEDS_WORK", "Still too terse."),
    ]);
    let ran = world.run_issue(script, &["--max-retries", "2"]);
    ran.expect("unverified", 3);
    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], true);
    assert!(
        pull["body"]
            .as_str()
            .unwrap()
            .starts_with("**Unverified.** The review still objects: Still too terse.")
    );
}

#[test]
fn no_model_can_approve_a_broken_test_away() {
    let world = World::new();
    let mut script = cycle(
        vec![add_test(), fix(), replace("calc.py", "a * 2", "a * 3")],
        approve(),
    );
    script.extend([
        plan(&["Nothing"]),
        finish(),
        approve(),
        plan(&["Nothing"]),
        finish(),
        approve(),
    ]);
    let ran = world.run_issue(script, &[]);
    ran.expect("failed", 1);
    assert_eq!(
        ran.route(&world),
        format!("{START} {CYCLE} {CYCLE} {CYCLE}")
    );
    assert_has(&world.model.prompt(4), "12 != 8");
    assert_eq!(world.github.branches(), ["trunk"]);
    assert_has(&ran.file("patch"), "a * 3");
    assert_has(&ran.file("report"), "**Failed.**");
}

#[test]
fn an_empty_patch_is_retried_without_a_review_and_fails() {
    let world = World::new();
    let ran = world.run_issue(
        vec![plan(&["a"]), finish(), plan(&["b"]), finish()],
        &["--max-retries", "2"],
    );
    ran.expect("failed", 1);
    assert_eq!(
        ran.route(&world),
        format!("{START} plan execute_step reflect test plan execute_step reflect test")
    );
    assert_eq!(
        (&ran.json["reason"], &ran.json["patch"]),
        (&json!("The patch is empty."), &json!(null))
    );
}

#[test]
fn a_change_that_the_review_agrees_cannot_be_tested_is_a_draft_at_once() {
    let world = World::new();
    let ran = world.run_issue(
        cycle(vec![write("README.md", "Adds numbers.\n")], approve()),
        &[],
    );
    ran.expect("unverified", 3);
    assert_eq!(ran.route(&world), format!("{START} {CYCLE} publish"));
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn a_test_that_proves_nothing_is_retried_even_if_approved() {
    let world = World::new();
    let (weak, skipped) = (
        ("test_add", "self.assertEqual(calc.add(2, 0), 2)"),
        ("test_later", "self.skipTest('')"),
    );
    let mut script = cycle(vec![tests(&[TEST_DOUBLE, weak, skipped]), fix()], approve());
    script.extend(cycle(vec![add_test()], approve()));
    world.run_issue(script, &[]).expect("verified", 0);
    assert_has(&world.model.prompt(4), "No test fails without the change");
}

#[test]
fn new_tests_that_the_review_finds_wrong_are_dropped() {
    let world = World::new();
    let ran = world.run_issue(
        cycle(
            vec![tests(&[TEST_DOUBLE, WRONG_TEST, TEST_ADD]), fix()],
            approve(),
        ),
        &[],
    );
    ran.expect("unverified", 3);
    assert_eq!(ran.route(&world), format!("{START} {CYCLE} test publish"));
    assert_eq!(
        (ran.tests("dropped"), ran.tests("fixed")),
        (vec!["test_wrong"], vec!["test_add"])
    );
    assert_eq!(
        world.patched(&ran, TESTS),
        test_module(&[TEST_DOUBLE, TEST_ADD]).as_bytes()
    );
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn a_new_file_of_wrong_tests_is_dropped_whole() {
    let world = World::new();
    let ran = world.run_local(cycle(
        vec![
            write("tests/test_new.py", &test_module(&[WRONG_TEST])),
            fix(),
        ],
        approve(),
    ));
    assert_eq!(
        ran.expect("unverified", 3).json["files"],
        json!(["calc.py"])
    );
}

#[test]
fn the_model_can_decline() {
    let world = World::new();
    let ran = world.run_issue(
        vec![Answer::Calls(vec![(
            "decline",
            json!({"reason": "It is meant to."}),
        )])],
        &[],
    );
    assert_has(
        ran.expect("declined", 1).json["reason"].as_str().unwrap(),
        "It is meant to.",
    );
    assert_eq!(ran.route(&world), format!("{START} plan"));
}

#[test]
fn planning_cannot_edit() {
    let world = World::new();
    let attempts = vec![
        fix(),
        shell("echo broken > calc.py"),
        ("finish_step", json!({"summary": "x"})),
        read("calc.py"),
    ];
    let ran = world.run_issue(
        vec![Answer::Calls(attempts), plan(&[]), plan(&["Fix it"])],
        &["--dry-run"],
    );
    ran.expect("planned", 0);
    assert_eq!(
        (&ran.json["plan"]["steps"], &ran.json["patch"]),
        (&json!(["Fix it"]), &json!(null))
    );
    let results = world.model.results();
    for (result, part) in results.iter().zip([
        "Edits wait",
        "Undone: calc.py",
        "You are planning",
        "a - b",
        "from 1 to",
    ]) {
        assert_has(result, part);
    }
    assert_eq!(world.github.branches(), ["trunk"]);
}

#[test]
fn one_reply_may_span_stages_and_every_call_is_answered() {
    let world = World::new();
    let plan_and_all = vec![
        ("submit_plan", json!({"summary": "s", "steps": ["Fix it"]})),
        add_test(),
        fix(),
        ("finish_step", json!({"summary": "done"})),
        write("late.txt", "late"),
    ];
    let script = vec![
        Answer::Calls(plan_and_all),
        review("NEEDS_WORK", "Again."),
        plan(&["a"]),
        finish(),
        approve(),
    ];
    let ran = world.run_issue(script, &["--no-pr"]);
    assert_eq!(
        ran.expect("verified", 0).json["files"],
        json!(["calc.py", TESTS])
    );
    assert_has(&world.model.results()[4], "Not run");
    assert_eq!(world.github.branches(), ["trunk"]);
}

#[test]
fn a_stage_that_never_ends_is_stopped_with_the_work_kept() {
    let world = World::new();
    let mut script = vec![plan(&["Fix it"]), Answer::Calls(vec![fix()])];
    script.extend((0..59).map(|turn| Answer::Calls(vec![read(&format!("{turn}.py"))])));
    let ran = world.run_local(script);
    assert_has(
        &ran.expect("failed", 1).complaint(),
        "60 turns without calling finish_step",
    );
    assert_has(&ran.file("patch"), "+    return a + b");
}

#[test]
fn a_step_stays_open_when_an_edit_in_the_same_reply_failed() {
    let world = World::new();
    let hasty = vec![
        add_test(),
        replace("calc.py", "a minus b", "a + b"),
        ("finish_step", json!({"summary": "done"})),
    ];
    let script = vec![
        plan(&["Fix it"]),
        Answer::Calls(hasty),
        Answer::Calls(vec![fix()]),
        finish(),
        approve(),
    ];
    world.run_local(script).expect("verified", 0);
    assert_has(&world.model.results()[3], "The step stays open");
}

#[test]
fn an_approved_fix_whose_tests_never_built_here_is_a_draft_at_once() {
    let unbuilt = |tests| format!("import absent\n{}", test_module(tests));
    let world = World::with(&[("tests/test_old.py", &unbuilt(&[TEST_DOUBLE]))]);
    let calls = vec![
        write("tests/test_old.py", &unbuilt(&[TEST_DOUBLE, TEST_ADD])),
        fix(),
    ];
    let ran = world.run_issue(cycle(calls, approve()), &[]);
    assert_eq!(
        ran.expect("unverified", 3).tests("not_run"),
        ["tests/test_old.py"]
    );
}

#[test]
fn the_model_is_told_which_failures_the_base_has_too() {
    let world = World::with(&[(TESTS, &test_module(&[TEST_DOUBLE, WRONG_TEST]))]);
    let (results, _) = world.try_calls(vec![
        replace("calc.py", "a * 2", "a * 3"),
        ("run_tests", json!({})),
    ]);
    assert_has(
        &results[1],
        "test_wrong\n(fails on the base too) AssertionError",
    );
    assert_has(&results[1], "test_double\nAssertionError");
}

#[test]
fn tests_that_give_no_result_are_named_to_the_model_the_reviewer_and_the_maintainer() {
    let world = World::new();
    let (stray, skipped) = (
        "tests/checks.py",
        ("test_add", "self.skipTest('needs a browser')"),
    );
    let calls = vec![
        write(stray, &test_module(&[("test_stray", "pass")])),
        tests(&[TEST_DOUBLE, skipped]),
        fix(),
        ("run_tests", json!({})),
        ("run_tests", json!({"files": ["calc.py"]})),
    ];
    let ran = world.run_issue(cycle(calls, approve()), &[]);
    assert_eq!(
        ran.expect("unverified", 3).route(&world),
        format!("{START} {CYCLE} publish")
    );
    assert_eq!(ran.tests("not_run"), [stray, "test_add"]);
    let results = world.model.results();
    assert_has(
        &results[4],
        &format!("SKIPPED {REGRESSION_TEST}: needs a browser"),
    );
    assert_has(&results[5], "No test ran.\n$ ");
    assert_has(
        &world.model.prompt(3),
        "No result for tests/checks.py: the runner takes up no test of this file.",
    );
    assert_has(
        world.github.only_pull()["body"].as_str().unwrap(),
        "is skipped: needs a browser",
    );
}
