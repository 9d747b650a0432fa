//! Tests of what all the protocols have in common: requests, prices, retries and broken replies.

use serde_json::{Value, json};

use crate::support::http_server::Response;
use crate::support::model::rules::{check_chat, check_messages};
use crate::support::model::turn_number;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_has_all};

/// These providers speak Messages, Responses and Chat Completions, in that order.
const ONE_PROVIDER_PER_PROTOCOL: [&str; 3] = ["ANTHROPIC", "OPENAI", "OPENROUTER"];

/// Returns a script of eight answers, in which the first review asks for more work. The first cycle
/// has a tool call that fails.
fn two_cycles() -> Vec<Answer> {
    let mut script = cycle(
        vec![add_test(), read("missing")],
        review("NEEDS_WORK", "Now fix it."),
    );
    script.extend(cycle(vec![fix()], approve()));
    script
}

/// Asserts the cost of [`two_cycles`]. `reply_cost` is for one reply, in millionths of a dollar.
#[track_caller]
fn assert_cost_of_eight_replies(usage: &Value, reply_cost: f64, provider: &str) {
    let cost = usage["cost_usd"].as_f64().unwrap();
    let expected_cost = 8.0 * reply_cost / 1e6;
    assert!((cost - expected_cost).abs() < 1e-9, "{provider}: {usage}");
}

fn last_item(array: &Value) -> &Value {
    array.as_array().unwrap().last().unwrap()
}

#[test]
fn anthropic_requests_are_streamed_cached_and_priced() {
    let world = World::new().with_provider("ANTHROPIC");

    let result = world.run_issue(two_cycles(), &[]);

    result.assert_status("verified", 0);
    let usage = &result.json["usage"];
    assert_eq!(usage["input_tokens"], 8000);
    assert_eq!(usage["cached_tokens"], 4800);
    assert_eq!(usage["output_tokens"], 400);
    // The terms are plain input, cache writes, cache reads and output, as tokens times price.
    let reply_cost = 100.0 * 2.0 + 300.0 * 2.5 + 600.0 * 0.1 + 50.0 * 10.0;
    assert_cost_of_eight_replies(usage, reply_cost, "ANTHROPIC");

    let requests = world.model.requests();
    for request in &requests {
        assert_eq!(request["model"], "claude-sonnet-5-5");
        assert_eq!(request["stream"], true);
        assert_eq!(request["system"][0]["cache_control"]["type"], "ephemeral");
        let last_block = last_item(&last_item(&request["messages"])["content"]);
        assert_eq!(last_block["cache_control"]["type"], "ephemeral");
    }
    let result_of_failed_read = &requests[2]["messages"][4]["content"][1];
    assert_eq!(result_of_failed_read["is_error"], true);
}

#[test]
fn the_newer_anthropic_version_takes_a_bearer_token() {
    let mut world = World::new().with_provider("ANTHROPIC");
    world.set_variable("ANTHROPIC_VERSION", "2026-10-21");

    let result = world.run_issue(vec![plan(&["a"])], &["--dry-run"]);

    result.assert_status("planned", 0);
}

struct ProviderCase {
    provider: &'static str,
    /// This field of a request holds the conversation.
    history_field: &'static str,
    /// This field of a request limits the length of the reply.
    limit_field: &'static str,
    /// The terms are plain input, cached input and output, as tokens times price.
    reply_cost: f64,
}

const PROVIDER_CASES: [ProviderCase; 4] = [
    ProviderCase {
        provider: "OPENAI",
        history_field: "input",
        limit_field: "max_output_tokens",
        reply_cost: 400.0 * 0.75 + 600.0 * 0.075 + 50.0 * 4.5,
    },
    ProviderCase {
        provider: "MISTRAL",
        history_field: "messages",
        limit_field: "max_tokens",
        reply_cost: 400.0 * 0.15 + 600.0 * 0.015 + 50.0 * 0.6,
    },
    ProviderCase {
        provider: "GROQ",
        history_field: "messages",
        limit_field: "max_tokens",
        reply_cost: 400.0 * 0.33 + 600.0 * 0.165 + 50.0 * 0.71,
    },
    ProviderCase {
        provider: "GEMINI",
        history_field: "messages",
        limit_field: "max_tokens",
        reply_cost: 400.0 * 1.5 + 600.0 * 0.15 + 50.0 * 7.5,
    },
];

