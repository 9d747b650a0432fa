//! The wire protocols. The fake refuses what the real services do, and a refusal fails any test.

mod quirks;
mod sdks;

use serde_json::{Value, json};

use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{World, assert_has, model_rules};

fn using(provider: &str) -> World {
    World::new().using(provider)
}

fn on_every_protocol(check: impl Fn(World)) {
    ["ANTHROPIC", "OPENAI", "OPENROUTER"]
        .into_iter()
        .map(using)
        .for_each(check);
}

fn two_cycles() -> Vec<Answer> {
    let mut script = cycle(
        vec![add_test(), read("missing")],
        review("NEEDS_WORK", "Now fix it."),
    );
    script.extend(cycle(vec![fix()], approve()));
    script
}

#[test]
fn messages_are_streamed_cached_and_priced() {
    let world = using("ANTHROPIC");
    let ran = world.run_issue(two_cycles(), &[]);
    let usage = &ran.expect("verified", 0).json["usage"];
    assert_eq!(
        [
            &usage["input_tokens"],
            &usage["cached_tokens"],
            &usage["output_tokens"]
        ],
        [8000, 4800, 400]
    );
    let one_reply = (100.0 * 2.0 + 300.0 * 2.5 + 600.0 * 0.1 + 50.0 * 10.0) / 1e6;
    assert!(
        (usage["cost_usd"].as_f64().unwrap() - 8.0 * one_reply).abs() < 1e-9,
        "{usage}"
    );

    for request in world.model.requests() {
        assert_eq!(
            (&request["model"], &request["stream"]),
            (&json!("claude-sonnet-5-5"), &json!(true))
        );
        let last = request["messages"].as_array().unwrap().last().unwrap()["content"]
            .as_array()
            .unwrap()
            .last()
            .unwrap();
        assert_eq!(
            [
                &request["system"][0]["cache_control"]["type"],
                &last["cache_control"]["type"]
            ],
            ["ephemeral"; 2]
        );
    }
    assert_eq!(
        world.model.requests()[2]["messages"][4]["content"][1]["is_error"],
        true
    );
}

#[test]
fn the_newer_anthropic_version_takes_a_bearer_token() {
    let mut world = using("ANTHROPIC");
    world.set("ANTHROPIC_VERSION", "2026-10-21");
    world
        .run_issue(vec![plan(&["a"])], &["--dry-run"])
        .expect("planned", 0);
}

#[test]
fn a_history_only_grows_and_every_provider_is_priced() {
    for (provider, history, limit, cost) in [
        (
            "OPENAI",
            "input",
            "max_output_tokens",
            400.0 * 0.75 + 600.0 * 0.075 + 50.0 * 4.5,
        ),
        (
            "MISTRAL",
            "messages",
            "max_tokens",
            400.0 * 0.15 + 600.0 * 0.015 + 50.0 * 0.6,
        ),
        (
            "GROQ",
            "messages",
            "max_tokens",
            400.0 * 0.33 + 600.0 * 0.165 + 50.0 * 0.71,
        ),
        (
            "GEMINI",
            "messages",
            "max_tokens",
            400.0 * 0.75 + 600.0 * 0.075 + 50.0 * 3.75,
        ),
    ] {
        let mut world = using(provider);
        world.set("MAX_TOKENS", "2000");
        let ran = world.run_issue(two_cycles(), &["--no-pr"]);
        let spent = ran.expect("verified", 0).json["usage"]["cost_usd"]
            .as_f64()
            .unwrap();
        assert!(
            (spent - 8.0 * cost / 1e6).abs() < 1e-9,
            "{provider}: {spent}"
        );
        let mut requests = world.model.requests();
        requests.retain(|request| request["tools"].as_array().unwrap().len() > 1);
        for pair in requests.windows(2) {
            assert!(
                pair[1][history]
                    .as_array()
                    .unwrap()
                    .starts_with(pair[0][history].as_array().unwrap())
            );
            assert_eq!(pair[0]["tools"], pair[1]["tools"]);
        }
        assert_eq!(requests[0][limit], 2000);
    }
}

#[test]
fn another_model_may_review() {
    let mut world = using("ANTHROPIC");
    let ran = world.run_issue(good_fix(), &["--review-model", "openai/gpt-6-luna"]);
    assert_has(&ran.expect("error", 2).complaint(), "needs OPENAI_API_KEY");
    world = world.using("OPENAI");
    world.set("LLM_MODEL", "anthropic/claude-haiku-4-5");
    world.put(".env", "REVIEW_MODEL=openai/gpt-6-luna");
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    let models: Vec<_> = world
        .model
        .requests()
        .iter()
        .map(|request| request["model"].clone())
        .collect();
    assert_eq!(models[2..], ["claude-haiku-4-5", "gpt-6-luna"]);
}

