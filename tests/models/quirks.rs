//! Tests of the ways in which single providers depart from their protocol.

use serde_json::{Value, json};

use crate::support::http_server::Response;
use crate::support::script::{Answer, TEST_FILE, plan, read};
use crate::support::{CommandResult, World, assert_has, assert_lacks};

/// Creates a world whose model comes from `provider`. A server that users run themselves has no
/// default model, so one is named.
fn world_for(provider: &str) -> World {
    let mut world = World::new().with_provider(provider);
    if ["LLAMACPP", "OLLAMA"].contains(&provider) {
        world.set_variable("LLM_MODEL", &format!("{}/small", provider.to_lowercase()));
    }
    world
}

/// Answers with plain JSON instead of a stream.
fn json_answer(status: u16, body: Value) -> Answer {
    Answer::Raw(Response::json(status, &body))
}

/// Answers with an error in the shape that most providers use.
fn error_answer(status: u16, error: Value) -> Answer {
    json_answer(status, json!({"error": error}))
}

/// Answers with a stream of exactly these chunks, each after a comment line.
fn stream_answer(chunks: &[Value]) -> Answer {
    let mut stream = String::new();
    for chunk in chunks {
        stream += &format!(": PROCESSING\n\ndata: {chunk}\n\n");
    }
    stream += "data: [DONE]\n\n";
    Answer::Raw(Response::new(200, "text/event-stream", stream))
}

/// Returns one chunk of a Chat Completions stream.
fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

/// Answers with an ordinary, valid tool call.
fn read_calc() -> Answer {
    Answer::Calls(vec![read("calc.py")])
}

/// Does a dry run in which the model gives `answers`, and then a plan.
fn plan_after(world: &World, mut answers: Vec<Answer>) -> CommandResult {
    answers.push(plan(&["a"]));
    world.dry_run_local(answers)
}

#[test]
fn anthropic_resumes_a_pause_drops_a_rejected_call_and_gets_more_tokens_after_a_cut() {
    let world = world_for("ANTHROPIC");
    let reply = |stop_reason: &str, block: &Value| {
        json_answer(200, json!({"content": [block], "stop_reason": stop_reason}))
    };
    let paused_text = json!({"type": "text", "text": "PAUSED"});
    let rejected_call = json!({
        "type": "tool_use",
        "id": "t",
        "name": "decline",
        "input": {"reason": "Not meant."},
    });
    let answers = vec![
        reply("pause_turn", &paused_text),
        read_calc(),
        reply("schema_enforcement_failed", &rejected_call),
        Answer::CutOff(read("calc.py")),
    ];

    plan_after(&world, answers).assert_status("planned", 0);

    let requests = world.model.requests();
    let resumed_message = requests[1]["messages"].as_array().unwrap().last().unwrap();
    assert_eq!(resumed_message["content"], json!([paused_text]));
    assert_has(&world.model.prompt(3), "could not read a tool call");
    assert_eq!(requests[3]["max_tokens"], 32_000);
    assert_eq!(requests[4]["max_tokens"], 64_000);
}

#[test]
fn every_providers_context_overflow_starts_a_new_conversation() {
    let too_long = json!({"message": "prompt is too long: 2 > 1"});
    let stale_thinking = json!({"message": "thinking is bound to a different conversation"});
    let window_exceeded = json!({"content": [], "stop_reason": "model_context_window_exceeded"});
    let openai_event =
        json!({"type": "error", "code": "context_length_exceeded", "message": "Too long"});
    let mistral_chunk = chunk(json!({}), Some("model_length"));
    let gemini_errors =
        json!([{"error": {"message": "It exceeds the maximum number of tokens allowed"}}]);
    let llama_error =
        json!({"type": "exceed_context_size_error", "message": "No room", "n_ctx": 4096});

    for (provider, overflow) in [
        ("ANTHROPIC", error_answer(400, too_long)),
        ("ANTHROPIC", error_answer(400, stale_thinking)),
        ("ANTHROPIC", json_answer(200, window_exceeded)),
        ("OPENAI", stream_answer(&[openai_event])),
        ("MISTRAL", stream_answer(&[mistral_chunk])),
        ("GEMINI", json_answer(400, gemini_errors)),
        ("LLAMACPP", error_answer(400, llama_error)),
    ] {
        let world = world_for(provider);

        let result = plan_after(&world, vec![read_calc(), overflow]);

        result.assert_status("planned", 0);
        assert_has(&result.stderr, "the context is full");
        // The new conversation opens with a summary of the old one.
        let summary = "Call: read_file {\"path\":\"calc.py\"}\nResult: 1\tdef add";
        assert_has(&world.model.prompt(2), summary);
    }
}

#[test]
fn a_permanent_error_in_any_shape_is_shown_with_its_remedy() {
    let no_quota = json!({"code": "insufficient_quota", "message": "None left"});
    let filtered = json!({
        "type": "response.incomplete",
        "response": {
            "status": "incomplete",
            "incomplete_details": {"reason": "content_filter"},
            "output": [],
        },
    });
    let unwrapped = json!({"object": "error", "message": "Flat", "code": "3230"});
    let in_a_list = json!([{"error": {"message": "Listed"}}]);
    let no_credit = json!({"code": 402, "message": "Poor"});
    let flagged = json!({"error": {"code": 403, "message": "Flagged"}});
    let no_jinja = json!({"code": 500, "message": "tools param requires --jinja flag"});
    let jinja_hint = "Start llama-server with --jinja";

    for (provider, answer, expected_message) in [
        ("OPENAI", error_answer(429, no_quota), "Add credit"),
        ("OPENAI", stream_answer(&[filtered]), "content filter"),
        ("MISTRAL", json_answer(400, unwrapped), "(400): Flat"),
        ("GEMINI", json_answer(400, in_a_list), "(400): Listed"),
        ("OPENROUTER", error_answer(200, no_credit), "Add credit"),
        ("OPENROUTER", stream_answer(&[flagged]), "moderation"),
        ("LLAMACPP", error_answer(500, no_jinja), jinja_hint),
    ] {
        let result = plan_after(&world_for(provider), vec![answer]);

        result.assert_status("error", 4);
        assert_has(&result.reason_and_hint(), expected_message);
    }
}

