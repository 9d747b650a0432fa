//! Encodes a scripted answer as the server-sent events of each protocol.
//!
//! Every reply reports 1,000 input tokens, of which 600 were cached, and 50 output tokens.

use serde_json::{Value, json};

use super::answer::{Answer, ToolCall};
use super::rules::{reasoning_content, thinking_signature};
use super::service::Billing;

/// Mistral accepts only ids of this length, and the other providers accept any.
const CALL_ID_LENGTH: usize = 9;

/// A tool call that is ready to be streamed.
struct StreamedCall {
    id: String,
    name: &'static str,
    /// The arguments are split in two, so that the product has to join them.
    argument_fragments: [String; 2],
}

impl StreamedCall {
    fn new((name, arguments): &ToolCall) -> Self {
        let text = match arguments {
            Value::String(raw_text) => raw_text.clone(),
            _ => arguments.to_string(),
        };
        let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
        Self {
            id: std::iter::repeat_with(fastrand::alphanumeric)
                .take(CALL_ID_LENGTH)
                .collect(),
            name,
            argument_fragments: [first.to_owned(), second.to_owned()],
        }
    }
}

fn calls_of(answer: &Answer) -> Vec<StreamedCall> {
    match answer {
        Answer::Calls(calls) | Answer::ErrorAfter(calls) | Answer::DroppedAfter(calls) => {
            calls.iter().map(StreamedCall::new).collect()
        }
        Answer::CutOff(call) => vec![StreamedCall::new(call)],
        _ => Vec::new(),
    }
}

fn text_of(answer: &Answer) -> &str {
    match answer {
        Answer::Text(text) => text,
        _ => "",
    }
}

/// Writes events that are named after their `type` field.
fn encode_named_events(events: &[Value]) -> String {
    let mut stream = String::new();
    for event in events {
        let name = event["type"].as_str().unwrap();
        stream += &format!("event: {name}\ndata: {event}\n\n");
    }
    stream
}

/// Encodes a rate limit that arrives after HTTP 200, in the protocol that is served at `path`.
pub fn encode_rate_limit(path: &str, wait: &str) -> String {
    let message = format!("Rate limit reached. Please try again in {wait}.");
    let event = match path {
        "/v1/messages" => {
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": message}})
        }
        "/v1/responses" => {
            let error = json!({"code": "rate_limit_exceeded", "message": message});
            json!({"type": "response.failed", "response": {"status": "failed", "error": error}})
        }
        _ => json!({"error": {"code": 429, "message": message}}),
    };
    format!("data: {event}\n\n")
}

/// Encodes the answer to `request` in Anthropic's Messages protocol.
pub fn encode_messages(answer: &Answer, request: &Value) -> String {
    let message = json!({
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "usage": {
            "input_tokens": 100,
            "cache_creation_input_tokens": 300,
            "cache_read_input_tokens": 600,
            "output_tokens": 1,
        },
    });
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];

    for (index, block) in content_blocks(answer, request).into_iter().enumerate() {
        events.push(json!({
            "type": "content_block_start",
            "index": index,
            "content_block": block.start,
        }));
        for delta in block.deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }

    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => {
            let error = json!({"type": "overloaded_error", "message": "Overloaded"});
            events.push(json!({"type": "error", "error": error}));
        }
        Answer::CutOff(_) => events.extend(message_ending("max_tokens")),
        Answer::Text(_) => events.extend(message_ending("end_turn")),
        _ => events.extend(message_ending("tool_use")),
    }
    encode_named_events(&events)
}

/// One block of a reply in the Messages protocol, which starts empty and is filled by deltas.
struct ContentBlock {
    start: Value,
    deltas: Vec<Value>,
}

