//! `--attempts`.

use serde_json::{Value, json};

use crate::support::model::turn;
use crate::support::script::*;
use crate::support::{World, assert_has};

const TEST_NEGATIVE: (&str, &str) = ("test_negative", "self.assertEqual(calc.add(-1, 1), 0)");

/// Attempts get these ways in the order in which they ask, and each keeps its own.
fn give_each_a_way(world: &World, ways: &'static [&'static str]) {
    let mut next = ways.iter();
    world.model.think(move |request| {
        let own = ways.iter().find(|way| {
            request["messages"]
                .to_string()
                .contains(&format!("way: {way}."))
        });
        let change = |to, test| {
            Answer::Calls(vec![
                replace("calc.py", "a - b", to),
                tests(&[TEST_DOUBLE, test]),
            ])
        };
        match (turn(request), own.copied()) {
            (None, _) => approve(),
            (Some(0), _) => plan(&[&format!("way: {}.", next.next().unwrap())]),
            (Some(1), Some("narrow")) => change("5", TEST_ADD),
            (Some(1), Some("right")) => change("a + b  # the\n    # sum", TEST_NEGATIVE),
            (Some(1), Some("wordy")) => change("a + b  # the\n    # sum\n    # of both", TEST_ADD),
            (Some(1), _) => decline("No idea."),
            _ => finish(),
        }
    });
}

fn attempts(json: &Value) -> Vec<Value> {
    let mut all = json["attempts"].as_array().unwrap().clone();
    all.sort_by_key(|attempt| attempt["changed_lines"].as_u64());
    all.iter()
        .map(|own| {
            json!([
                own["status"],
                own["passes_tests_of"].as_array().unwrap().len(),
                own["chosen"]
            ])
        })
        .collect()
}

#[test]
fn the_smallest_patch_that_passes_the_others_tests_wins() {
    let world = World::new();
    give_each_a_way(&world, &["narrow", "wordy", "lost", "right"]);
    let ran = world.run(&["run", "octo/calc#42", "--attempts", "4"]);
    let expected = json!([
        ["declined", 0, false],
        ["verified", 1, false],
        ["verified", 2, true],
        ["verified", 2, false]
    ]);
    assert_eq!(json!(attempts(&ran.expect("verified", 0).json)), expected);
    assert_eq!(
        (ran.tests("fixed"), &ran.json["usage"]["input_tokens"]),
        (vec!["test_negative"], &json!(14_000))
    );
    assert_has(
        world.github.only_pull()["body"].as_str().unwrap(),
        "best of 4 attempts",
    );
    assert_eq!(
        world.run(&["runs", "list"]).json["runs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        world
            .run(&["runs", "show", &format!("{}.2", ran.id())])
            .json["stages"][0]["stage"],
        "load_context"
    );
}

#[test]
fn attempts_share_one_budget_and_are_resumed_together() {
    let world = World::new();
    world.put(
        "own/config.toml",
        "[models]\n\"local/fake\" = { input = 1000, output = 0 }",
    );
    give_each_a_way(&world, &["right", "wordy"]);
    let ran = world.run(&[
        "run",
        "octo/calc#42",
        "--attempts",
        "2",
        "--max-cost",
        "3.5",
    ]);
    assert_has(&ran.expect("failed", 1).complaint(), "Raise --max-cost");
    assert!(ran.json["usage"]["cost_usd"].as_f64().unwrap() <= 3.5);
    let resumed = world.run(&["runs", "resume", "--max-cost", "20"]);
    assert_eq!(resumed.expect("verified", 0).json["usage"]["cost_usd"], 8.0);
    assert_eq!(world.model.requests().len(), 8);
}
