//! Tests what stops a run early: a spending limit, a loop or a full context. Whatever stops it, its
//! patch and its report are kept.

use serde_json::{Value, json};

use crate::support::http_server::Response;
use crate::support::model::Billing;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

/// The fake model counts 1,000 input tokens for each call, so this price makes a call cost $1.
const ONE_DOLLAR_PER_CALL: &str = "[models]\n\"local/fake\" = { input = 1000, output = 0 }";

/// A provider's refusal of a request that does not fit the model's context.
fn context_overflow() -> Answer {
    let body = json!({"error": {"code": "context_length_exceeded", "message": "Too long"}});
    Answer::Raw(Response::json(400, &body))
}

/// A reply that reads a file and reports `usage` as its token counts.
fn reply_with_usage(usage: Value) -> Answer {
    let function = json!({"name": "read_file", "arguments": {"path": "calc.py"}});
    let call = json!({"id": "a", "function": function});
    let body = json!({"choices": [{"message": {"tool_calls": [call]}}], "usage": usage});
    Answer::Raw(Response::json(200, &body))
}

#[test]
fn each_limit_stops_the_run_before_a_call_and_a_higher_limit_resumes_it() {
    let world = World::new();
    world.write_file("patchproof-home/config.toml", ONE_DOLLAR_PER_CALL);

    // Each row has a flag, a limit that allows two of the four calls, and a part of the message.
    for (flag, limit, message) in [
        ("--max-cost", "2.5", "spent $2.00 of its $2.5"),
        ("--max-total-tokens", "3000", "used 2100 tokens"),
        ("--max-turns", "2", "all of its 2 turns"),
    ] {
        let stopped = world.run_issue(good_fix(), &[flag, limit, "--no-pr"]);

        stopped.assert_status("failed", 1);
        assert_has(&stopped.reason_and_hint(), message);
        assert_has(&stopped.read_output_file("patch"), "+    return a + b");
        for part in ["**Not tested.**", "- [ ] Fix it", "- `calc.py`"] {
            assert_has(&stopped.read_output_file("report"), part);
        }
        let resume_command = format!("patchproof runs resume {}", stopped.run_id());
        assert_has(&stopped.stderr, &resume_command);

        // Resuming does not reset what has been spent, so the same limit allows no further call.
        world.run(&["runs", "resume"]).assert_status("failed", 1);
        assert_eq!(world.model.requests().len(), 2);

        let resumed = world.run(&["runs", "resume", flag, "9000"]);
        resumed.assert_status("verified", 0);
        assert_eq!(resumed.json["usage"]["cost_usd"], 4.0);
    }

    // These limits are too low for even the first call.
    for flag in ["--max-minutes", "--max-cost"] {
        let stopped = world.run_issue(vec![], &[flag, "0.00001"]);

        stopped.assert_status("failed", 1);
        assert_has(&stopped.reason_and_hint(), &format!("Raise {flag}"));
    }
}

