//! Anthropic's Messages API.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::fault::Fault;
use super::transport::{Assembler, parse_event};
use super::{Call, Conversation, Endpoint, Reply, Stop, Turn, Usage};

const DEFAULT_VERSION: &str = "2023-06-01";
/// From this version on, the key is a bearer token.
const BEARER_VERSION: &str = "2026-10-21";
/// Thinking spends these too.
const DEFAULT_MAX_TOKENS: u32 = 32_000;
/// Every listed model can give this many.
pub const RAISED_MAX_TOKENS: u32 = 64_000;

/// Sends no sampling, thinking or tool-choice option: each is refused by some current model.
pub fn request(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    let cache = json!({"type": "ephemeral"});
    let mut messages: Vec<Value> = conversation.turns.iter().map(message).collect();
    // The last mark writes the cache, and the one before it finds the previous request's entry.
    for message in messages
        .iter_mut()
        .rev()
        .filter(|message| message["role"] == "user")
        .take(2)
    {
        if let Some(block) = message["content"]
            .as_array_mut()
            .and_then(|blocks| blocks.last_mut())
        {
            block["cache_control"] = cache.clone();
        }
    }
    let tools = conversation.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema_without(&["nullable"])})
    });
    json!({
        "model": endpoint.model,
        "max_tokens": endpoint.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "stream": true,
        "tools": tools.collect::<Value>(),
        "system": [{"type": "text", "text": conversation.system, "cache_control": cache}],
        "messages": messages,
    })
}

pub fn authorised(
    request: reqwest::RequestBuilder,
    endpoint: &Endpoint,
) -> reqwest::RequestBuilder {
    let version = endpoint
        .anthropic_version
        .as_deref()
        .unwrap_or(DEFAULT_VERSION);
    let (request, key) = (
        request.header("anthropic-version", version),
        endpoint.key.as_ref().map_or("", |key| key.expose()),
    );
    if version >= BEARER_VERSION {
        request.bearer_auth(key)
    } else {
        request.header("x-api-key", key)
    }
}

fn message(turn: &Turn) -> Value {
    match turn {
        Turn::Assistant(reply) => json!({"role": "assistant", "content": reply.verbatim}),
        Turn::User { results, text } => {
            let results = results.iter().map(
                |r| json!({"type": "tool_result", "tool_use_id": r.id, "content": r.output, "is_error": r.is_error}),
            );
            let text = text
                .iter()
                .map(|text| json!({"type": "text", "text": text}));
            json!({"role": "user", "content": results.chain(text).collect::<Value>()})
        }
    }
}

#[derive(Default)]
struct Block {
    fields: Map<String, Value>,
    input: String,
}

#[derive(Default)]
pub struct Stream {
    blocks: BTreeMap<u64, Block>,
    counts: BTreeMap<String, u64>,
    ending: Value,
    stopped: bool,
}

impl Stream {
    fn start(&mut self, index: u64, block: &Value) {
        self.blocks.insert(
            index,
            Block {
                fields: block.as_object().cloned().unwrap_or_default(),
                input: String::new(),
            },
        );
    }

    /// Later counts are totals, so they replace earlier ones.
    fn count(&mut self, usage: &Value) {
        let counts = usage.as_object().into_iter().flatten();
        self.counts
            .extend(counts.filter_map(|(name, count)| Some((name.clone(), count.as_u64()?))));
    }

    fn usage(&self, endpoint: &Endpoint) -> Usage {
        let count = |name| self.counts.get(name).copied().unwrap_or(0);
        let (cached_tokens, cache_writes) = (
            count("cache_read_input_tokens"),
            count("cache_creation_input_tokens"),
        );
        let input_tokens = count("input_tokens")
            .saturating_add(cached_tokens)
            .saturating_add(cache_writes);
        let usage = Usage {
            input_tokens,
            output_tokens: count("output_tokens"),
            cached_tokens,
            cost_usd: None,
        };
        endpoint.facts.priced(usage, cache_writes)
    }
}

impl Assembler for Stream {
    fn event(&mut self, data: &str) -> Result<(), Fault> {
        let event = parse_event(data)?;
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.start(index, &event["content_block"]),
            "content_block_delta" => {
                let block = self
                    .blocks
                    .get_mut(&index)
                    .ok_or_else(|| Fault::transient("the stream is garbled"))?;
                block.input += event["delta"]["partial_json"].as_str().unwrap_or_default();
                for field in ["text", "thinking", "signature"] {
                    if let Some(more) = event["delta"][field].as_str()
                        && let Value::String(text) = block.fields.entry(field).or_insert(json!(""))
                    {
                        text.push_str(more);
                    }
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                self.ending = event["delta"].clone();
            }
            "message_stop" => self.stopped = true,
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value) {
        for (index, block) in (0..).zip(body["content"].as_array().into_iter().flatten()) {
            self.start(index, block);
        }
        self.count(&body["usage"]);
        (self.ending, self.stopped) = (body.clone(), body["content"].is_array());
    }

    fn finish(&mut self, endpoint: &Endpoint) -> Result<Reply, Fault> {
        if !self.stopped {
            return Err(Fault::transient("the stream ended early"));
        }
        let stop = match self.ending["stop_reason"].as_str().unwrap_or_default() {
            "max_tokens" => Stop::CutOff,
            "schema_enforcement_failed" => Stop::Malformed,
            "model_context_window_exceeded" => Stop::Overflowed,
            "pause_turn" => Stop::Paused,
            "refusal" => {
                let explanation = self.ending["stop_details"]["explanation"]
                    .as_str()
                    .unwrap_or("no reason was given");
                return Ok(Reply::refusal(explanation, self.usage(endpoint)));
            }
            _ => Stop::Finished,
        };
        let (mut reply, mut kept) = (
            Reply {
                stop,
                usage: self.usage(endpoint),
                ..Reply::default()
            },
            Vec::new(),
        );
        for Block { fields, input } in std::mem::take(&mut self.blocks).into_values() {
            let mut block = Value::Object(fields);
            let field = |name| block[name].as_str().unwrap_or_default().to_owned();
            match field("type").as_str() {
                // Replies hold blank blocks, yet requests may not.
                "text" if field("text").trim().is_empty() => continue,
                "text" => reply.text += &field("text"),
                "tool_use" => {
                    let whole = Some(&block["input"]).filter(|input| input.is_object());
                    let arguments = if input.is_empty() {
                        whole.map_or("{}".into(), Value::to_string)
                    } else {
                        input
                    };
                    let id = Some(field("id"))
                        .filter(|id| !id.is_empty())
                        .unwrap_or_else(Call::new_id);
                    let call = Call {
                        id,
                        name: field("name"),
                        arguments,
                    };
                    block["id"] = json!(call.id);
                    block["input"] =
                        Value::Object(serde_json::from_str(&call.arguments).unwrap_or_default());
                    reply.calls.push(call);
                }
                _ => {}
            }
            kept.push(block);
        }
        Ok(Reply {
            verbatim: kept.into(),
            ..reply
        })
    }
}
