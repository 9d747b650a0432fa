//! The chat-completions protocol, which most providers and local servers speak.

use serde_json::{Map, Value, json};

use super::fault::Fault;
use super::transport::{Assembler, parse_event};
use super::{Call, Conversation, Endpoint, Reply, Stop, Turn, Usage};

pub fn request(client: &reqwest::Client, endpoint: &Endpoint, conversation: &Conversation) -> reqwest::RequestBuilder {
    // Mistral refuses fields that it does not know, and a user's message straight after a tool's.
    let is_mistral = endpoint.provider.name == "mistral";
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for turn in &conversation.turns {
        match turn {
            Turn::Assistant(reply) => messages.push(reply.verbatim.clone()),
            Turn::User { results, text } => {
                messages
                    .extend(results.iter().map(|r| json!({"role": "tool", "tool_call_id": r.id, "content": r.output})));
                if is_mistral && text.is_some() && messages.last().is_some_and(|last| last["role"] == "tool") {
                    messages.push(json!({"role": "assistant", "content": "Noted."}));
                }
                messages.extend(text.iter().map(|text| json!({"role": "user", "content": text})));
            }
        }
    }
    let tools = conversation.tools.iter().map(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
        json!({"type": "function", "function": function})
    });
    let mut body =
        json!({"model": endpoint.model, "stream": true, "tools": tools.collect::<Value>(), "messages": messages});
    if !is_mistral {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(limit) = endpoint.max_tokens {
        body[if endpoint.provider.name == "openai" { "max_completion_tokens" } else { "max_tokens" }] = limit.into();
    }

    authorised(client.post(format!("{}/chat/completions", endpoint.base_url)), endpoint).body(body.to_string())
}

pub fn authorised(request: reqwest::RequestBuilder, endpoint: &Endpoint) -> reqwest::RequestBuilder {
    match &endpoint.key {
        Some(key) => request.bearer_auth(key.expose()),
        None => request,
    }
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
    usage: Value,
    finish_reason: Option<String>,
}

impl Stream {
    /// `part` is `delta` in a stream, and `message` otherwise.
    fn take(&mut self, chunk: &Value, part: &str) {
        let choice = &chunk["choices"][0];
        match &choice[part]["content"] {
            Value::Array(pieces) => self.text.extend(pieces.iter().filter_map(|piece| piece["text"].as_str())),
            content => self.text += content.as_str().unwrap_or_default(),
        }
        for delta in choice[part]["tool_calls"].as_array().into_iter().flatten() {
            self.extend_call(delta);
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].clone();
        }
    }

    /// Some servers send no index, or the same one for every call; a new id tells those apart.
    fn extend_call(&mut self, delta: &Value) {
        let (index, id) = (delta["index"].as_u64(), delta["id"].as_str().unwrap_or_default());
        let name = delta["function"]["name"].as_str().unwrap_or_default();
        let continues = |partial: &PartialCall| match id {
            "" => partial.index == index && (index.is_some() || name.is_empty()),
            id => partial.index == index && partial.call.id == id,
        };
        let position = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            let id = if id.is_empty() { Call::new_id() } else { id.to_owned() };
            let call = Call { id, name: String::new(), arguments: String::new() };
            self.calls.push(PartialCall { index, call, extra_content: None });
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
        partial.extra_content = delta.get("extra_content").cloned().or(partial.extra_content.take());
    }

    fn usage(&self, endpoint: &Endpoint) -> Usage {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let usage = Usage {
            input_tokens: count(&self.usage["prompt_tokens"]),
            output_tokens: count(&self.usage["completion_tokens"]),
            cached_tokens: count(&self.usage["prompt_tokens_details"]["cached_tokens"]),
            cost_usd: None,
        };
        Usage {
            cost_usd: endpoint.price.filter(|_| self.usage.is_object()).map(|price| price.cost(&usage, 0)),
            ..usage
        }
    }
}

impl PartialCall {
    fn verbatim(&self) -> Value {
        // Servers that render a chat template refuse a history whose arguments do not parse.
        let valid = serde_json::from_str::<Map<String, Value>>(&self.call.arguments).is_ok();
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
            Some("content_filter") => return Err(Fault::lasting("the provider's content filter stopped the reply")),
            Some("length" | "model_length") => Stop::CutOff,
            Some(_) => Stop::Finished,
        };
        let mut verbatim = json!({"role": "assistant", "content": Some(&self.text).filter(|text| !text.is_empty())});
        if !self.calls.is_empty() {
            verbatim["tool_calls"] = self.calls.iter().map(PartialCall::verbatim).collect();
        }
        let calls = self.calls.drain(..).map(|partial| partial.call).collect();
        Ok(Reply { text: std::mem::take(&mut self.text), calls, stop, usage: self.usage(endpoint), verbatim })
    }
}
