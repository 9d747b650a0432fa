//! What each provider does in a way of its own.

use serde_json::{Value, json};

use super::using;
use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{Ran, World, assert_has, assert_lacks};

fn refusal(status: u16, body: Value) -> Answer {
    Answer::Raw(Response::json(status, &body))
}

fn stream(chunks: &[Value]) -> Answer {
    let events: String = chunks
        .iter()
        .map(|chunk| format!(": PROCESSING\n\ndata: {chunk}\n\n"))
        .collect();
    Answer::Raw(Response::new(
        200,
        "text/event-stream",
        events + "data: [DONE]\n\n",
    ))
}

fn delta(delta: Value, finish: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
}

/// Gives `answers`, and then a plan.
fn plan_after(world: &World, mut answers: Vec<Answer>) -> Ran {
    answers.push(plan(&["a"]));
    world.finish(
        world
            .local_command(answers)
            .arg("--dry-run")
            .output()
            .unwrap(),
    )
}

fn looks() -> Answer {
    Answer::Calls(vec![read("calc.py")])
}

fn local(provider: &str) -> World {
    let mut world = using(provider);
    world.set("LLM_MODEL", &format!("{}/small", provider.to_lowercase()));
    world
}

#[test]
fn anthropic_pauses_discards_and_gets_more_room_after_a_cut() {
    let (world, reply) = (using("ANTHROPIC"), |reason, block| {
        refusal(200, json!({"content": [block], "stop_reason": reason}))
    });
    let call = json!({"type": "tool_use", "id": "t", "name": "decline", "input": {"reason": "Not meant."}});
    let answers = vec![
        reply("pause_turn", json!({"type": "text", "text": "PAUSED"})),
        looks(),
        reply("schema_enforcement_failed", call),
        Answer::CutOff(read("calc.py")),
    ];
    plan_after(&world, answers).expect("planned", 0);
    let requests = world.model.requests();
    assert_eq!(
        requests[1]["messages"].as_array().unwrap().last().unwrap()["content"],
        json!([{"type": "text", "text": "PAUSED"}])
    );
    assert_has(&world.model.prompt(3), "could not read a tool call");
    assert_eq!(
        [&requests[3]["max_tokens"], &requests[4]["max_tokens"]],
        [32_000, 64_000]
    );
}

#[test]
fn every_providers_overflow_starts_a_new_conversation() {
    let error = |status, error: Value| refusal(status, json!({"error": error}));
    for (world, overflow) in [
        (
            using("ANTHROPIC"),
            error(400, json!({"message": "prompt is too long: 2 > 1"})),
        ),
        (
            using("ANTHROPIC"),
            error(
                400,
                json!({"message": "thinking is bound to a different conversation"}),
            ),
        ),
        (
            using("ANTHROPIC"),
            refusal(
                200,
                json!({"content": [], "stop_reason": "model_context_window_exceeded"}),
            ),
        ),
        (
            using("OPENAI"),
            stream(&[
                json!({"type": "error", "code": "context_length_exceeded", "message": "Too long"}),
            ]),
        ),
        (
            using("MISTRAL"),
            stream(&[delta(json!({}), Some("model_length"))]),
        ),
        (
            using("GEMINI"),
            refusal(
                400,
                json!([{"error": {"message": "It exceeds the maximum number of tokens allowed"}}]),
            ),
        ),
        (
            local("LLAMACPP"),
            error(
                400,
                json!({"type": "exceed_context_size_error", "message": "No room", "n_ctx": 4096}),
            ),
        ),
    ] {
        assert_has(
            &plan_after(&world, vec![looks(), overflow])
                .expect("planned", 0)
                .stderr,
            "the context is full",
        );
        assert_has(
            &world.model.prompt(2),
            "Call: read_file {\"path\":\"calc.py\"}\nResult: 1\tdef add",
        );
    }
}

