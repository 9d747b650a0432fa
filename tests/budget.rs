//! Limits, loops and a full context. Whatever stops a run, its patch and its report are kept.

use serde_json::{Value, json};

use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{World, assert_has, assert_lacks};

const DOLLAR_A_CALL: &str = "[models]\n\"local/fake\" = { input = 1000, output = 0 }";

fn overflow() -> Answer {
    Answer::Raw(Response::json(
        400,
        &json!({"error": {"code": "context_length_exceeded", "message": "Too long"}}),
    ))
}

#[test]
fn each_limit_stops_before_a_call_and_a_higher_one_goes_on() {
    let world = World::new();
    world.put("own/config.toml", DOLLAR_A_CALL);
    for (flag, limit, complaint) in [
        ("--max-cost", "2.5", "spent $2.00 of its $2.5"),
        ("--max-total-tokens", "2000", "used 2100 tokens"),
        ("--max-turns", "2", "all of its 2 turns"),
    ] {
        let ran = world.run_issue(good_fix(), &[flag, limit, "--no-pr"]);
        assert_has(&ran.expect("failed", 1).complaint(), complaint);
        assert_has(&ran.file("patch"), "+    return a + b");
        ["**Not tested.**", "- [ ] Fix it", "- `calc.py`"]
            .iter()
            .for_each(|part| assert_has(&ran.file("report"), part));
        assert_has(&ran.stderr, &format!("patchproof runs resume {}", ran.id()));

        world.run(&["runs", "resume"]).expect("failed", 1);
        assert_eq!(world.model.requests().len(), 2, "what is spent stays spent");
        let resumed = world.run(&["runs", "resume", flag, "9000"]);
        assert_eq!(resumed.expect("verified", 0).json["usage"]["cost_usd"], 4.0);
    }
    for flag in ["--max-minutes", "--max-cost"] {
        assert_has(
            &world
                .run_issue(vec![], &[flag, "0.00001"])
                .expect("failed", 1)
                .complaint(),
            &format!("Raise {flag}"),
        );
    }
}

#[test]
fn without_a_price_the_cost_is_unknown_and_tokens_are_capped() {
    let world = World::new();
    let reply = |usage: Value| {
        let call =
            json!({"id": "a", "function": {"name": "read_file", "arguments": {"path": "calc.py"}}});
        Answer::Raw(Response::json(
            200,
            &json!({"choices": [{"message": {"tool_calls": [call]}}], "usage": usage}),
        ))
    };
    let ran = world.run_local(vec![reply(json!({"prompt_tokens": 5_000_000}))]);
    assert_has(
        &ran.expect("failed", 1).complaint(),
        "5000000 tokens of unknown price",
    );
    assert_eq!(ran.json["usage"]["cost_usd"], Value::Null);

    let unlisted = World::new().using("ANTHROPIC").run_issue(
        vec![plan(&["a"])],
        &["--dry-run", "--model", "anthropic/new"],
    );
    assert_has(&unlisted.stderr, "The price of anthropic/new is unknown");

    // A server that counts nothing is held to an estimate.
    world.put("own/config.toml", "max_total_tokens = 500");
    assert_has(
        &world
            .run_local(vec![reply(Value::Null)])
            .expect("failed", 1)
            .complaint(),
        "its limit is 500",
    );
}

#[test]
fn a_loop_gets_one_warning_and_is_then_stopped() {
    let world = World::new();
    for paths in [&["calc.py"][..], &["calc.py", TESTS]] {
        let mut script = vec![plan(&["a"]), Answer::Calls(vec![fix()])];
        script.extend(
            paths
                .iter()
                .cycle()
                .take(6 * paths.len())
                .map(|path| Answer::Calls(vec![read(path)])),
        );
        let ran = world.run_local(script);
        assert_has(&ran.expect("failed", 1).complaint(), "in a loop");
        assert_has(&ran.file("patch"), "+    return a + b");
        assert_eq!(
            world
                .model
                .prompt(1 + 6 * paths.len())
                .matches("the same calls three times")
                .count(),
            1
        );
    }
}

#[test]
fn a_full_context_goes_on_from_a_summary() {
    let long: String = (0..400)
        .map(|line| format!("line {line} {}\n", "filler ".repeat(9)))
        .collect();
    let world = World::with(&[
        ("notes/long.txt", &long),
        ("notes/AGENTS.md", "Mind the notes."),
    ])
    .using("ANTHROPIC");
    world.put(
        "own/config.toml",
        "[models]\n\"anthropic/claude-sonnet-5-5\" = { context = 11000 }",
    );
    let reads = || Answer::Calls(vec![read("notes/long.txt")]);
    let outline = Answer::Calls(vec![("list_directory", json!({"path": "notes"})), fix()]);
    let script = vec![
        plan(&["Add a test", "Fix add"]),
        Answer::Calls(vec![add_test()]),
        finish(),
        reads(),
        outline,
        finish(),
        approve(),
    ];
    let ran = world.run_local(script);
    assert!(
        ran.expect("verified", 0).json["usage"]["cost_usd"].is_f64(),
        "the listed price still holds"
    );

    assert_eq!(
        world.model.requests()[4]["messages"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    let prompt = world.model.prompt(4);
    for part in [
        "add(2, 3) gives -1.",
        "1. Add a test (done: Done",
        "+    def test_add",
        "Call: read_file",
        "Step 2 of 2",
    ] {
        assert_has(&prompt, part);
    }
    assert_lacks(&prompt, "line 200 ");
    assert_has(&world.model.prompt(5)[prompt.len()..], "Mind the notes.");
}

#[test]
fn a_context_that_is_too_small_is_explained_and_not_fought() {
    let world = World::new();
    assert_has(
        &world
            .run_local(vec![overflow()])
            .expect("error", 4)
            .complaint(),
        "even the first message",
    );
    let script =
        (0..4).flat_map(|turn| [Answer::Calls(vec![read(&format!("{turn}.py"))]), overflow()]);
    assert_has(
        &world
            .run_local(script.collect())
            .expect("error", 4)
            .complaint(),
        "full at once",
    );
    world.put(
        "own/config.toml",
        "[models]\n\"local/fake\" = { context = 500 }",
    );
    assert_has(
        &world.run_local(vec![]).expect("error", 4).complaint(),
        "lower CONTEXT_TOKENS",
    );
}