#[test]
fn a_history_only_grows_and_every_provider_is_priced() {
    for case in PROVIDER_CASES {
        let provider = case.provider;
        let mut world = World::new().with_provider(provider);
        world.set_variable("MAX_TOKENS", "2000");

        let result = world.run_issue(two_cycles(), &["--no-pr"]);

        result.assert_status("verified", 0);
        assert_cost_of_eight_replies(&result.json["usage"], case.reply_cost, provider);

        // The two reviews are separate conversations, so they are left out.
        let mut requests = world.model.requests();
        requests.retain(|request| turn_number(request).is_some());
        assert_eq!(requests.len(), 6, "{provider}");
        assert_eq!(requests[0][case.limit_field], 2000);
        for pair in requests.windows(2) {
            let earlier_history = pair[0][case.history_field].as_array().unwrap();
            let later_history = pair[1][case.history_field].as_array().unwrap();
            assert!(later_history.starts_with(earlier_history), "{provider}");
            assert_eq!(pair[0]["tools"], pair[1]["tools"]);
        }
    }
}

#[test]
fn a_model_of_another_provider_may_review() {
    let world = World::new().with_provider("ANTHROPIC");
    let without_key = world.run_issue(good_fix(), &["--review-model", "openai/gpt-6-luna"]);
    without_key.assert_status("error", 2);
    assert_has(&without_key.reason_and_hint(), "needs OPENAI_API_KEY");

    let mut world = world.with_provider("OPENAI");
    world.set_variable("LLM_MODEL", "anthropic/claude-haiku-4-5");
    world.write_file(".env", "REVIEW_MODEL=openai/gpt-6-luna");
    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    // These are the last request of the work, and the review.
    let requests = world.model.requests();
    let models: Vec<_> = requests.iter().map(|request| &request["model"]).collect();
    assert_eq!(models[2..], ["claude-haiku-4-5", "gpt-6-luna"]);
}

#[test]
fn failed_requests_are_repeated_and_no_tool_runs_twice() {
    for provider in ONE_PROVIDER_PER_PROTOCOL {
        let world = World::new().with_provider(provider);
        let append_line = || vec![shell("echo line >> calc.py")];
        let rate_limited = Response::json(429, &json!({"error": {"message": "Slow down"}}))
            .with_header("retry-after", "0.2");

        let result = world.run_local(vec![
            plan(&["Append"]),
            Answer::Raw(rate_limited),
            Answer::ErrorAfter(append_line()),
            Answer::DroppedAfter(append_line()),
            Answer::Calls(append_line()),
            decline("Enough."),
        ]);

        result.assert_status("declined", 1);
        assert_eq!(result.read_output_file("patch").matches("+line").count(), 1);
        assert_has(&result.stderr, "(Slow down). Trying again in 0.2 s");
        assert_has(&result.stderr, "(Overloaded)");
        assert_has(&result.stderr, "ended early");
    }
}

#[test]
fn a_cut_off_call_is_not_run_and_a_malformed_one_is_explained() {
    for provider in ONE_PROVIDER_PER_PROTOCOL {
        let world = World::new().with_provider(provider);
        let malformed_calls = vec![
            ("write_file", json!("{\"path\": ")),
            ("write_file", json!({"path": "a"})),
            ("sudo", json!({})),
        ];
        let bad_answers = [
            Answer::CutOff(write("partial.py", "x")),
            Answer::Text("Thinking."),
            Answer::Calls(malformed_calls),
            Answer::Text(""),
        ];
        // The bad answers come between the plan and the edits.
        let mut script = good_fix();
        script.splice(1..1, bad_answers);

        let result = world.run_local(script);

        result.assert_status("verified", 0);
        assert_eq!(result.json["files"], json!(["calc.py", TEST_FILE]));
        let explanations = [
            "was cut off",
            "no tool call",
            "not a JSON object",
            "missing field `content`",
            "no tool named \"sudo\"",
        ];
        assert_has_all(&world.model.prompt(5), &explanations);
    }
}

