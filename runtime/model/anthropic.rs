//! Writing requests and reading replies in Anthropic's Messages API.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::assembler::{Assembler, array_or_empty, parse_event, str_or_empty};
use super::conversation::{Conversation, Turn};
use super::endpoint::Endpoint;
use super::facts::Facts;
use super::reply::{Reply, StopReason, ToolCall, call_id_or_new};
use super::request_error::RequestError;
use super::tool_spec::ToolSpec;
use super::usage::Usage;

/// The API requires a limit on a reply's length. The model's thinking counts towards it.
const DEFAULT_MAX_TOKENS: u32 = 32_000;
/// The limit to use once a reply has been cut off. Every model in `facts.toml` allows it.
pub const RAISED_MAX_TOKENS: u32 = 64_000;
/// The marker on the last user message writes the prompt cache. The marker on the one before it
/// finds the entry that the previous request wrote.
const CACHED_USER_MESSAGES: usize = 2;

/// Builds the body of a request.
///
/// It sets no option for sampling, thinking or tool choice, because each of those is refused by
/// some current model.
pub fn request_body(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    let tools: Value = conversation.tools.iter().map(tool_definition).collect();
    let mut messages: Vec<Value> = conversation.turns.iter().map(message_for).collect();
    add_cache_markers(&mut messages);

    let mut body = json!({
        "model": endpoint.model,
        "max_tokens": endpoint.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "stream": true,
        "tools": tools,
        "system": [{
            "type": "text",
            "text": conversation.system_prompt,
            "cache_control": cache_marker(),
        }],
        "messages": messages,
    });
    if let Some(effort) = endpoint.effort() {
        body["output_config"] = json!({"effort": effort});
    }
    body
}

fn tool_definition(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.schema_without(&["nullable"]),
    })
}

fn message_for(turn: &Turn) -> Value {
    match turn {
        Turn::Assistant(reply) => json!({"role": "assistant", "content": reply.verbatim}),
        Turn::User { results, text } => {
            let mut blocks = Vec::new();
            for result in results {
                blocks.push(json!({
                    "type": "tool_result",
                    "tool_use_id": result.id,
                    "content": result.output,
                    "is_error": result.is_error,
                }));
            }
            if let Some(text) = text {
                blocks.push(json!({"type": "text", "text": text}));
            }
            json!({"role": "user", "content": blocks})
        }
    }
}

/// Returns the value that asks Anthropic to cache the prompt up to the block that carries it.
fn cache_marker() -> Value {
    json!({"type": "ephemeral"})
}

fn add_cache_markers(messages: &mut [Value]) {
    let last_user_messages = messages
        .iter_mut()
        .rev()
        .filter(|message| message["role"] == "user")
        .take(CACHED_USER_MESSAGES);
    for message in last_user_messages {
        if let Some(blocks) = message["content"].as_array_mut()
            && let Some(last_block) = blocks.last_mut()
        {
            last_block["cache_control"] = cache_marker();
        }
    }
}

/// A content block of which only a part may have arrived.
struct PartialBlock {
    fields: Map<String, Value>,
    /// A tool call's arguments arrive as fragments of JSON text, which are joined here.
    streamed_arguments: String,
}

impl PartialBlock {
    fn byte_count(&self) -> usize {
        let texts = ["text", "thinking"]
            .into_iter()
            .filter_map(|field| self.fields.get(field));
        let text_bytes: usize = texts.map(|text| str_or_empty(text).len()).sum();
        text_bytes + self.streamed_arguments.len()
    }

    fn apply_delta(&mut self, delta: &Value) {
        self.streamed_arguments += str_or_empty(&delta["partial_json"]);
        for field in ["text", "thinking", "signature"] {
            if let Some(fragment) = delta[field].as_str()
                && let Value::String(text) = self.fields.entry(field).or_insert(json!(""))
            {
                text.push_str(fragment);
            }
        }
    }
}

/// Builds a reply from the events of the Messages API.
#[derive(Default)]
pub struct MessagesAssembler {
    blocks_by_index: BTreeMap<u64, PartialBlock>,
    token_counts: BTreeMap<String, u64>,
    /// This is the object that holds `stop_reason` and `stop_details`.
    stop_fields: Value,
    is_complete: bool,
}

impl MessagesAssembler {
    fn start_block(&mut self, index: u64, block: &Value) {
        let block = PartialBlock {
            fields: block.as_object().cloned().unwrap_or_default(),
            streamed_arguments: String::new(),
        };
        self.blocks_by_index.insert(index, block);
    }

