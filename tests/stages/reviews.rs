//! Tests what the review sees, and where its verdict and the evidence send a run.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::route::{CYCLE, START};
use crate::support::http_server::Response;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

/// A cycle in which the model changes nothing.
fn idle_cycle(review: Answer) -> [Answer; 3] {
    [plan(&["Nothing"]), finish_step(), review]
}

#[test]
fn the_review_is_a_fresh_conversation_and_its_feedback_goes_into_the_next_plan() {
    let world = World::new();
    let objection = review("NEEDS_WORK", "Document the function.");
    let add_comment = replace("calc.py", "a + b", "a + b  # the sum");
    let mut script = cycle(vec![add_test(), fix()], objection);
    script.extend(cycle(vec![add_comment], approve()));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} {CYCLE} {CYCLE} publish")
    );

    // The review sees the diff, the evidence, the issue and what the author says of each step.
    let review_request = &world.model.requests()[3];
    assert_eq!(
        review_request["tools"][0]["function"]["name"],
        "submit_review"
    );
    let review_prompt = world.model.prompt(3);
    assert_has(&review_prompt, "+    return a + b");
    assert_has(&review_prompt, &format!("fixed: {REGRESSION_TEST}"));
    assert_has(&review_prompt, "add(2, 3) gives -1.");
    assert_has(
        &review_prompt,
        "The author reports: Done, and all tests pass.",
    );
    assert_lacks(&review_prompt, "<objections>");
    assert_has(&world.model.prompt(7), "1. Document the function.");

    assert_has(&world.model.prompt(4), "Document the function.");
    assert_has(
        &ran.read_output_file("patch"),
        "+    return a + b  # the sum",
    );
}

#[test]
fn a_review_that_objects_to_the_end_gives_a_draft() {
    let world = World::new();
    let mut script = cycle(vec![add_test(), fix()], review("NEEDS_WORK", "Too terse."));
    script.extend(idle_cycle(review("NEEDS_WORK", "Still too terse.")));

    let ran = world.run_issue(script, &["--max-retries", "2"]);

    ran.assert_status("unverified", 3);
    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], true);
    let body = pull["body"].as_str().unwrap();
    assert!(
        body.starts_with("**Unverified.** The review still objects: Still too terse."),
        "{body}"
    );
}

#[test]
fn an_approval_cannot_overrule_a_broken_test() {
    let world = World::new();
    let break_double = replace("calc.py", "a * 2", "a * 3");
    let mut script = cycle(vec![add_test(), fix(), break_double], approve());
    script.extend(idle_cycle(approve()));
    script.extend(idle_cycle(approve()));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("failed", 1);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} {CYCLE} {CYCLE} {CYCLE}")
    );
    assert_has(&world.model.prompt(4), "12 != 8");
    assert_eq!(world.github.branches(), ["trunk"]);
    assert_has(&ran.read_output_file("patch"), "a * 3");
    assert_has(&ran.read_output_file("report"), "**Failed.**");
}

#[test]
fn an_empty_patch_is_retried_without_a_review_and_fails() {
    let world = World::new();
    let script = vec![plan(&["a"]), finish_step(), plan(&["b"]), finish_step()];

    let ran = world.run_issue(script, &["--max-retries", "2"]);

    ran.assert_status("failed", 1);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} plan execute_step reflect test plan execute_step reflect test")
    );
    assert_eq!(ran.json["reason"], "The patch is empty.");
    assert_eq!(ran.json["patch"], json!(null));
}