#[test]
fn a_lasting_error_in_any_shape_is_shown_with_its_remedy() {
    let jinja = json!({"error": {"code": 500, "message": "tools param requires --jinja flag"}});
    let filtered = json!({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []});
    for (world, answer, complaint) in [
        (
            using("OPENAI"),
            refusal(
                429,
                json!({"error": {"code": "insufficient_quota", "message": "None left"}}),
            ),
            "Add credit",
        ),
        (
            using("OPENAI"),
            stream(&[json!({"type": "response.incomplete", "response": filtered})]),
            "content filter",
        ),
        (
            using("MISTRAL"),
            refusal(
                400,
                json!({"object": "error", "message": "Flat", "code": "3230"}),
            ),
            "(400): Flat",
        ),
        (
            using("GEMINI"),
            refusal(400, json!([{"error": {"message": "Listed"}}])),
            "(400): Listed",
        ),
        (
            using("OPENROUTER"),
            refusal(200, json!({"error": {"code": 402, "message": "Poor"}})),
            "Add credit",
        ),
        (
            using("OPENROUTER"),
            stream(&[json!({"error": {"code": 403, "message": "Flagged"}})]),
            "moderation",
        ),
        (
            local("LLAMACPP"),
            refusal(500, jinja),
            "Start llama-server with --jinja",
        ),
    ] {
        assert_has(
            &plan_after(&world, vec![answer])
                .expect("error", 4)
                .complaint(),
            complaint,
        );
    }
}

#[test]
fn mistral_sends_objects_chunks_and_no_ids() {
    let world = using("MISTRAL");
    let content = json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Looking."}]);
    let call = |path| json!({"id": "null", "index": 0, "function": {"name": "read_file", "arguments": {"path": path}}});
    let reply = delta(
        json!({"content": content, "tool_calls": [call("calc.py"), call(TESTS)]}),
        Some("tool_calls"),
    );
    plan_after(
        &world,
        vec![stream(&[delta(json!({}), Some("error"))]), stream(&[reply])],
    )
    .expect("planned", 0);
    assert_eq!(
        world.model.requests()[2]["messages"][2]["content"],
        "Looking."
    );
    assert_has(&world.model.results()[1], "class CalcTest");
}

#[test]
fn groq_is_prompted_again_a_few_times_and_asked_for_less() {
    let world = using("GROQ");
    let malformed = json!({"error": {"code": "tool_use_failed", "message": "Failed to call", "failed_generation": "<f>"}});
    let too_large = || {
        refusal(
            413,
            json!({"error": {"code": "rate_limit_exceeded", "message": "Limit 8000"}}),
        )
    };
    let stopped = stream(&[json!({"choices": [], "x_groq": {"error": "over_capacity"}})]);
    let answers = vec![
        refusal(400, malformed.clone()),
        stream(std::slice::from_ref(&malformed)),
        stopped,
        looks(),
        too_large(),
        too_large(),
    ];
    let ran = plan_after(&world, answers);
    ["(over_capacity). Trying again", "full (Limit 8000)"]
        .iter()
        .for_each(|part| assert_has(&ran.expect("planned", 0).stderr, part));
    assert_has(&world.model.prompt(1), "could not read a tool call");
    assert_eq!(world.model.requests()[6]["max_tokens"], 2048);

    let ran = plan_after(
        &world,
        (0..3).map(|_| refusal(400, malformed.clone())).collect(),
    );
    assert_has(
        &ran.expect("failed", 1).complaint(),
        "without a whole tool call",
    );
}

#[test]
fn openrouter_gets_its_reasoning_back_and_says_what_it_charged() {
    let world = using("OPENROUTER");
    let piece = |text, signature: Option<&str>| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let sealed = json!({"type": "reasoning.encrypted", "index": 1, "data": "x"});
    let reasoning = [
        piece("Let me ", None),
        piece("plan.", Some("signed")),
        sealed.clone(),
    ];
    let mut chunks: Vec<_> = reasoning
        .iter()
        .map(|detail| delta(json!({"reasoning_details": [detail]}), None))
        .collect();
    let call = json!({"index": 0, "id": "a", "function": {"name": "read_file", "arguments": "{\"path\": \"calc.py\"}"}});
    chunks.push(delta(json!({"tool_calls": [call]}), Some("tool_calls")));
    chunks.push(
        json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 1, "cost": 2.0}}),
    );
    let ran = plan_after(&world, vec![stream(&chunks), stream(&chunks)]);
    assert_has(
        &ran.expect("failed", 1).complaint(),
        "spent $4.00 of its $5",
    );
    assert_eq!(
        world.model.requests()[1]["messages"][2]["reasoning_details"],
        json!([piece("Let me plan.", Some("signed")), sealed])
    );
}

#[test]
fn a_prompt_that_ollama_cut_is_noticed() {
    let world = local("OLLAMA");
    world.put("issue.md", format!("Long\n\n{}", "word ".repeat(4000)));
    assert_has(
        &plan_after(&world, vec![]).expect("planned", 0).stderr,
        "Raise OLLAMA_CONTEXT_LENGTH",
    );
    ["tool_choice", "\"n\":"]
        .iter()
        .for_each(|field| assert_lacks(&world.model.requests()[0].to_string(), field));
}
