//! A scripted answer as each protocol streams it. Every reply reports 1,000 tokens in, of which 600
//! were cached, and 50 out.

use serde_json::{Value, json};

use super::model::Answer;
use super::model_rules::signature;

/// Each call's id, name and arguments, the last in two fragments. A string stands for raw text.
fn calls(answer: &Answer) -> Vec<(String, &str, [String; 2])> {
    let calls = match answer {
        Answer::Calls(calls) | Answer::ErrorAfter(calls) | Answer::DroppedAfter(calls) => &calls[..],
        Answer::CutOff(call) => std::slice::from_ref(call),
        _ => &[],
    };
    let mut encoded = Vec::new();
    for (name, arguments) in calls {
        let mut first = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
        let second = first.split_off(first.floor_char_boundary(first.len() / 2));
        encoded.push((std::iter::repeat_with(fastrand::alphanumeric).take(9).collect(), *name, [first, second]));
    }
    encoded
}

fn text(answer: &Answer) -> &str {
    if let Answer::Text(text) = answer { text } else { "" }
}

pub fn messages(answer: &Answer, request: &Value) -> String {
    let usage = json!({"input_tokens": 100, "cache_creation_input_tokens": 300, "cache_read_input_tokens": 600, "output_tokens": 1});
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    let signature = signature(request, request["messages"].as_array().unwrap().len());
    let mut blocks = vec![
        (json!({"type": "thinking", "thinking": ""}), vec![json!({"type": "signature_delta", "signature": signature})]),
        (
            json!({"type": "text", "text": ""}),
            vec![json!({"type": "text_delta", "text": format!("{}\n", text(answer))})],
        ),
    ];
    for (id, name, fragments) in calls(answer) {
        let deltas = fragments.map(|fragment| json!({"type": "input_json_delta", "partial_json": fragment}));
        blocks
            .push((json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}), deltas.into()));
    }
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.into_iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let end = |reason| {
        let usage = json!({"input_tokens": 100, "output_tokens": 50});
        [
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
    };
    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => {
            events.push(json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}))
        }
        Answer::CutOff(_) => events.extend(end("max_tokens")),
        Answer::Text(_) => events.extend(end("end_turn")),
        _ => events.extend(end("tool_use")),
    }
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

pub fn chat(answer: &Answer, request: &Value) -> String {
    let chunk = |delta, finish| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}).to_string();
    let mut events = vec![chunk(json!({"role": "assistant", "content": text(answer)}), None)];
    for (index, (id, name, [first, second])) in calls(answer).into_iter().enumerate() {
        let opening =
            json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": first}});
        events.push(chunk(json!({"tool_calls": [opening]}), None));
        events.push(chunk(json!({"tool_calls": [{"index": index, "function": {"arguments": second}}]}), None));
    }
    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => events.push(json!({"error": {"code": 502, "message": "Overloaded"}}).to_string()),
        _ => {
            events.push(chunk(json!({}), Some(if matches!(answer, Answer::CutOff(_)) { "length" } else { "stop" })));
            if request["stream_options"]["include_usage"] == true {
                let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 600}});
                events.push(json!({"choices": [], "usage": usage}).to_string());
            }
            events.push("[DONE]".into());
        }
    }
    events.iter().map(|event| format!(": keep-alive\n\ndata: {event}\n\n")).collect()
}
