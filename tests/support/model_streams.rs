//! A scripted answer as each protocol streams it. Every reply reports 1,000 tokens in, of which 600
//! were cached, and 50 out.

use serde_json::{Value, json};

use super::model::Answer;
use super::model_rules::signature;

/// Each call's id, name and arguments, the last in two fragments. A string stands for raw text.
fn calls(answer: &Answer) -> Vec<(String, &str, [String; 2])> {
    let calls = match answer {
        Answer::Calls(calls) | Answer::ErrorAfter(calls) | Answer::DroppedAfter(calls) => {
            &calls[..]
        }
        Answer::CutOff(call) => std::slice::from_ref(call),
        _ => &[],
    };
    let mut encoded = Vec::new();
    for (name, arguments) in calls {
        let mut first = arguments
            .as_str()
            .map_or_else(|| arguments.to_string(), String::from);
        let second = first.split_off(first.floor_char_boundary(first.len() / 2));
        encoded.push((
            std::iter::repeat_with(fastrand::alphanumeric)
                .take(9)
                .collect(),
            *name,
            [first, second],
        ));
    }
    encoded
}

fn text(answer: &Answer) -> &str {
    if let Answer::Text(text) = answer {
        text
    } else {
        ""
    }
}

pub fn messages(answer: &Answer, request: &Value) -> String {
    let usage = json!({"input_tokens": 100, "cache_creation_input_tokens": 300, "cache_read_input_tokens": 600, "output_tokens": 1});
    let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage});
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];
    let signature = signature(request, request["messages"].as_array().unwrap().len());
    let mut blocks = vec![
        (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            vec![json!({"type": "signature_delta", "signature": signature})],
        ),
        (
            json!({"type": "text", "text": ""}),
            vec![json!({"type": "text_delta", "text": format!("{}\n", text(answer))})],
        ),
    ];
    for (id, name, fragments) in calls(answer) {
        let deltas =
            fragments.map(|fragment| json!({"type": "input_json_delta", "partial_json": fragment}));
        blocks.push((
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            deltas.into(),
        ));
    }
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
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
    events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect()
}

pub fn chat(answer: &Answer, request: &Value) -> String {
    let model = request["model"].as_str().unwrap();
    let envelope = |choices| json!({"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": model, "choices": choices});
    let chunk = |delta, finish: Option<&str>| {
        envelope(json!([{"index": 0, "delta": delta, "finish_reason": finish}]))
    };
    let mut events = vec![chunk(
        json!({"role": "assistant", "content": text(answer)}),
        None,
    )];
    for (index, (id, name, [first, second])) in calls(answer).into_iter().enumerate() {
        let call = |arguments| json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
        let mut deltas = vec![call(format!("{first}{second}"))];
        if model.starts_with("gemini") {
            deltas[0].as_object_mut().unwrap().remove("index");
            deltas[0]["extra_content"] = json!({"google": {"thought_signature": id}});
        } else if !model.starts_with("mistral") {
            deltas = vec![
                call(first),
                json!({"index": index, "function": {"arguments": second}}),
            ];
        }
        events.extend(
            deltas
                .into_iter()
                .map(|delta| chunk(json!({"tool_calls": [delta]}), None)),
        );
    }
    let mut ending = "";
    match answer {
        Answer::DroppedAfter(_) => {}
        Answer::ErrorAfter(_) => {
            events.push(json!({"error": {"code": 502, "message": "Overloaded"}}))
        }
        _ => {
            let mut last = chunk(
                json!({}),
                Some(if matches!(answer, Answer::CutOff(_)) {
                    "length"
                } else {
                    "stop"
                }),
            );
            let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050, "prompt_tokens_details": {"cached_tokens": 600}});
            if request["stream_options"]["include_usage"] == true {
                events.push(std::mem::replace(&mut last, envelope(json!([]))));
                last["usage"] = usage;
            } else if model.starts_with("mistral") {
                last["usage"] = usage;
            } else {
                last["x_groq"] = json!({"usage": usage});
            }
            events.push(last);
            ending = "data: [DONE]\n\n";
        }
    }
    events
        .iter()
        .map(|event| format!(": keep-alive\n\ndata: {event}\n\n"))
        .collect::<String>()
        + ending
}

pub fn responses(answer: &Answer, request: &Value) -> String {
    let response = |status, output: &[Value]| {
        json!({"id": "resp_1", "object": "response", "created_at": 1, "model": request["model"], "status": status, "output": output,
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [], "error": null})
    };
    let id = format!("rs_{}", fastrand::u32(..));
    let mut items =
        vec![json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": id})];
    if !text(answer).is_empty() {
        let content = json!([{"type": "output_text", "text": text(answer), "annotations": []}]);
        items.push(
            json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}),
        );
    }
    for (id, name, fragments) in calls(answer) {
        items.push(json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": fragments.concat()}));
    }
    let mut events =
        vec![json!({"type": "response.created", "response": response("in_progress", &[])})];
    for (index, item) in items.iter().enumerate() {
        let mut opening = item.clone();
        opening.as_object_mut().unwrap().remove("encrypted_content");
        let arguments = opening
            .get_mut("arguments")
            .map(|arguments| std::mem::replace(arguments, json!("")));
        events.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": opening}),
        );
        events.extend(arguments.map(|delta| json!({"type": "response.function_call_arguments.delta", "output_index": index, "item_id": item["id"], "delta": delta})));
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let end = |status, field: &str, value| {
        let mut response = response(status, &items);
        response["usage"] = json!({"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050,
            "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 10}});
        response[field] = value;
        json!({"type": format!("response.{status}"), "response": response})
    };
    events.extend(match answer {
        Answer::DroppedAfter(_) => None,
        Answer::ErrorAfter(_) => Some(end(
            "failed",
            "error",
            json!({"code": "server_error", "message": "Overloaded"}),
        )),
        Answer::CutOff(_) => Some(end(
            "incomplete",
            "incomplete_details",
            json!({"reason": "max_output_tokens"}),
        )),
        _ => Some(end("completed", "incomplete_details", Value::Null)),
    });
    (0..)
        .zip(&mut events)
        .for_each(|(number, event)| event["sequence_number"] = json!(number));
    events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect()
}