fn content_blocks(answer: &Answer, request: &Value) -> Vec<ContentBlock> {
    let message_count = request["messages"].as_array().unwrap().len();
    let signature = thinking_signature(request, message_count);
    let thinking = ContentBlock {
        start: json!({"type": "thinking", "thinking": "", "signature": ""}),
        deltas: vec![json!({"type": "signature_delta", "signature": signature})],
    };
    // A reply without text still gets a blank block, which the product must not send back.
    let text = ContentBlock {
        start: json!({"type": "text", "text": ""}),
        deltas: vec![json!({"type": "text_delta", "text": format!("{}\n", text_of(answer))})],
    };

    let mut blocks = vec![thinking, text];
    for call in calls_of(answer) {
        let id = format!("toolu_{}", call.id);
        let deltas = call
            .argument_fragments
            .map(|fragment| json!({"type": "input_json_delta", "partial_json": fragment}));
        blocks.push(ContentBlock {
            start: json!({"type": "tool_use", "id": id, "name": call.name, "input": {}}),
            deltas: deltas.into(),
        });
    }
    blocks
}

fn message_ending(stop_reason: &str) -> [Value; 2] {
    let usage = json!({"input_tokens": 100, "output_tokens": 50});
    [
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// Encodes the answer to `request` in the Chat Completions protocol. The model's name decides which
/// provider's variant is used.
pub fn encode_chat(answer: &Answer, request: &Value, billing: Billing) -> String {
    let model = request["model"].as_str().unwrap();
    let opening = json!({"role": "assistant", "content": text_of(answer)});
    let mut chunks = vec![delta_chunk(model, opening, None)];
    let position = request["messages"].as_array().unwrap().len();
    if let Some(reasoning) = reasoning_content(model, position) {
        for fragment in <[&str; 2]>::from(reasoning.split_at(reasoning.len() / 2)) {
            chunks.push(delta_chunk(
                model,
                json!({"reasoning_content": fragment}),
                None,
            ));
        }
    }
    for (index, call) in calls_of(answer).iter().enumerate() {
        for delta in chat_call_deltas(model, index, call) {
            chunks.push(delta_chunk(model, json!({"tool_calls": [delta]}), None));
        }
    }

    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => {
            chunks.push(json!({"error": {"code": 502, "message": "Overloaded"}}))
        }
        Answer::CutOff(_) => chunks.extend(chat_ending(request, "length", billing)),
        _ => chunks.extend(chat_ending(request, "stop", billing)),
    }

    let mut stream = String::new();
    for chunk in chunks {
        stream += &format!(": keep-alive\n\ndata: {chunk}\n\n");
    }
    let is_broken_off = matches!(answer, Answer::DroppedAfter(_) | Answer::ErrorAfter(_));
    if !is_broken_off {
        stream += "data: [DONE]\n\n";
    }
    stream
}

fn chat_chunk(model: &str, choices: Value) -> Value {
    json!({
        "id": "c1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": model,
        "choices": choices,
    })
}

fn delta_chunk(model: &str, delta: Value, finish_reason: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    chat_chunk(model, json!([choice]))
}

/// Gemini and Mistral send a call in one piece, Gemini with a signature and without an index. The
/// other providers send the arguments in fragments.
fn chat_call_deltas(model: &str, index: usize, call: &StreamedCall) -> Vec<Value> {
    let opening_delta = |arguments: &str| {
        let function = json!({"name": call.name, "arguments": arguments});
        json!({"index": index, "id": call.id, "type": "function", "function": function})
    };

    if model.starts_with("gemini") {
        let mut delta = opening_delta(&call.argument_fragments.concat());
        delta.as_object_mut().unwrap().remove("index");
        delta["extra_content"] = json!({"google": {"thought_signature": call.id}});
        vec![delta]
    } else if model.starts_with("mistral") {
        vec![opening_delta(&call.argument_fragments.concat())]
    } else {
        let [first, second] = &call.argument_fragments;
        let continuation = json!({"index": index, "function": {"arguments": second}});
        vec![opening_delta(first), continuation]
    }
}

/// The usage comes in an extra chunk if the request asks for that. Otherwise it is in the last
/// chunk, where Mistral and Groq each have a different field for it.
fn chat_ending(request: &Value, finish_reason: &str, billing: Billing) -> Vec<Value> {
    let model = request["model"].as_str().unwrap();
    let mut usage = json!({
        "prompt_tokens": 1000,
        "completion_tokens": 50,
        "total_tokens": 1050,
        "prompt_tokens_details": {"cached_tokens": 600},
    });
    let mut last_chunk = delta_chunk(model, json!({}), Some(finish_reason));
    match billing {
        Billing::Tokens => {}
        Billing::Nothing => return vec![last_chunk],
        Billing::OwnKey { fee, upstream_cost } => {
            usage["is_byok"] = json!(true);
            usage["cost"] = json!(fee);
            usage["cost_details"] = json!({"upstream_inference_cost": upstream_cost});
        }
    }

    if request["stream_options"]["include_usage"] == true {
        let mut usage_chunk = chat_chunk(model, json!([]));
        usage_chunk["usage"] = usage;
        return vec![last_chunk, usage_chunk];
    }
    if model.starts_with("mistral") {
        last_chunk["usage"] = usage;
    } else {
        last_chunk["x_groq"] = json!({"usage": usage});
    }
    vec![last_chunk]
}

/// Encodes the answer to `request` in OpenAI's Responses protocol.
pub fn encode_responses(answer: &Answer, request: &Value) -> String {
    let items = output_items(answer);
    let empty_response = response_object(request, "in_progress", &[]);
    let mut events = vec![json!({"type": "response.created", "response": empty_response})];
    for (index, item) in items.iter().enumerate() {
        events.extend(output_item_events(index, item));
    }

    let closing_event = |status: &str, detail_field: &str, detail: Value| {
        let mut response = response_object(request, status, &items);
        response["usage"] = json!({
            "input_tokens": 1000,
            "output_tokens": 50,
            "total_tokens": 1050,
            "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 10},
        });
        response[detail_field] = detail;
        json!({"type": format!("response.{status}"), "response": response})
    };
    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => {
            let error = json!({"code": "server_error", "message": "Overloaded"});
            events.push(closing_event("failed", "error", error));
        }
        Answer::CutOff(_) => {
            let details = json!({"reason": "max_output_tokens"});
            events.push(closing_event("incomplete", "incomplete_details", details));
        }
        _ => events.push(closing_event(
            "completed",
            "incomplete_details",
            Value::Null,
        )),
    }

    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = json!(number);
    }
    encode_named_events(&events)
}