#[test]
fn the_time_limit_ends_a_call_that_is_under_way() {
    let world = World::new();

    // On a busy machine, a short limit may run out before the call begins.
    for minutes in ["0.05", "0.25", "1.25"] {
        let stopped = world.run_issue(vec![Answer::Never], &["--max-minutes", minutes]);

        stopped.assert_status("failed", 1);
        assert_has(&stopped.reason_and_hint(), "Raise --max-minutes");
        if !world.model.requests().is_empty() {
            break;
        }
    }
    assert_eq!(world.model.requests().len(), 1);

    // The time of the lost call counts as spent.
    world.run(&["runs", "resume"]).assert_status("failed", 1);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn without_a_price_the_cost_is_unknown_and_tokens_are_capped() {
    let world = World::new();

    let ran = world.run_local(vec![reply_with_usage(json!({"prompt_tokens": 5_000_000}))]);

    ran.assert_status("failed", 1);
    assert_has(&ran.reason_and_hint(), "5000000 tokens of unknown price");
    assert_eq!(ran.json["usage"].get("cost_usd"), Some(&Value::Null));

    // A server that counts no tokens is held to an estimate.
    world.write_file("patchproof-home/config.toml", "max_total_tokens = 3000");

    let ran = world.run_local(vec![reply_with_usage(Value::Null)]);

    ran.assert_status("failed", 1);
    assert_has(&ran.reason_and_hint(), "its limit is 3000");
}

#[test]
fn a_hosted_model_with_no_listed_price_gets_a_warning() {
    let world = World::new().with_provider("ANTHROPIC");

    let ran = world.run_issue(
        vec![plan(&["a"])],
        &["--dry-run", "--model", "anthropic/new"],
    );

    assert_has(&ran.stderr, "The price of anthropic/new is unknown");
}

#[test]
fn a_bill_from_the_users_own_provider_key_counts_or_is_unknown() {
    let world = World::new().with_provider("OPENROUTER");
    let script = || vec![Answer::Calls(vec![read("calc.py")]), plan(&["a"])];
    let own_key = |upstream_cost| Billing::OwnKey {
        fee: 0.25,
        upstream_cost,
    };

    world.model.service().billing = own_key(Some(3.0));
    let ran = world.dry_run_local(script());
    ran.assert_status("failed", 1);
    assert_has(&ran.reason_and_hint(), "spent $3.25 of its $5");

    world.model.service().billing = own_key(None);
    let ran = world.dry_run_local(script());
    ran.assert_status("planned", 0);
    assert_eq!(ran.json["usage"]["cost_usd"], Value::Null);
    assert_eq!(ran.stderr.matches("--max-cost cannot hold").count(), 1);
}

#[test]
fn replies_without_usage_are_held_to_the_cost_limit_by_an_estimate() {
    let world = World::new();
    world.model.service().billing = Billing::Nothing;
    let long_reply = || Answer::Calls(vec![read(&"a".repeat(4000))]);
    let flags = ["--dry-run", "--max-cost", "1.5"];

    let without_price = world.run_issue(vec![plan(&["a"])], &flags);
    assert_has(&without_price.stderr, "The price of local/fake is unknown");

    // A reply of about 1,000 tokens costs about $1.
    let price = "[models]\n\"local/fake\" = { input = 0, output = 1000 }";
    world.write_file("patchproof-home/config.toml", price);
    let ran = world.run_issue(vec![long_reply(), plan(&["a"])], &flags);

    ran.assert_status("failed", 1);
    assert_has(&ran.reason_and_hint(), "Raise --max-cost");
    assert_eq!(ran.json["usage"]["cost_usd"], Value::Null);
    assert_has(&ran.read_output_file("report"), "about $1.0");
}

#[test]
fn a_reply_that_breaks_off_is_counted_before_it_is_asked_for_again() {
    let world = World::new().with_provider("ANTHROPIC");
    let broken = || Answer::DroppedAfter(vec![read("calc.py")]);
    let script = vec![broken(), broken(), plan(&["a"])];

    let stopped = world.run_issue(script, &["--dry-run", "--max-total-tokens", "3500"]);
    stopped.assert_status("failed", 1);
    assert_has(&stopped.reason_and_hint(), "Raise --max-total-tokens");

    // The lost replies still count when the run is resumed.
    world.run(&["runs", "resume"]).assert_status("failed", 1);
    assert_eq!(world.model.requests().len(), 2);
    let lost_cost = stopped.json["usage"]["cost_usd"].as_f64().unwrap();
    assert!(lost_cost > 0.001, "{lost_cost}");

    // The long reply costs about $1, so a second one does not fit.
    let price = "[models]\n\"anthropic/claude-sonnet-5-5\" = { input = 0, output = 1000 }";
    world.write_file("patchproof-home/config.toml", price);
    let long_and_broken = Answer::ErrorAfter(vec![read(&"a".repeat(4000))]);
    let stopped = world.run_issue(vec![long_and_broken], &["--dry-run", "--max-cost", "1.5"]);
    stopped.assert_status("failed", 1);
    assert_has(&stopped.reason_and_hint(), "spent $1.00 of its $1.5");
}

#[test]
fn a_loop_gets_one_warning_and_is_then_stopped() {
    const REPEATS_UNTIL_STOPPED: usize = 6;
    let world = World::new();

    // The model reads one file again and again, and then two files in turn.
    for paths in [vec!["calc.py"], vec!["calc.py", TEST_FILE]] {
        let mut script = vec![plan(&["a"]), Answer::Calls(vec![fix()])];
        for path in paths.repeat(REPEATS_UNTIL_STOPPED) {
            script.push(Answer::Calls(vec![read(path)]));
        }
        let last_request = script.len() - 1;

        let ran = world.run_local(script);

        ran.assert_status("failed", 1);
        assert_has(&ran.reason_and_hint(), "in a loop");
        assert_has(&ran.read_output_file("patch"), "+    return a + b");
        let conversation = world.model.prompt(last_request);
        assert_eq!(
            conversation.matches("the same calls three times").count(),
            1
        );
    }
}

#[test]
fn a_full_context_is_replaced_by_a_summary() {
    let long_text: String = (0..400)
        .map(|line| format!("line {line} {}\n", "filler ".repeat(9)))
        .collect();
    let world = World::with_files(&[
        ("notes/long.txt", &long_text),
        ("notes/AGENTS.md", "Mind the notes."),
    ])
    .with_provider("ANTHROPIC");
    world.write_file(
        "patchproof-home/config.toml",
        "[models]\n\"anthropic/claude-sonnet-5-5\" = { context = 11000 }",
    );

    let ran = world.run_local(vec![
        plan(&["Add a test", "Fix add"]),
        Answer::Calls(vec![add_test()]),
        finish_step(),
        // This fills the context, so request 4 starts afresh.
        Answer::Calls(vec![read("notes/long.txt")]),
        Answer::Calls(vec![("list_directory", json!({"path": "notes"})), fix()]),
        finish_step(),
        approve(),
    ]);

    ran.assert_status("verified", 0);
    assert!(
        ran.json["usage"]["cost_usd"].is_f64(),
        "setting the context's size keeps the listed price"
    );

    let requests = world.model.requests();
    assert_eq!(requests[4]["messages"].as_array().unwrap().len(), 1);
    let summary = world.model.prompt(4);
    for part in [
        "add(2, 3) gives -1.",
        "1. Add a test (done: Done",
        "+    def test_add",
        "Call: read_file",
        "Step 2 of 2",
    ] {
        assert_has(&summary, part);
    }
    assert_lacks(&summary, "line 200 ");

    // A folder's instructions went with the old conversation, so the next visit gives them again.
    let after_summary = &world.model.prompt(5)[summary.len()..];
    assert_has(after_summary, "Mind the notes.");
}

#[test]
fn a_context_that_is_too_small_ends_the_run_with_an_explanation() {
    let world = World::new();

    // The provider refuses the very first request.
    let ran = world.run_local(vec![context_overflow()]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "even the first message");

    // The context is full again one call after each fresh start.
    let mut script = Vec::new();
    for turn in 0..4 {
        script.push(Answer::Calls(vec![read(&format!("{turn}.py"))]));
        script.push(context_overflow());
    }
    let ran = world.run_local(script);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "full at once");

    // The settings show that the briefing cannot fit, so the model is not asked.
    world.write_file(
        "patchproof-home/config.toml",
        "[models]\n\"local/fake\" = { context = 500 }",
    );
    let ran = world.run_local(vec![]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "lower CONTEXT_TOKENS");
}