#[test]
fn failed_requests_are_repeated_and_no_tool_runs_twice() {
    on_every_protocol(|world| {
        let append = || vec![shell("echo line >> calc.py")];
        let limited = Response::json(429, &json!({"error": {"message": "Slow down"}}))
            .with("retry-after", "0.2");
        let script = vec![
            plan(&["Append"]),
            Answer::Raw(limited),
            Answer::ErrorAfter(append()),
            Answer::DroppedAfter(append()),
            Answer::Calls(append()),
            Answer::Calls(vec![("decline", json!({"reason": "Enough."}))]),
        ];
        let ran = world.run_local(script);
        assert_eq!(
            ran.expect("declined", 1)
                .file("patch")
                .matches("+line")
                .count(),
            1
        );
        [
            "(Slow down). Trying again in 0.2 s",
            "(Overloaded)",
            "ended early",
        ]
        .iter()
        .for_each(|part| assert_has(&ran.stderr, part));
    });
}

#[test]
fn a_cut_off_call_is_not_run_and_a_malformed_one_is_explained() {
    on_every_protocol(|world| {
        let mut script = good_fix();
        let malformed = vec![
            ("write_file", json!("{\"path\": ")),
            ("write_file", json!({"path": "a"})),
            ("sudo", json!({})),
        ];
        script.splice(
            1..1,
            [
                Answer::CutOff(write("partial.py", "x")),
                Answer::Text("Thinking."),
                Answer::Calls(malformed),
                Answer::Text(""),
            ],
        );
        assert_eq!(
            world.run_local(script).expect("verified", 0).json["files"],
            json!(["calc.py", TESTS])
        );
        for part in [
            "was cut off",
            "no tool call",
            "not a JSON object",
            "missing field `content`",
            "no tool named \"sudo\"",
        ] {
            assert_has(&world.model.prompt(5), part);
        }
    });
}

#[test]
fn a_model_that_only_talks_is_stopped() {
    let ran = World::new().run_local(vec![
        Answer::Text("a"),
        Answer::Text("b"),
        Answer::Text("c"),
    ]);
    assert_has(&ran.expect("failed", 1).complaint(), "supports tools");
}

#[test]
fn errors_that_waiting_cannot_mend_are_not_repeated() {
    let world = using("ANTHROPIC");
    let error =
        |status, error: Value| Response::json(status, &json!({"type": "error", "error": error}));
    let refusal = json!({"content": [], "stop_reason": "refusal", "stop_details": {"explanation": "Not this."}});
    for (response, complaint) in [
        (
            error(404, json!({"message": "model: nope"})),
            "Check the model's name",
        ),
        (
            error(
                429,
                json!({"message": "cap", "details": {"error_code": "enforced_spend_limit_reached"}}),
            ),
            "spend limit",
        ),
        (
            error(500, json!({"message": "Never again"})).with("x-should-retry", "false"),
            "Never again",
        ),
        (Response::json(200, &refusal), "refused: Not this."),
    ] {
        let ran = world.run_local(vec![
            plan(&["a"]),
            Answer::Calls(vec![fix()]),
            Answer::Raw(response),
        ]);
        assert_has(&ran.expect("error", 4).complaint(), complaint);
        assert_has(&ran.file("patch"), "+    return a + b");
    }
}

#[test]
fn retries_are_bounded() {
    let busy = || Answer::Raw(Response::new(529, "text/html", "Busy").with("retry-after", "0"));
    let ran = World::new().run_local(std::iter::repeat_with(busy).take(5).collect());
    assert_has(&ran.expect("error", 4).complaint(), "(529): Busy");
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let call = json!({"function": {"name": "submit_plan", "arguments": {"summary": "Unstreamed.", "steps": ["a"]}}});
    let body = json!({"choices": [{"message": {"content": null, "tool_calls": [call]}}]});
    let ran = World::new().run_issue(
        vec![Answer::Raw(Response::json(200, &body))],
        &["--dry-run"],
    );
    assert_eq!(ran.expect("planned", 0).json["reason"], "Unstreamed.");
}

#[test]
fn the_fake_does_refuse_malformed_requests() {
    let world = using("ANTHROPIC");
    world.run_local(good_fix()).expect("verified", 0);
    let accepted = &world.model.requests()[2];
    for (place, value) in [
        ("/messages/0/content/0/text", json!("An edited history.")),
        ("/messages/2/content/0/tool_use_id", json!("another")),
        ("/messages/4/role", json!("assistant")),
        ("/max_tokens", Value::Null),
    ] {
        let mut request = accepted.clone();
        *request.pointer_mut(place).unwrap() = value;
        assert!(model_rules::messages(&request).is_err(), "{place}");
    }
    let orphan =
        json!({"model": "m", "messages": [{"role": "tool", "tool_call_id": "a", "content": ""}]});
    assert!(model_rules::chat(&orphan).is_err());
}
