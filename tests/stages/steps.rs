//! Tests how the steps of a plan are carried out.

use serde_json::json;

use super::route::START;
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn each_step_of_the_plan_is_a_stage() {
    let world = World::new();
    let reproduce = shell("python -c 'import calc; print(calc.add(2, 3))'");
    let run_all_tests = ("run_tests", json!({}));
    let run_new_test = (
        "run_tests",
        json!({"files": [TEST_FILE], "name": "CalcTest::test_add"}),
    );
    let script = vec![
        Answer::Calls(vec![read("calc.py"), reproduce]),
        plan(&["Add a test", "Fix add"]),
        Answer::Calls(vec![add_test(), run_all_tests]),
        finish_step(),
        Answer::Calls(vec![fix(), run_new_test]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} plan execute_step execute_step reflect test review publish")
    );
    assert_has(&world.model.prompt(4), "Step 2 of 2: Fix add");

    // These are the results of `reproduce`, `run_all_tests` and `run_new_test`.
    let results = world.model.tool_results();
    assert_eq!(results[1], "exit status 0\n-1");
    assert_has(
        &results[4],
        &format!("FAILED {REGRESSION_TEST}\nAssertionError: -1 != 5"),
    );
    assert_has(&results[7], "1 passed, 0 failed");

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
fn one_reply_may_span_stages_and_every_call_is_answered() {
    let world = World::new();
    let whole_cycle = vec![
        ("submit_plan", json!({"summary": "s", "steps": ["Fix it"]})),
        add_test(),
        fix(),
        ("finish_step", json!({"summary": "done"})),
        write("late.txt", "late"),
    ];
    // The second cycle is there so that the model is sent the results of the first.
    let script = vec![
        Answer::Calls(whole_cycle),
        review("NEEDS_WORK", "Again."),
        plan(&["a"]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_issue(script, &["--no-pr"]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE]));
    assert_has(&world.model.tool_results()[4], "Not run");
    assert_eq!(world.github.branches(), ["trunk"]);
}

#[test]
fn a_step_that_never_ends_is_stopped_and_its_work_is_kept() {
    let world = World::new();
    let mut script = vec![plan(&["Fix it"]), Answer::Calls(vec![fix()])];
    // Each turn reads another file, so that it is not stopped as a loop.
    for turn in 0..59 {
        script.push(Answer::Calls(vec![read(&format!("{turn}.py"))]));
    }

    let ran = world.run_local(script);

    ran.assert_status("failed", 1);
    assert_has(
        &ran.reason_and_hint(),
        "60 turns without calling finish_step",
    );
    assert_has(&ran.read_output_file("patch"), "+    return a + b");
}

#[test]
fn a_step_stays_open_when_an_edit_in_the_same_reply_failed() {
    let world = World::new();
    let failing_edit = replace("calc.py", "a minus b", "a + b");
    let finish_too_early = ("finish_step", json!({"summary": "done"}));
    let script = vec![
        plan(&["Fix it"]),
        Answer::Calls(vec![add_test(), failing_edit, finish_too_early]),
        Answer::Calls(vec![fix()]),
        finish_step(),
        approve(),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    assert_has(&world.model.tool_results()[3], "The step stays open");
}

#[test]
fn the_model_is_told_which_failures_the_base_has_too() {
    let always_fails = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");
    let world = World::with_files(&[(TEST_FILE, &test_module(&[TEST_DOUBLE, always_fails]))]);
    let break_double = replace("calc.py", "a * 2", "a * 3");

    let (results, _) = world.run_tool_calls(vec![break_double, ("run_tests", json!({}))]);

    assert_has(
        &results[1],
        "test_wrong\n(fails on the base too) AssertionError",
    );
    assert_has(&results[1], "test_double\nAssertionError");
}

#[test]
fn a_step_ends_with_its_test_run_unless_that_goes_wrong() {
    let always_fails = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");
    let world = World::with_files(&[(TEST_FILE, &test_module(&[TEST_DOUBLE, always_fails]))]);
    let add_test = write_tests(&[TEST_DOUBLE, always_fails, TEST_ADD]);
    let run_tests = || ("run_tests", json!({}));
    let edit = |old, new| replace("calc.py", old, new);
    let script = vec![
        plan(&["Add a test", "Fix add"]),
        Answer::Calls(vec![add_test, edit("* 2", "* 3"), run_tests(), finish()]),
        Answer::Calls(vec![edit("* 3", "* 2"), run_tests(), finish()]),
        Answer::Calls(vec![edit("a - b", "a * b"), run_tests(), finish()]),
        Answer::Calls(vec![
            run_tests(),
            edit("a * b", "a + b"),
            run_tests(),
            finish(),
        ]),
        approve(),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    let results = world.model.tool_results();
    assert_has(
        &results[4],
        "stays open, because tests that work on the base",
    );
    assert_has(&results[7], "Step 1 of 2 is done.");
    assert_has(&results[10], "stays open, because a test run");
}

#[test]
fn a_failure_keeps_a_step_open_only_once_and_only_for_the_patch_that_had_it() {
    let run_tests = ("run_tests", json!({}));
    let test_first = Answer::Calls(vec![add_test(), run_tests, finish(), fix(), finish()]);
    let fails = |calls: &[ToolCall]| Answer::Calls([calls, &[shell("false"), finish()]].concat());

    for script in [
        vec![plan(&["Add a test", "Fix add"]), test_first, approve()],
        vec![
            plan(&["Fix it"]),
            fails(&[add_test(), fix()]),
            fails(&[]),
            approve(),
        ],
    ] {
        World::new().run_local(script).assert_status("verified", 0);
    }
}

#[test]
fn arguments_of_the_wrong_type_are_taken_if_they_have_one_reading() {
    let world = World::new();
    let script = vec![
        Answer::Calls(vec![
            ("read_file", json!({"path": "calc.py", "start_line": "5"})),
            (
                "submit_plan",
                json!({"summary": "s", "steps": r#"["Test", "Fix"]"#}),
            ),
        ]),
        Answer::Calls(vec![add_test(), shell("touch made"), finish()]),
        Answer::Calls(vec![
            fix(),
            ("run_tests", json!({"files": TEST_FILE})),
            ("finish_step", json!({"summary": "s", "keep": "made"})),
        ]),
        Answer::Calls(vec![(
            "submit_review",
            json!({"verdict": "approved", "feedback": null}),
        )]),
    ];

    let ran = world.run_local(script);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["plan"]["steps"], json!(["Test", "Fix"]));
    assert_eq!(ran.json["files"], json!(["calc.py", "made", TEST_FILE]));
    assert!(world.model.tool_results()[0].starts_with("5\tdef double"));
}
