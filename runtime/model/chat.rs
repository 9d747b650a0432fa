//! Writing requests and reading replies in the Chat Completions API.
//!
//! Most providers and local servers speak this protocol, each with a few deviations.

mod reasoning;
mod usage;

use reasoning::Reasoning;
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

const SCHEMA_KEYWORDS_REFUSED_BY_MISTRAL: &[&str] =
    &["$schema", "$id", "strict", "additionalProperties"];

/// Builds the body of a request.
pub fn request_body(endpoint: &Endpoint, conversation: &Conversation) -> Value {
    let is_mistral = endpoint.provider.name == "mistral";
    let is_groq = endpoint.provider.name == "groq";
    let tools: Value = conversation
        .tools
        .iter()
        .map(|tool| tool_definition(tool, is_mistral))
        .collect();

    let mut body = json!({
        "model": endpoint.model,
        "stream": true,
        "tools": tools,
        "messages": messages_for(endpoint, conversation),
    });
    // Mistral refuses fields that it does not know, and Groq reports usage without being asked.
    if !is_mistral && !is_groq {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(max_tokens) = endpoint.max_tokens {
        body["max_tokens"] = max_tokens.into();
    }
    if let Some(effort) = endpoint.effort() {
        body["reasoning_effort"] = json!(effort);
    }
    body
}

fn tool_definition(tool: &ToolSpec, is_mistral: bool) -> Value {
    let refused_keywords = if is_mistral {
        SCHEMA_KEYWORDS_REFUSED_BY_MISTRAL
    } else {
        &[]
    };
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema_without(refused_keywords),
        },
    })
}

fn messages_for(endpoint: &Endpoint, conversation: &Conversation) -> Vec<Value> {
    let is_mistral = endpoint.provider.name == "mistral";
    let is_gemini = endpoint.model.contains("gemini");
    let mut messages = vec![json!({"role": "system", "content": conversation.system_prompt})];
    for turn in &conversation.turns {
        match turn {
            Turn::Assistant(reply) => {
                let mut message = reply.verbatim.clone();
                // Gemini leaves out the content of a reply without text, and may refuse a null.
                if is_gemini && let Some(fields) = message.as_object_mut() {
                    fields.retain(|_, value| !value.is_null());
                }
                messages.push(message);
            }
            Turn::User { results, text } => {
                for result in results {
                    messages.push(json!({
                        "role": "tool",
                        "tool_call_id": result.id,
                        "content": result.output,
                    }));
                }
                let Some(text) = text else { continue };

                // Mistral refuses a user's message that comes straight after a tool's.
                let follows_tool = messages.last().is_some_and(|last| last["role"] == "tool");
                if is_mistral && follows_tool {
                    messages.push(json!({"role": "assistant", "content": "Noted."}));
                }
                messages.push(json!({"role": "user", "content": text}));
            }
        }
    }
    messages
}

/// One fragment of a tool call, as it arrives in a chunk. Its id and name are empty if missing.
struct CallDelta<'a> {
    index: Option<u64>,
    id: &'a str,
    name: &'a str,
    arguments: &'a Value,
    extra_content: Option<&'a Value>,
}

impl<'a> CallDelta<'a> {
    fn parse(delta: &'a Value) -> Self {
        let id = match str_or_empty(&delta["id"]) {
            // Mistral writes a missing id as this string.
            "null" => "",
            id => id,
        };
        Self {
            index: delta["index"].as_u64(),
            id,
            name: str_or_empty(&delta["function"]["name"]),
            arguments: &delta["function"]["arguments"],
            extra_content: delta.get("extra_content"),
        }
    }
}

/// A tool call of which only a part may have arrived.
struct PartialCall {
    index: Option<u64>,
    call: ToolCall,
    /// Gemini puts a signature here, which must be sent back unchanged.
    extra_content: Option<Value>,
}

impl PartialCall {
    fn start(delta: &CallDelta) -> Self {
        let mut partial_call = Self {
            index: delta.index,
            call: ToolCall {
                id: call_id_or_new(delta.id),
                name: String::new(),
                arguments: String::new(),
            },
            extra_content: None,
        };
        partial_call.apply_delta(delta);
        partial_call
    }

    /// Returns whether `delta` belongs to this call. The index alone cannot tell, because some
    /// servers send none, and others send the same one for every call.
    fn is_continued_by(&self, delta: &CallDelta) -> bool {
        if delta.index != self.index {
            return false;
        }
        if !delta.id.is_empty() {
            return delta.id == self.call.id;
        }
        if delta.name.is_empty() {
            return true;
        }
        // A name starts a new call, unless it comes with the index of a call that is unfinished.
        delta.index.is_some() && !self.call.has_valid_arguments()
    }

