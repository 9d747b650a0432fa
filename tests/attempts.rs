//! Tests `run --attempts`, which solves an issue several times at once and keeps the best patch.

use serde_json::{Value, json};

use crate::support::model::{is_challenge, turn_number};
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has};

const TEST_NEGATIVE: (&str, &str) = ("test_negative", "self.assertEqual(calc.add(-1, 1), 0)");

/// How the fake model behaves in one attempt.
#[derive(Clone, Copy, Debug)]
enum Approach {
    /// Returns the number that its test expects. This is the smallest patch, but it is wrong.
    HardCode,
    /// Makes the right fix, and tests it with other numbers than the rest do.
    ShortFix,
    /// Makes the right fix with one more line than `ShortFix`.
    LongFix,
    /// Declines the issue.
    GiveUp,
}

impl Approach {
    /// The plan's only step. It lets the fake model recognise the attempt in later requests.
    fn plan_step(self) -> String {
        format!("way: {self:?}.")
    }

    /// The model's reply when it is asked to carry out the step.
    fn work(self) -> Answer {
        let (expression, test) = match self {
            Self::HardCode => ("5", TEST_ADD),
            Self::ShortFix => ("a + b  # the\n    # sum", TEST_NEGATIVE),
            Self::LongFix => ("a + b  # the\n    # sum\n    # of both", TEST_ADD),
            Self::GiveUp => return decline("No idea."),
        };
        Answer::Calls(vec![
            replace("calc.py", "a - b", expression),
            write_tests(&[TEST_DOUBLE, test]),
        ])
    }
}

/// Gives each attempt the next of `approaches`, in the order in which they ask for a plan.
fn assign_approaches(world: &World, approaches: &'static [Approach]) {
    let mut unassigned = approaches.iter();
    world
        .model
        .answer_with(move |request| match turn_number(request) {
            _ if is_challenge(request) => Answer::Calls(vec![
                write_challenge("tests/test_signs.py", &[TEST_NEGATIVE]),
                submit_tests(),
            ]),
            Some(0) => plan(&[&unassigned.next().unwrap().plan_step()]),
            Some(1) => {
                let history = request["messages"].to_string();
                let is_planned = |approach: &&Approach| history.contains(&approach.plan_step());
                approaches.iter().find(is_planned).unwrap().work()
            }
            Some(_) => finish_step(),
            None => approve(),
        });
}

/// Describes each attempt, smallest patch first, as its status, the number of attempts whose tests
/// it passes, and whether it was chosen.
fn attempts_by_size(ran: &CommandResult) -> Value {
    let mut attempts = ran.json["attempts"].as_array().unwrap().clone();
    attempts.sort_by_key(|attempt| attempt["changed_lines"].as_u64());
    attempts
        .iter()
        .map(|attempt| {
            let passed_count = attempt["passes_tests_of"].as_array().unwrap().len();
            json!([attempt["status"], passed_count, attempt["chosen"]])
        })
        .collect()
}

#[test]
fn the_smallest_patch_that_passes_the_other_attempts_tests_wins() {
    use Approach::{GiveUp, HardCode, LongFix, ShortFix};
    let world = World::new();
    assign_approaches(&world, &[HardCode, LongFix, GiveUp, ShortFix]);

    let ran = world.run(&["run", "octo/calc#42", "--attempts", "4"]);

    ran.assert_status("verified", 0);
    let expected = json!([
        ["declined", 0, false], // GiveUp
        ["verified", 1, false], // HardCode
        ["verified", 2, true],  // ShortFix
        ["verified", 2, false]  // LongFix
    ]);
    assert_eq!(attempts_by_size(&ran), expected);
    assert_eq!(ran.test_names("fixed"), ["test_negative"]);
    assert_eq!(ran.json["usage"]["input_tokens"], 14_000);
    let pull = world.github.only_pull();
    assert_has(pull["body"].as_str().unwrap(), "best of 4 attempts");

    // The attempts are listed as one run, but each can be shown.
    let list = world.run(&["runs", "list"]);
    assert_eq!(list.json["runs"].as_array().unwrap().len(), 1);
    let second_attempt = world.run(&["runs", "show", &format!("{}.2", ran.run_id())]);
    assert_eq!(second_attempt.json["stages"][0]["stage"], "load_context");
}

#[test]
fn one_challenge_serves_all_attempts_and_the_one_that_passes_it_wins() {
    let world = World::new();
    assign_approaches(&world, &[Approach::HardCode, Approach::LongFix]);

    // The challenge's turn counts against each attempt, which leaves none for the reviews.
    let flags = ["--attempts", "2", "--challenge", "--max-turns", "4"];
    let stopped = world.run(&[&["run", "octo/calc#42"], &flags[..]].concat());
    assert_has(&stopped.reason_and_hint(), "Raise --max-turns");
    let ran = world.run(&["runs", "resume", "--max-turns", "5"]);

    ran.assert_status("verified", 0);
    assert_has(&ran.read_output_file("patch"), "a + b");
    assert_eq!(ran.json["evidence"]["challenge"][0]["status"], "passed");
    // The challenge takes one call, and each attempt four.
    assert_eq!(ran.json["usage"]["input_tokens"], 9000);
}

#[test]
fn attempts_share_one_budget_and_are_resumed_together() {
    let world = World::new();
    // At this price each call costs a dollar, and each attempt needs four calls.
    world.write_file(
        "patchproof-home/config.toml",
        "[models]\n\"local/fake\" = { input = 1000, output = 0 }",
    );
    assign_approaches(&world, &[Approach::ShortFix, Approach::LongFix]);

    let stopped = world.run(&[
        "run",
        "octo/calc#42",
        "--attempts",
        "2",
        "--max-cost",
        "3.5",
    ]);

    stopped.assert_status("failed", 1);
    assert_has(&stopped.reason_and_hint(), "Raise --max-cost");
    assert!(stopped.json["usage"]["cost_usd"].as_f64().unwrap() <= 3.5);

    let resumed = world.run(&["runs", "resume", "--max-cost", "20"]);

    resumed.assert_status("verified", 0);
    assert_eq!(resumed.json["usage"]["cost_usd"], 8.0);
    assert_eq!(world.model.requests().len(), 8);
}
