//! OpenAI's Responses API. Nothing is stored there, so each request carries the whole history.

use serde_json::{Value, json};

use super::fault::Fault;
use super::transport::{Assembler, parse_event};
use super::{Call, Conversation, Endpoint, Reply, Stop, Turn, Usage};

pub fn request(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    let mut input = Vec::new();
    for turn in &conversation.turns {
        match turn {
            Turn::Assistant(reply) => {
                input.extend(reply.verbatim.as_array().into_iter().flatten().cloned())
            }
            Turn::User { results, text } => {
                let outputs = results.iter();
                input.extend(
                    outputs.map(|r| json!({"type": "function_call_output", "call_id": r.id, "output": r.output})),
                );
                input.extend(
                    text.iter()
                        .map(|text| json!({"role": "user", "content": text})),
                );
            }
        }
    }
    // A strict tool may have no optional argument.
    let tools = conversation.tools.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false})
    });
    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": conversation.system,
        "tools": tools.collect::<Value>(),
        "input": input,
    });
    if let Some(limit) = endpoint.max_tokens {
        body["max_output_tokens"] = limit.into();
    }
    body
}

/// Each item arrives whole at its end, so the deltas before that are not read.
#[derive(Default)]
pub struct Stream {
    items: Vec<Value>,
    response: Value,
}

impl Stream {
    fn usage(&self, endpoint: &Endpoint) -> Usage {
        let count = |path| {
            self.response
                .pointer(path)
                .and_then(Value::as_u64)
                .unwrap_or(0)
        };
        let usage = Usage {
            input_tokens: count("/usage/input_tokens"),
            output_tokens: count("/usage/output_tokens"),
            cached_tokens: count("/usage/input_tokens_details/cached_tokens"),
            cost_usd: None,
        };
        endpoint.facts.priced(
            usage,
            count("/usage/input_tokens_details/cache_write_tokens"),
        )
    }
}

impl Assembler for Stream {
    fn event(&mut self, data: &str) -> Result<(), Fault> {
        // Gateways end every stream so.
        let event = if data == "[DONE]" {
            Value::Null
        } else {
            parse_event(data)?
        };
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.done" => self.items.push(event["item"].clone()),
            "response.completed" | "response.incomplete" => self.whole(&event["response"]),
            "response.failed" | "error" => return Err(Fault::from_body(None, data)),
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value) {
        if self.items.is_empty() {
            self.items = body["output"].as_array().cloned().unwrap_or_default();
        }
        self.response = body.clone();
    }

    fn finish(&mut self, endpoint: &Endpoint) -> Result<Reply, Fault> {
        let stop = match (
            self.response["status"].as_str(),
            self.response["incomplete_details"]["reason"].as_str(),
        ) {
            (Some("completed"), _) => Stop::Finished,
            (_, Some("content_filter")) => {
                return Ok(Reply::refusal(
                    "its content filter stopped the reply",
                    self.usage(endpoint),
                ));
            }
            (Some("incomplete"), _) => Stop::CutOff,
            _ => return Err(Fault::transient("the stream ended early")),
        };
        let mut reply = Reply {
            stop,
            usage: self.usage(endpoint),
            ..Reply::default()
        };
        let mut items = std::mem::take(&mut self.items);
        // Reasoning can go back only with its contents, as its id names nothing that was stored.
        items.retain(|item| item["type"] != "reasoning" || item["encrypted_content"].is_string());
        for item in items
            .iter_mut()
            .filter(|item| item["type"] == "function_call")
        {
            let field = |name| item[name].as_str().unwrap_or_default().to_owned();
            let id = Some(field("call_id"))
                .filter(|id| !id.is_empty())
                .unwrap_or_else(Call::new_id);
            reply.calls.push(Call {
                id: id.clone(),
                name: field("name"),
                arguments: field("arguments"),
            });
            item["call_id"] = id.into();
        }
        let messages = items.iter().filter(|item| item["type"] == "message");
        for part in messages
            .filter_map(|message| message["content"].as_array())
            .flatten()
        {
            if let Some(refusal) = part["refusal"].as_str() {
                return Ok(Reply::refusal(refusal, reply.usage));
            }
            reply.text += part["text"].as_str().unwrap_or_default();
        }
        Ok(Reply {
            verbatim: items.into(),
            ..reply
        })
    }
}
