//! The chat-completions protocol, which most providers and local servers speak.

use serde_json::{Map, Value, json};

use super::fault::Fault;
use super::transport::{Assembler, parse_event};
use super::{Call, Conversation, Endpoint, Reply, Stop, Turn, Usage};

const REFUSED_BY_MISTRAL: &[&str] = &["$schema", "$id", "strict", "additionalProperties"];

pub fn request(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    // Mistral refuses fields that it does not know, and a user's message straight after a tool's.
    let is_mistral = endpoint.provider.name == "mistral";
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for turn in &conversation.turns {
        match turn {
            Turn::Assistant(reply) => messages.push(reply.verbatim.clone()),
            Turn::User { results, text } => {
                messages.extend(
                    results.iter().map(
                        |r| json!({"role": "tool", "tool_call_id": r.id, "content": r.output}),
                    ),
                );
                if is_mistral
                    && text.is_some()
                    && messages.last().is_some_and(|last| last["role"] == "tool")
                {
                    messages.push(json!({"role": "assistant", "content": "Noted."}));
                }
                messages.extend(
                    text.iter()
                        .map(|text| json!({"role": "user", "content": text})),
                );
            }
        }
    }
    let tools = conversation.tools.iter().map(|tool| {
        let parameters = tool.schema_without(if is_mistral { REFUSED_BY_MISTRAL } else { &[] });
        let function =
            json!({"name": tool.name, "description": tool.description, "parameters": parameters});
        json!({"type": "function", "function": function})
    });
    let mut body = json!({"model": endpoint.model, "stream": true, "tools": tools.collect::<Value>(), "messages": messages});
    // Groq reports usage unasked.
    if !is_mistral && endpoint.provider.name != "groq" {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(limit) = endpoint.max_tokens {
        body["max_tokens"] = limit.into();
    }
    body
}

struct PartialCall {
    index: Option<u64>,
    call: Call,
    /// Gemini's signature, which must go back unchanged.
    extra_content: Option<Value>,
}

#[derive(Default)]
pub struct Stream {
    text: String,
    calls: Vec<PartialCall>,
    /// OpenRouter's signed reasoning, which must go back unchanged.
    reasoning_details: Vec<Value>,
    usage: Value,
    finish_reason: Option<String>,
}

impl Stream {
    /// `part` is `delta` in a stream, and `message` otherwise.
    fn take(&mut self, chunk: &Value, part: &str) {
        let choice = &chunk["choices"][0];
        match &choice[part]["content"] {
            Value::Array(pieces) => self
                .text
                .extend(pieces.iter().filter_map(|piece| piece["text"].as_str())),
            content => self.text += content.as_str().unwrap_or_default(),
        }
        for delta in choice[part]["tool_calls"].as_array().into_iter().flatten() {
            self.extend_call(delta);
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        for detail in choice[part]["reasoning_details"]
            .as_array()
            .into_iter()
            .flatten()
        {
            self.extend_reasoning(detail);
        }
        if let Some(usage) = [&chunk["usage"], &chunk["x_groq"]["usage"]]
            .into_iter()
            .find(|usage| usage.is_object())
        {
            self.usage = usage.clone();
        }
    }

    /// A block's text comes in pieces, and its signature in the last of them.
    fn extend_reasoning(&mut self, detail: &Value) {
        let continues = |last: &&mut Value| {
            detail.get("data").is_none()
                && ["type", "index"].iter().all(|key| last[key] == detail[key])
        };
        let (Some(Value::Object(last)), Some(fields)) = (
            self.reasoning_details.last_mut().filter(continues),
            detail.as_object(),
        ) else {
            return self.reasoning_details.push(detail.clone());
        };
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match (last.entry(key).or_insert(Value::Null), value) {
                (Value::String(text), Value::String(more)) if key == "text" || key == "summary" => {
                    *text += more
                }
                (field, _) => *field = value.clone(),
            }
        }
    }

    /// Some servers send no index, or the same one for every call; a new id tells those apart.
    fn extend_call(&mut self, delta: &Value) {
        // Mistral spells a missing id so.
        let (index, id) = (
            delta["index"].as_u64(),
            delta["id"]
                .as_str()
                .filter(|id| *id != "null")
                .unwrap_or_default(),
        );
        let name = delta["function"]["name"].as_str().unwrap_or_default();
        let continues = |partial: &PartialCall| match id {
            "" => {
                partial.index == index
                    && (name.is_empty() || (index.is_some() && !partial.is_whole()))
            }
            id => partial.index == index && partial.call.id == id,
        };
        let position = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            let id = if id.is_empty() {
                Call::new_id()
            } else {
                id.to_owned()
            };
            let call = Call {
                id,
                name: String::new(),
                arguments: String::new(),
            };
            self.calls.push(PartialCall {
                index,
                call,
                extra_content: None,
            });
            self.calls.len() - 1
        });
        let partial = &mut self.calls[position];
        if partial.call.name.is_empty() {
            name.clone_into(&mut partial.call.name);
        }
        match &delta["function"]["arguments"] {
            object @ Value::Object(_) => partial.call.arguments = object.to_string(),
            fragment => partial.call.arguments += fragment.as_str().unwrap_or_default(),
        }
        partial.extra_content = delta
            .get("extra_content")
            .cloned()
            .or(partial.extra_content.take());
    }

    fn usage(&self, endpoint: &Endpoint) -> Usage {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let usage = Usage {
            input_tokens: count(&self.usage["prompt_tokens"]),
            // Gemini leaves its thinking out of the second count, and bills it.
            output_tokens: count(&self.usage["completion_tokens"]).max(
                count(&self.usage["total_tokens"])
                    .saturating_sub(count(&self.usage["prompt_tokens"])),
            ),
            cached_tokens: count(&self.usage["prompt_tokens_details"]["cached_tokens"]),
            cost_usd: None,
        };
        let usage = endpoint.facts.priced(usage, 0);
        // OpenRouter says what it charged.
        Usage {
            cost_usd: self.usage["cost"]
                .as_f64()
                .filter(|cost| *cost >= 0.0)
                .or(usage.cost_usd),
            ..usage
        }
    }
}

