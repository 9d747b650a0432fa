//! Writing requests and reading replies in OpenAI's Responses API.
//!
//! We ask OpenAI to store nothing, so each request carries the whole history.

use serde_json::{Value, json};

use super::assembler::{
    Assembler, CONTENT_FILTER_REASON, array_or_empty, parse_event, str_or_empty,
};
use super::conversation::{Conversation, Turn};
use super::endpoint::Endpoint;
use super::facts::Facts;
use super::reply::{Reply, StopReason, ToolCall, call_id_or_new};
use super::request_error::RequestError;
use super::tool_spec::ToolSpec;
use super::usage::Usage;

/// Builds the body of a request.
pub fn request_body(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    let tools: Value = conversation.tools.iter().map(tool_definition).collect();
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": conversation.system_prompt,
        "tools": tools,
        "input": input_items(conversation),
    });
    if let Some(max_tokens) = endpoint.max_tokens {
        body["max_output_tokens"] = max_tokens.into();
    }
    if let Some(effort) = endpoint.effort() {
        body["reasoning"] = json!({"effort": effort});
    }
    body
}

fn tool_definition(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        // A strict tool may not have optional arguments, and ours do.
        "strict": false,
    })
}

fn input_items(conversation: &Conversation) -> Vec<Value> {
    let mut items = Vec::new();
    for turn in &conversation.turns {
        match turn {
            Turn::Assistant(reply) => items.extend_from_slice(array_or_empty(&reply.verbatim)),
            Turn::User { results, text } => {
                for result in results {
                    items.push(json!({
                        "type": "function_call_output",
                        "call_id": result.id,
                        "output": result.output,
                    }));
                }
                if let Some(text) = text {
                    items.push(json!({"role": "user", "content": text}));
                }
            }
        }
    }
    items
}

/// Builds a reply from the events of the Responses API.
///
/// The event that ends an output item repeats the whole item, so the deltas before it are only
/// counted.
#[derive(Default)]
pub struct ResponsesAssembler {
    output_items: Vec<Value>,
    /// This is the final response object, which holds the status and the usage.
    response: Value,
    delta_bytes: usize,
}

impl Assembler for ResponsesAssembler {
    fn push_event(&mut self, data: &str) -> Result<(), RequestError> {
        // This is not part of the protocol, but gateways end every stream with it.
        if data == "[DONE]" {
            return Ok(());
        }
        let event = parse_event(data)?;
        self.delta_bytes += str_or_empty(&event["delta"]).len();
        match str_or_empty(&event["type"]) {
            "response.output_item.done" => self.output_items.push(event["item"].clone()),
            "response.completed" | "response.incomplete" => self.push_body(&event["response"]),
            "response.failed" | "error" => return Err(RequestError::from_body(None, data)),
            _ => {}
        }
        Ok(())
    }

    fn push_body(&mut self, body: &Value) {
        if self.output_items.is_empty() {
            self.output_items = array_or_empty(&body["output"]).to_vec();
        }
        self.response = body.clone();
    }

    fn usage(&self, facts: &Facts) -> Usage {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let report = &self.response["usage"];
        let input_details = &report["input_tokens_details"];

        let mut usage = Usage {
            input_tokens: count(&report["input_tokens"]),
            output_tokens: count(&report["output_tokens"]),
            cached_tokens: count(&input_details["cached_tokens"]),
            ..Usage::default()
        };
        usage.cost_usd = facts.cost_usd(&usage, count(&input_details["cache_write_tokens"]));
        usage
    }

    fn output_bytes(&self) -> usize {
        let item_bytes = self
            .output_items
            .iter()
            .map(|item| item.to_string().len())
            .sum();
        self.delta_bytes.max(item_bytes)
    }

    fn finish(&mut self, facts: &Facts) -> Result<Reply, RequestError> {
        let usage = self.usage(facts);
        let is_filtered = self.response["incomplete_details"]["reason"] == "content_filter";
        let stop = match str_or_empty(&self.response["status"]) {
            "completed" => StopReason::Finished,
            _ if is_filtered => return Ok(Reply::refusal(CONTENT_FILTER_REASON, usage)),
            "incomplete" => StopReason::CutOff,
            _ => return Err(RequestError::incomplete_stream()),
        };

        let mut items = std::mem::take(&mut self.output_items);
        items.retain(can_be_sent_back);

        let mut text = String::new();
        let mut calls = Vec::new();
        for item in &mut items {
            if item["type"] == "function_call" {
                calls.push(complete_call(item));
            } else if item["type"] == "message" {
                for part in array_or_empty(&item["content"]) {
                    if let Some(reason) = part["refusal"].as_str() {
                        return Ok(Reply::refusal(reason, usage));
                    }
                    text += str_or_empty(&part["text"]);
                }
            }
        }

        Ok(Reply {
            text,
            calls,
            stop,
            usage,
            verbatim: items.into(),
        })
    }
}

/// Reasoning can be sent back only with its contents, since OpenAI stored nothing under its id.
fn can_be_sent_back(item: &Value) -> bool {
    item["type"] != "reasoning" || item["encrypted_content"].is_string()
}

/// Returns the call that a `function_call` item makes, and gives the item an id if it has none.
fn complete_call(item: &mut Value) -> ToolCall {
    let call = ToolCall {
        id: call_id_or_new(str_or_empty(&item["call_id"])),
        name: str_or_empty(&item["name"]).to_owned(),
        arguments: str_or_empty(&item["arguments"]).to_owned(),
    };
    item["call_id"] = json!(call.id);
    // llama.cpp calls a reply that was cut off complete, and then refuses to take its arguments back.
    if !call.has_valid_arguments() {
        item["arguments"] = json!("{}");
    }
    call
}
