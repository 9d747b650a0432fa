//! Tests that no protocol makes a reply from a truncated stream, or panics on a damaged one.

use serde_json::json;

use super::*;
use crate::model::anthropic::MessagesAssembler;
use crate::model::chat::ChatAssembler;
use crate::model::reply::StopReason;
use crate::model::responses::ResponsesAssembler;

fn assemble<A: Assembler + Default>(events: &[Value]) -> Result<Reply, RequestError> {
    let mut assembler = A::default();
    for event in events {
        assembler.push_event(&event.to_string())?;
    }
    assembler.finish(&Facts::default())
}

/// Replaces one value, anywhere inside `value`, with one of a random type.
fn corrupt(value: &mut Value, random: &mut fastrand::Rng) {
    let children: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    // Go one level deeper three times out of four.
    if let Some(child) = random.choice(children)
        && random.u8(..4) > 0
    {
        corrupt(child, random);
        return;
    }

    let replacements = [
        json!(null),
        json!(u64::MAX),
        json!("x"),
        json!([1]),
        json!({}),
    ];
    *value = replacements[random.usize(..replacements.len())].clone();
}

/// Checks a protocol with `events`, which must be a whole reply with one call for the path "a".
fn check<A: Assembler + Default>(events: &[Value]) {
    let reply = assemble::<A>(events).unwrap();
    assert_eq!(reply.calls[0].arguments, r#"{"path":"a"}"#);

    for length in 0..events.len() {
        let result = assemble::<A>(&events[..length]);
        assert!(result.is_err(), "cut after {length} events");
    }

    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut events = events.to_vec();
        let index = random.usize(..events.len());
        corrupt(&mut events[index], &mut random);
        if let Ok(reply) = assemble::<A>(&events) {
            let has_all_ids = reply.calls.iter().all(|call| !call.id.is_empty());
            assert!(has_all_ids, "seed {seed}");
        }
    }
}

#[test]
fn a_messages_stream_is_whole_or_an_error() {
    let delta = |fragment| {
        json!({
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "input_json_delta", "partial_json": fragment},
        })
    };
    check::<MessagesAssembler>(&[
        json!({
            "type": "message_start",
            "message": {"usage": {"input_tokens": 1, "cache_read_input_tokens": 2}},
        }),
        json!({
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "tool_use", "id": "t", "name": "read_file"},
        }),
        delta(r#"{"pa"#),
        delta(r#"th":"a"}"#),
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 5},
        }),
        json!({"type": "message_stop"}),
    ]);
}

#[test]
fn a_responses_stream_is_whole_or_an_error() {
    let item_done = |item| json!({"type": "response.output_item.done", "item": item});
    check::<ResponsesAssembler>(&[
        item_done(json!({"type": "reasoning", "encrypted_content": "x"})),
        item_done(json!({
            "type": "function_call",
            "call_id": "t",
            "name": "read_file",
            "arguments": r#"{"path":"a"}"#,
        })),
        json!({
            "type": "response.completed",
            "response": {"status": "completed", "usage": {"input_tokens": 1}},
        }),
    ]);
}

#[test]
fn a_call_that_gemini_could_not_parse_is_malformed() {
    let reason = "function_call_filter: MALFORMED_FUNCTION_CALL";
    let chunk = json!({"choices": [{"delta": {}, "finish_reason": reason}]});

    let reply = assemble::<ChatAssembler>(&[chunk]).unwrap();

    assert_eq!(reply.stop, StopReason::Malformed);
}

#[test]
fn a_chat_stream_is_whole_or_an_error() {
    let delta = |call| json!({"choices": [{"delta": {"tool_calls": [call]}}]});
    check::<ChatAssembler>(&[
        delta(json!({
            "index": 0,
            "id": "t",
            "function": {"name": "read_file", "arguments": r#"{"pa"#},
        })),
        delta(json!({"index": 0, "function": {"arguments": r#"th":"a"}"#}})),
        json!({
            "choices": [{"delta": {}, "finish_reason": "tool_calls"}],
            "usage": {"prompt_tokens": 1},
        }),
    ]);
}