impl PartialCall {
    fn is_whole(&self) -> bool {
        serde_json::from_str::<Map<String, Value>>(&self.call.arguments).is_ok()
    }

    fn verbatim(&self) -> Value {
        // Servers that render a chat template refuse a history whose arguments do not parse.
        let valid = self.is_whole();
        let function = json!({"name": self.call.name, "arguments": if valid { &self.call.arguments } else { "{}" }});
        let mut call = json!({"id": self.call.id, "type": "function", "function": function});
        if let Some(extra) = &self.extra_content {
            call["extra_content"] = extra.clone();
        }
        call
    }
}

impl Assembler for Stream {
    fn event(&mut self, data: &str) -> Result<(), Fault> {
        if data == "[DONE]" {
            self.finish_reason.get_or_insert_default();
        } else {
            self.take(&parse_event(data)?, "delta");
        }
        Ok(())
    }

    fn whole(&mut self, body: &Value) {
        self.finish_reason = body["choices"].is_array().then(String::new);
        self.take(body, "message");
    }

    fn finish(&mut self, endpoint: &Endpoint) -> Result<Reply, Fault> {
        let stop = match self.finish_reason.as_deref() {
            None | Some("error") => return Err(Fault::transient("the stream ended early")),
            Some("content_filter") => {
                return Ok(Reply::refusal(
                    "its content filter stopped the reply",
                    self.usage(endpoint),
                ));
            }
            Some("length") => Stop::CutOff,
            Some("model_length") => Stop::Overflowed,
            Some(_) => Stop::Finished,
        };
        let mut verbatim = json!({"role": "assistant", "content": Some(&self.text).filter(|text| !text.is_empty())});
        if !self.calls.is_empty() {
            verbatim["tool_calls"] = self.calls.iter().map(PartialCall::verbatim).collect();
        }
        if !self.reasoning_details.is_empty() {
            verbatim["reasoning_details"] = std::mem::take(&mut self.reasoning_details).into();
        }
        let calls = self.calls.drain(..).map(|partial| partial.call).collect();
        Ok(Reply {
            text: std::mem::take(&mut self.text),
            calls,
            stop,
            usage: self.usage(endpoint),
            verbatim,
        })
    }
}