    /// Each count is a total so far, so it replaces an earlier count of the same name.
    fn update_token_counts(&mut self, usage: &Value) {
        let Some(counts) = usage.as_object() else {
            return;
        };
        for (name, count) in counts {
            if let Some(count) = count.as_u64() {
                self.token_counts.insert(name.clone(), count);
            }
        }
    }
}

impl Assembler for MessagesAssembler {
    fn push_event(&mut self, data: &str) -> Result<(), RequestError> {
        let event = parse_event(data)?;
        let index = event["index"].as_u64().unwrap_or(0);
        match str_or_empty(&event["type"]) {
            "message_start" => self.update_token_counts(&event["message"]["usage"]),
            "content_block_start" => self.start_block(index, &event["content_block"]),
            "content_block_delta" => match self.blocks_by_index.get_mut(&index) {
                Some(block) => block.apply_delta(&event["delta"]),
                None => return Err(RequestError::garbled_stream()),
            },
            "message_delta" => {
                self.update_token_counts(&event["usage"]);
                self.stop_fields = event["delta"].clone();
            }
            "message_stop" => self.is_complete = true,
            _ => {}
        }
        Ok(())
    }

    fn push_body(&mut self, body: &Value) {
        for (index, block) in (0..).zip(array_or_empty(&body["content"])) {
            self.start_block(index, block);
        }
        self.update_token_counts(&body["usage"]);
        self.stop_fields = body.clone();
        self.is_complete = body["content"].is_array();
    }

    fn usage(&self, facts: &Facts) -> Usage {
        let count = |name| self.token_counts.get(name).copied().unwrap_or(0);
        let cached_tokens = count("cache_read_input_tokens");
        let cache_write_tokens = count("cache_creation_input_tokens");
        // Anthropic's `input_tokens` leaves out what was read from or written to the cache.
        let input_tokens = count("input_tokens")
            .saturating_add(cached_tokens)
            .saturating_add(cache_write_tokens);

        let mut usage = Usage {
            input_tokens,
            output_tokens: count("output_tokens"),
            cached_tokens,
            ..Usage::default()
        };
        usage.cost_usd = facts.cost_usd(&usage, cache_write_tokens);
        usage
    }

    fn output_bytes(&self) -> usize {
        self.blocks_by_index
            .values()
            .map(PartialBlock::byte_count)
            .sum()
    }

    fn finish(&mut self, facts: &Facts) -> Result<Reply, RequestError> {
        if !self.is_complete {
            return Err(RequestError::incomplete_stream());
        }
        let usage = self.usage(facts);
        let stop = match str_or_empty(&self.stop_fields["stop_reason"]) {
            "max_tokens" => StopReason::CutOff,
            "schema_enforcement_failed" => StopReason::Malformed,
            "model_context_window_exceeded" => StopReason::Overflowed,
            "pause_turn" => StopReason::Paused,
            "refusal" => {
                let explanation = self.stop_fields["stop_details"]["explanation"].as_str();
                let reason = explanation.unwrap_or("no reason was given");
                return Ok(Reply::refusal(reason, usage));
            }
            _ => StopReason::Finished,
        };

        let mut text = String::new();
        let mut calls = Vec::new();
        let mut blocks = Vec::new();
        for partial_block in std::mem::take(&mut self.blocks_by_index).into_values() {
            let mut block = Value::Object(partial_block.fields);
            if block["type"] == "text" {
                let block_text = str_or_empty(&block["text"]);
                // A reply may hold a blank text block, but a request that repeats one is refused.
                if block_text.trim().is_empty() {
                    continue;
                }
                text += block_text;
            } else if block["type"] == "tool_use" {
                calls.push(complete_call(&mut block, partial_block.streamed_arguments));
            }
            blocks.push(block);
        }

        Ok(Reply {
            text,
            calls,
            stop,
            usage,
            verbatim: blocks.into(),
        })
    }
}

/// Returns the call that a `tool_use` block makes. It also gives the block the id and the `input`
/// object without which it cannot be sent back.
fn complete_call(block: &mut Value, streamed_arguments: String) -> ToolCall {
    let arguments = if !streamed_arguments.is_empty() {
        streamed_arguments
    } else if block["input"].is_object() {
        block["input"].to_string()
    } else {
        "{}".to_owned()
    };
    let call = ToolCall {
        id: call_id_or_new(str_or_empty(&block["id"])),
        name: str_or_empty(&block["name"]).to_owned(),
        arguments,
    };

    block["id"] = json!(call.id);
    block["input"] = Value::Object(serde_json::from_str(&call.arguments).unwrap_or_default());
    call
}
