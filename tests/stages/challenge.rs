//! Tests `run --challenge`, in which a separate conversation writes tests before the patch exists.

use serde_json::{Value, json};

use super::route::{CYCLE, START};
use crate::support::model::is_challenge;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

const SUMS_FILE: &str = "tests/test_sums.py";
const TEST_LARGE: (&str, &str) = ("test_large", "self.assertEqual(calc.add(70, 7), 77)");

fn challenge_statuses(ran: &CommandResult) -> Value {
    let results = ran.json["evidence"]["challenge"].as_array().unwrap();
    results.iter().map(|test| test["status"].clone()).collect()
}

#[test]
fn a_failing_challenge_test_is_feedback_and_is_committed_once_it_passes() {
    let world = World::new();
    let mut script = vec![
        Answer::Calls(vec![
            write_challenge(SUMS_FILE, &[TEST_LARGE]),
            fix(),
            write_challenge(TEST_FILE, &[TEST_LARGE]),
        ]),
        Answer::Calls(vec![submit_tests()]),
    ];
    let hard_code = replace("calc.py", "a - b", "5");
    let objection = review("NEEDS_WORK", "It is hard-coded.");
    script.extend(cycle(
        vec![shell("ls tests"), add_test(), hard_code],
        objection,
    ));
    script.extend(cycle(vec![replace("calc.py", "5", "a + b")], approve()));

    // The run stops within the challenge, whose file must survive that.
    let stopped = world.run_issue(script, &["--challenge", "--max-turns", "1"]);
    stopped.assert_status("failed", 1);
    let ran = world.run(&["runs", "resume", "--max-turns", "50"]);

    ran.assert_status("verified", 0);
    let requests = world.model.requests();
    let challenge_requests = requests.iter().filter(|request| is_challenge(request));
    assert_eq!(challenge_requests.count(), 2);
    for text in ["63 != 77", "You do not have that tool", "exists already"] {
        assert_has(&world.model.prompt(1), text);
    }
    // The author learns of the file only when it fails, and so does the reviewer.
    assert_lacks(&world.model.prompt(4), "test_sums");
    for index in [5, 6] {
        assert_has(&world.model.prompt(index), "5 != 77");
        assert_has(&world.model.prompt(index), TEST_LARGE.1);
    }

    let id = "tests/test_sums.py::CalcTest::test_large";
    assert_eq!(
        ran.json["evidence"]["challenge"],
        json!([{"id": id, "status": "passed", "cause": ""}])
    );
    assert_eq!(ran.test_names("fixed"), ["test_add", "test_large"]);
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE, SUMS_FILE]));
    assert_has(&ran.read_output_file("patch"), TEST_LARGE.1);
}

#[test]
fn a_challenge_test_neither_fails_a_patch_nor_replaces_the_authors() {
    let world = World::new();
    let wrong = ("test_wrong", "self.assertEqual(calc.add(1, 1), 3)");
    // This passes alone, and breaks the tests that run after it.
    let leaky = (
        "test_leaky",
        "self.assertEqual(calc.add(1, 1), 2); calc.add = None",
    );
    let mut script = vec![Answer::Calls(vec![
        write_challenge("tests/test_a_leak.py", &[leaky]),
        write_challenge(SUMS_FILE, &[TEST_LARGE]),
        write_challenge("tests/test_wrong.py", &[wrong]),
        submit_tests(),
    ])];
    let authors_tests = write(SUMS_FILE, &test_module(&[TEST_ADD]));
    script.extend(cycle(vec![authors_tests, fix()], approve()));

    let ran = world.run_issue(script, &["--challenge"]);

    ran.assert_status("verified", 0);
    assert_eq!(
        challenge_statuses(&ran),
        json!(["passed", "passed", "failed"])
    );
    assert_eq!(ran.json["files"], json!(["calc.py", SUMS_FILE]));
    assert_eq!(ran.test_names("fixed"), ["test_add"]);
    assert_lacks(&ran.read_output_file("patch"), "test_large");
    let pull = world.github.only_pull();
    assert_has(pull["body"].as_str().unwrap(), "may itself be wrong");
}

#[test]
fn a_challenge_file_that_the_author_deletes_stays_out() {
    let world = World::new();
    let challenge = vec![write_challenge(SUMS_FILE, &[TEST_LARGE]), submit_tests()];
    let mut script = vec![Answer::Calls(challenge)];
    let objection = review("NEEDS_WORK", "Remove the second file of tests.");
    script.extend(cycle(vec![add_test(), fix()], objection));
    let delete = ("delete_file", json!({"path": SUMS_FILE}));
    script.extend(cycle(vec![delete], approve()));

    let ran = world.run_issue(script, &["--challenge"]);

    ran.assert_status("verified", 0);
    assert_has(&world.model.prompt(4), TEST_LARGE.1);
    assert_eq!(ran.json["files"], json!(["calc.py", TEST_FILE]));
    assert_eq!(challenge_statuses(&ran), json!(["passed"]));
}

#[test]
fn a_challenger_that_gives_up_costs_only_a_note() {
    let world = World::new();
    let mut script = vec![decline("Nothing to test.")];
    script.extend(good_fix());

    let ran = world.run_issue(script, &["--challenge"]);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.visited_stages(&world),
        format!("{START} challenge {CYCLE} publish")
    );
    assert_eq!(challenge_statuses(&ran), json!([]));
    let report = ran.read_output_file("report");
    assert_has(&report, "The challenge gave no tests");
}