    fn apply_delta(&mut self, delta: &CallDelta) {
        if self.call.name.is_empty() {
            self.call.name = delta.name.to_owned();
        }
        // Arguments normally come as fragments of JSON text, but some servers send the object.
        if delta.arguments.is_object() {
            self.call.arguments = delta.arguments.to_string();
        } else {
            self.call.arguments += str_or_empty(delta.arguments);
        }
        if let Some(extra_content) = delta.extra_content {
            self.extra_content = Some(extra_content.clone());
        }
    }

    /// Returns the call in the form in which later requests send it back.
    fn to_wire_format(&self) -> Value {
        // Servers that render a chat template refuse a history whose arguments do not parse.
        let arguments = if self.call.has_valid_arguments() {
            &self.call.arguments
        } else {
            "{}"
        };
        let mut call = json!({
            "id": self.call.id,
            "type": "function",
            "function": {"name": self.call.name, "arguments": arguments},
        });
        if let Some(extra_content) = &self.extra_content {
            call["extra_content"] = extra_content.clone();
        }
        call
    }
}

/// Builds a reply from the chunks of the Chat Completions API.
#[derive(Default)]
pub struct ChatAssembler {
    text: String,
    calls: Vec<PartialCall>,
    reasoning: Reasoning,
    reported_usage: Value,
    /// This is `None` until the reply is complete, and empty if it ended without a reason.
    finish_reason: Option<String>,
}

impl ChatAssembler {
    /// Takes a chunk of a stream, where `message_key` is "delta", or a whole response, where it is
    /// "message". The two have the same shape otherwise.
    fn push_chunk(&mut self, chunk: &Value, message_key: &str) {
        let choice = &chunk["choices"][0];
        let message = &choice[message_key];

        self.push_content(&message["content"]);
        for delta in array_or_empty(&message["tool_calls"]) {
            self.push_call_delta(&CallDelta::parse(delta));
        }
        self.reasoning.push(message);
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }

        if let Some(report) = usage::find_report(chunk) {
            self.reported_usage = report.clone();
        }
    }

    /// Content is normally a string, but Mistral may send a list of parts.
    fn push_content(&mut self, content: &Value) {
        if let Some(parts) = content.as_array() {
            for part in parts {
                self.text += str_or_empty(&part["text"]);
            }
        } else {
            self.text += str_or_empty(content);
        }
    }

    fn push_call_delta(&mut self, delta: &CallDelta) {
        let mut calls = self.calls.iter_mut();
        match calls.rfind(|call| call.is_continued_by(delta)) {
            Some(call) => call.apply_delta(delta),
            None => self.calls.push(PartialCall::start(delta)),
        }
    }

    /// Returns the reply as the message that later requests send back.
    fn to_wire_format(&self) -> Value {
        let content = (!self.text.is_empty()).then_some(&self.text);
        let mut message = json!({"role": "assistant", "content": content});
        if !self.calls.is_empty() {
            message["tool_calls"] = self.calls.iter().map(PartialCall::to_wire_format).collect();
        }
        self.reasoning.add_to(&mut message);
        message
    }
}

impl Assembler for ChatAssembler {
    fn push_event(&mut self, data: &str) -> Result<(), RequestError> {
        if data == "[DONE]" {
            self.finish_reason.get_or_insert_default();
        } else {
            self.push_chunk(&parse_event(data)?, "delta");
        }
        Ok(())
    }

    fn push_body(&mut self, body: &Value) {
        // A body with choices is complete, even if it gives no reason for finishing.
        self.finish_reason = body["choices"].is_array().then(String::new);
        self.push_chunk(body, "message");
    }

    fn usage(&self, facts: &Facts) -> Usage {
        usage::read_report(&self.reported_usage, facts)
    }

    fn output_bytes(&self) -> usize {
        let call_bytes: usize = self
            .calls
            .iter()
            .map(|partial| partial.call.byte_count())
            .sum();
        self.text.len() + call_bytes + self.reasoning.byte_count()
    }

    fn finish(&mut self, facts: &Facts) -> Result<Reply, RequestError> {
        let usage = self.usage(facts);
        let stop = match self.finish_reason.as_deref() {
            None | Some("error") => return Err(RequestError::incomplete_stream()),
            Some("content_filter") => return Ok(Reply::refusal(CONTENT_FILTER_REASON, usage)),
            Some("length") => StopReason::CutOff,
            Some("model_length") => StopReason::Overflowed,
            // Gemini gives this reason for a call that it could not parse.
            Some(reason) if reason.ends_with("MALFORMED_FUNCTION_CALL") => StopReason::Malformed,
            Some(_) => StopReason::Finished,
        };

        let verbatim = self.to_wire_format();
        Ok(Reply {
            text: std::mem::take(&mut self.text),
            calls: self.calls.drain(..).map(|partial| partial.call).collect(),
            stop,
            usage,
            verbatim,
        })
    }
}