#[test]
fn an_approved_change_without_tests_is_a_draft_at_once() {
    let world = World::new();
    let script = cycle(vec![write("README.md", "Adds numbers.\n")], approve());

    let ran = world.run_issue(script, &[]);

    ran.assert_status("unverified", 3);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} {CYCLE} publish")
    );
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn the_reviewer_reads_and_tries_a_test_and_changes_nothing() {
    let world = World::new();
    let try_test = |path: &str| {
        let body = "open('calc.py', 'w').write('spoilt'); self.assertEqual(calc.add(20, 3), 0)";
        let content = test_module(&[("test_probe", body)]);
        ("try_test", json!({"path": path, "content": content}))
    };
    let looks = Answer::Calls(vec![
        try_test("tests/test_probe.py"),
        try_test(TEST_FILE),
        try_test("helper.py"),
        try_test("../test_outside.py"),
        write("calc.py", "spoilt"),
        shell("echo spoilt > calc.py"),
        read("tests/test_probe.py"),
        read("calc.py"),
    ]);
    let mut script = cycle(vec![add_test(), fix()], looks);
    script.push(approve());

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    let request = &world.model.requests()[4];
    let messages = request["messages"].as_array().unwrap().iter();
    let results: Vec<_> = messages.filter(|item| item["role"] == "tool").collect();
    let expected = [
        "23 != 0",
        "exists already",
        "does not take helper.py for a file of tests",
        "outside the repository",
        "You do not have that tool",
        "You do not have that tool",
        "tests/test_probe.py",
        "return a + b",
    ];
    assert_eq!(results.len(), expected.len());
    for (result, text) in results.iter().zip(expected) {
        assert_has(result["content"].as_str().unwrap(), text);
    }
    assert_lacks(results[6]["content"].as_str().unwrap(), "spoilt");
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE]));
    assert_lacks(&ran.read_output_file("patch"), "spoilt");
}

#[test]
fn a_reviewer_that_never_finishes_leaves_a_draft() {
    let world = World::new();
    let look = |number| Answer::Calls(vec![read(&format!("file{number}.py"))]);
    let mut script = cycle(vec![add_test(), fix()], look(0));
    script.extend((1..14).map(look));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("unverified", 3);
    assert_eq!(ran.json["reason"], "The review gave no verdict.");
    assert_lacks(&world.model.prompt(14), "Your turns are used up");
    assert_has(&world.model.prompt(15), "Your turns are used up");
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn an_approval_waits_until_the_whole_diff_was_shown() {
    let world = World::new();
    let notes = write("NOTES.md", &"A line of notes.\n".repeat(8000));
    let approval = json!({"verdict": "APPROVED", "feedback": "", "title": "Add", "summary": ""});
    let hasty_approval = Answer::Calls(vec![
        ("read_diff", json!({"part": 2})),
        ("submit_review", approval),
    ]);
    let mut script = cycle(vec![notes, add_test(), fix()], hasty_approval);
    // The second part is lost with the conversation that it overflows, so it has to come again.
    let overflow = json!({"error": {"code": "context_length_exceeded", "message": "Too long"}});
    script.push(Answer::Raw(Response::json(400, &overflow)));
    script.extend([approve(), approve()]);

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    assert_has(&world.model.prompt(3), "part 1 of 2");
    assert_lacks(&world.model.prompt(3), "+    return a + b");
    assert_has(&world.model.prompt(4), "+    return a + b");
    assert_lacks(&world.model.prompt(5), "+    return a + b");
    assert_has(&world.model.prompt(6), "+    return a + b");
}

#[test]
fn a_review_that_was_stored_with_one_tool_resumes_with_that_tool() {
    let world = World::new();
    let stopped = world.run_issue(good_fix(), &["--max-turns", "3"]);
    stopped.assert_status("failed", 1);
    let patch_path = Path::new(stopped.json["patch"].as_str().unwrap());
    let path = patch_path.with_file_name("checkpoint.json");
    let mut checkpoint: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let state = checkpoint["state"].as_object_mut().unwrap();
    state.retain(|key, _| key != "objections" && key != "challenge");
    let tools = &mut state["review_dialogue"]["conversation"]["tools"];
    tools.as_array_mut().unwrap().truncate(1);
    fs::write(&path, checkpoint.to_string()).unwrap();

    let resumed = world.run(&["runs", "resume", "--max-turns", "10"]);

    resumed.assert_status("verified", 0);
    let tools = &world.model.requests()[3]["tools"];
    assert_eq!(tools.as_array().unwrap().len(), 1);
}