#[test]
fn mistral_may_send_content_in_parts_and_calls_with_object_arguments_and_no_ids() {
    let world = world_for("MISTRAL");
    let content = json!([
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "text", "text": "Looking."},
    ]);
    // Both calls have the same id and the same index.
    let read_call = |path: &str| {
        let function = json!({"name": "read_file", "arguments": {"path": path}});
        json!({"id": "null", "index": 0, "function": function})
    };
    let delta =
        json!({"content": content, "tool_calls": [read_call("calc.py"), read_call(TEST_FILE)]});
    let failed_stream = stream_answer(&[chunk(json!({}), Some("error"))]);
    let retried_stream = stream_answer(&[chunk(delta, Some("tool_calls"))]);

    plan_after(&world, vec![failed_stream, retried_stream]).assert_status("planned", 0);

    let reply_as_sent_back = &world.model.requests()[2]["messages"][2];
    assert_eq!(reply_as_sent_back["content"], content);
    assert_has(&world.model.tool_results()[1], "class CalcTest");
}

#[test]
fn groq_is_prompted_again_after_a_failed_call_and_asked_for_fewer_tokens() {
    let world = world_for("GROQ");
    let failed_call = json!({
        "code": "tool_use_failed",
        "message": "Failed to call",
        "failed_generation": "<f>",
    });
    let too_large = json!({"code": "rate_limit_exceeded", "message": "Limit 8000"});
    let over_capacity = json!({"choices": [], "x_groq": {"error": "over_capacity"}});
    let answers = vec![
        error_answer(400, failed_call.clone()),
        stream_answer(&[json!({"error": failed_call})]),
        stream_answer(&[over_capacity]),
        read_calc(),
        error_answer(413, too_large.clone()),
        error_answer(413, too_large),
    ];

    let recovered = plan_after(&world, answers);

    recovered.assert_status("planned", 0);
    assert_has(&recovered.stderr, "(over_capacity). Trying again");
    assert_has(&recovered.stderr, "full (Limit 8000)");
    assert_has(&world.model.prompt(1), "could not read a tool call");
    assert_has(&world.model.prompt(1), "Failed to call");
    assert_eq!(world.model.requests()[6]["max_tokens"], 2048);

    // Three failed calls in a row end the run.
    let answers = (0..3).map(|_| error_answer(400, failed_call.clone()));
    let abandoned = plan_after(&world, answers.collect());

    abandoned.assert_status("failed", 1);
    assert_has(&abandoned.reason_and_hint(), "without a whole tool call");
}

#[test]
fn openrouter_gets_its_reasoning_back_and_its_reported_cost_is_used() {
    let world = world_for("OPENROUTER");
    let reasoning_text = |text: &str, signature: Option<&str>| {
        json!({
            "type": "reasoning.text",
            "index": 0,
            "text": text,
            "signature": signature,
        })
    };
    let encrypted = json!({"type": "reasoning.encrypted", "index": 1, "data": "x"});
    let reasoning_chunk = |detail: Value| chunk(json!({"reasoning_details": [detail]}), None);
    let function = json!({"name": "read_file", "arguments": "{\"path\": \"calc.py\"}"});
    let call = json!({"index": 0, "id": "a", "function": function});
    let chunks = [
        reasoning_chunk(reasoning_text("Let me ", None)),
        reasoning_chunk(reasoning_text("plan.", Some("signed"))),
        reasoning_chunk(encrypted.clone()),
        chunk(json!({"tool_calls": [call]}), Some("tool_calls")),
        json!({"choices": [], "usage": {"prompt_tokens": 9000, "completion_tokens": 1, "cost": 2.0}}),
    ];

    let result = plan_after(&world, vec![stream_answer(&chunks), stream_answer(&chunks)]);

    // A third reply at $2 would go over the default budget.
    result.assert_status("failed", 1);
    assert_has(&result.reason_and_hint(), "spent $4.00 of its $5");
    let reply_as_sent_back = &world.model.requests()[1]["messages"][2];
    let joined_reasoning = json!([reasoning_text("Let me plan.", Some("signed")), encrypted]);
    assert_eq!(reply_as_sent_back["reasoning_details"], joined_reasoning);
}

#[test]
fn a_prompt_that_ollama_silently_cut_is_noticed() {
    // The fake reports 1,000 input tokens, which is far too few for this issue.
    let world = world_for("OLLAMA");
    world.write_file("issue.md", format!("Long\n\n{}", "word ".repeat(4000)));

    let result = plan_after(&world, vec![]);

    result.assert_status("planned", 0);
    assert_has(&result.stderr, "Raise OLLAMA_CONTEXT_LENGTH");
    // Ollama does not support these two fields.
    let request = world.model.requests()[0].to_string();
    assert_lacks(&request, "tool_choice");
    assert_lacks(&request, "\"n\":");
}