#[test]
fn a_model_that_only_talks_is_stopped() {
    let script = ["a", "b", "c"].map(Answer::Text);

    let result = World::new().run_local(script.into());

    result.assert_status("failed", 1);
    assert_has(&result.reason_and_hint(), "supports tools");
}

#[test]
fn a_permanent_error_is_not_retried_and_the_patch_so_far_is_kept() {
    let world = World::new().with_provider("ANTHROPIC");
    let error =
        |status, error: Value| Response::json(status, &json!({"type": "error", "error": error}));
    let unknown_model = error(404, json!({"message": "model: nope"}));
    let spend_details = json!({"error_code": "enforced_spend_limit_reached"});
    let spend_limit = error(429, json!({"message": "cap", "details": spend_details}));
    let marked_as_final =
        error(500, json!({"message": "Never again"})).with_header("x-should-retry", "false");
    let refusal = json!({
        "content": [],
        "stop_reason": "refusal",
        "stop_details": {"explanation": "Not this."},
    });

    for (response, expected_message) in [
        (unknown_model, "Check the model's name"),
        (spend_limit, "spend limit"),
        (marked_as_final, "Never again"),
        (Response::json(200, &refusal), "refused: Not this."),
    ] {
        // A retry would go past the end of the script, which fails the test.
        let result = world.run_local(vec![
            plan(&["a"]),
            Answer::Calls(vec![fix()]),
            Answer::Raw(response),
        ]);

        result.assert_status("error", 4);
        assert_has(&result.reason_and_hint(), expected_message);
        assert_has(&result.read_output_file("patch"), "+    return a + b");
    }
}

#[test]
fn a_request_is_given_up_after_five_tries() {
    let busy = Response::new(529, "text/html", "Busy").with_header("retry-after", "0");
    let script = (0..5).map(|_| Answer::Raw(busy.clone())).collect();

    let result = World::new().run_local(script);

    result.assert_status("error", 4);
    assert_has(&result.reason_and_hint(), "(529): Busy");
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let arguments = json!({"summary": "Unstreamed.", "steps": ["a"]});
    let call = json!({"function": {"name": "submit_plan", "arguments": arguments}});
    let body = json!({"choices": [{"message": {"content": null, "tool_calls": [call]}}]});
    let script = vec![Answer::Raw(Response::json(200, &body))];

    let result = World::new().run_issue(script, &["--dry-run"]);

    result.assert_status("planned", 0);
    assert_eq!(result.json["reason"], "Unstreamed.");
}

/// The other tests rely on the fake's rules, so this checks that those can fail.
#[test]
fn the_fake_model_rejects_malformed_requests() {
    let world = World::new().with_provider("ANTHROPIC");
    world.run_local(good_fix()).assert_status("verified", 0);
    let valid_request = &world.model.requests()[2];

    for (pointer, bad_value) in [
        ("/messages/0/content/0/text", json!("An edited history.")),
        ("/messages/2/content/0/tool_use_id", json!("another")),
        ("/messages/4/role", json!("assistant")),
        ("/max_tokens", Value::Null),
    ] {
        let mut request = valid_request.clone();
        *request.pointer_mut(pointer).unwrap() = bad_value;
        assert!(check_messages(&request).is_err(), "{pointer}");
    }

    let result_without_call = json!({"role": "tool", "tool_call_id": "a", "content": ""});
    let request = json!({"model": "m", "messages": [result_without_call]});
    assert!(check_chat(&request).is_err());
}