fn response_object(request: &Value, status: &str, items: &[Value]) -> Value {
    json!({
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "status": status,
        "output": items,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "error": null,
    })
}

fn output_items(answer: &Answer) -> Vec<Value> {
    let reasoning_id = format!("rs_{}", fastrand::u32(..));
    let mut items = vec![json!({
        "type": "reasoning",
        "id": reasoning_id,
        "summary": [],
        "encrypted_content": reasoning_id,
    })];

    let text = text_of(answer);
    if !text.is_empty() {
        items.push(json!({
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }));
    }

    for call in calls_of(answer) {
        items.push(json!({
            "type": "function_call",
            "id": format!("fc_{}", call.id),
            "call_id": call.id,
            "name": call.name,
            "arguments": call.argument_fragments.concat(),
        }));
    }
    items
}

/// An item is announced without its encrypted content or its arguments, and is whole only in its
/// last event.
fn output_item_events(index: usize, item: &Value) -> Vec<Value> {
    let arguments = item.get("arguments");
    let mut announced_item = item.clone();
    announced_item
        .as_object_mut()
        .unwrap()
        .remove("encrypted_content");
    if arguments.is_some() {
        announced_item["arguments"] = json!("");
    }

    let mut events = vec![json!({
        "type": "response.output_item.added",
        "output_index": index,
        "item": announced_item,
    })];
    if let Some(arguments) = arguments {
        events.push(json!({
            "type": "response.function_call_arguments.delta",
            "output_index": index,
            "item_id": item["id"],
            "delta": arguments,
        }));
    }
    events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    events
}
