//! Checks a request against the rules that the real services enforce, for each protocol.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

const MAX_CACHE_BREAKPOINTS: usize = 4;
const MISTRAL_CALL_ID_LENGTH: usize = 9;

/// Returns the signature of a thinking block that follows the first `message_count` messages.
///
/// Like Anthropic's, it is bound to the system prompt, the tools and those messages, so it stops
/// matching if the product edits the history. Cache markers are left out, since they may move.
pub fn thinking_signature(request: &Value, message_count: usize) -> String {
    let messages = &items(&request["messages"])[..message_count];
    let prefix = json!([request["system"], request["tools"], messages]).to_string();
    let unmarked_prefix = prefix.replace(r#","cache_control":{"type":"ephemeral"}"#, "");

    let mut hasher = DefaultHasher::new();
    unmarked_prefix.hash(&mut hasher);
    hasher.finish().to_string()
}

/// Returns the `reasoning_content` of the message at `position`, for the models that have that
/// field. Only the first reply has any text in it.
pub fn reasoning_content(model: &str, position: usize) -> Option<&'static str> {
    const FIRST_REPLY: usize = 2;
    let has_field = model.starts_with("deepseek") || model.starts_with("kimi");
    has_field.then_some(if position == FIRST_REPLY {
        "Let me look."
    } else {
        ""
    })
}

/// Checks a request in Anthropic's Messages protocol, and returns the first rule that it breaks.
pub fn check_messages(request: &Value) -> Result<(), String> {
    const FIELDS: [&str; 7] = [
        "model",
        "max_tokens",
        "messages",
        "system",
        "tools",
        "stream",
        "output_config",
    ];
    let has_only_known_fields = request
        .as_object()
        .is_some_and(|fields| fields.keys().all(|key| FIELDS.contains(&key.as_str())));
    ensure(has_only_known_fields, "extra inputs are not permitted")?;
    ensure(
        request["model"].is_string() && request["max_tokens"].is_u64(),
        "model and max_tokens are required",
    )?;

    let breakpoints = request.to_string().matches(r#""cache_control":{"#).count();
    ensure(
        breakpoints <= MAX_CACHE_BREAKPOINTS,
        "at most 4 blocks may have cache_control",
    )?;

    for tool in items(&request["tools"]) {
        let is_valid = is_identifier(&tool["name"]) && tool["input_schema"]["type"] == "object";
        ensure(is_valid, "a tool is malformed")?;
    }

    // A reply that the service paused may be sent back as the last message. Tests mark such a
    // reply with the word PAUSED.
    let has_valid_ending = items(&request["messages"])
        .last()
        .is_some_and(|last| last["role"] == "user" || last.to_string().contains("PAUSED"));
    ensure(
        has_valid_ending,
        "the conversation must end with a user message",
    )?;

    check_content_blocks(request)
}

fn check_content_blocks(request: &Value) -> Result<(), String> {
    let mut unanswered_ids: Vec<&Value> = Vec::new();
    for (index, message) in items(&request["messages"]).iter().enumerate() {
        let blocks = items(&message["content"]);
        ensure(!blocks.is_empty(), "messages must have non-empty content")?;

        let answered_ids: Vec<_> = blocks
            .iter()
            .take_while(|block| block["type"] == "tool_result")
            .map(|block| &block["tool_use_id"])
            .collect();
        ensure(
            answered_ids == unanswered_ids,
            "each tool_use needs its tool_result, first in the next message",
        )?;
        unanswered_ids.clear();

        for block in &blocks[answered_ids.len()..] {
            match block["type"].as_str() {
                Some("text") => {
                    let text = block["text"].as_str().unwrap_or_default();
                    ensure(!text.trim().is_empty(), "text blocks must not be blank")?;
                }
                Some("thinking") => {
                    let is_signed = block["signature"] == thinking_signature(request, index);
                    ensure(is_signed, "thinking is bound to a different conversation")?;
                }
                Some("tool_use") => {
                    let is_valid = is_identifier(&block["id"]) && block["input"].is_object();
                    ensure(is_valid, "a tool_use is malformed")?;
                    let has_thinking = blocks[0]["type"] == "thinking";
                    ensure(has_thinking, "the reply's thinking block must be sent back")?;
                    unanswered_ids.push(&block["id"]);
                }
                _ => return Err("unexpected block".into()),
            }
        }
    }
    Ok(())
}

/// Checks a request in the Chat Completions protocol, and returns the first rule that it breaks.
/// The model's name decides which provider's extra rules apply.
pub fn check_chat(request: &Value) -> Result<(), String> {
    let model = request["model"].as_str().ok_or("model is required")?;
    ensure(
        !has_any_field(request, &["temperature"]),
        "temperature is not supported",
    )?;
    // OpenAI's models must be reached through the Responses protocol.
    ensure(
        !model.starts_with("gpt"),
        "Function tools with reasoning_effort are not supported",
    )?;
    if model.starts_with("mistral") {
        let forbidden_fields = ["stream_options", "max_completion_tokens"];
        ensure(
            !has_any_field(request, &forbidden_fields),
            "extra_forbidden",
        )?;
    }
    let is_openrouter = model.starts_with("openrouter/") || model.starts_with("anthropic/");
    ensure(
        is_openrouter || !has_any_field(request, &["session_id", "cache_control"]),
        "only OpenRouter has that field",
    )?;
    ensure(
        model.starts_with("mistral") || !has_any_field(request, &["prompt_cache_key"]),
        "that field is unsupported",
    )?;

    for tool in items(&request["tools"]) {
        let is_function = tool["type"] == "function";
        let takes_object = tool["function"]["parameters"]["type"] == "object";
        ensure(is_function && takes_object, "a tool is malformed")?;
    }

    check_chat_messages(model, items(&request["messages"]))
}

fn check_chat_messages(model: &str, messages: &[Value]) -> Result<(), String> {
    let mut unanswered_ids = VecDeque::new();
    let mut previous_role = &Value::Null;
    for (position, message) in messages.iter().enumerate() {
        let role = &message["role"];
        if role == "tool" {
            let answers_next_call = unanswered_ids.pop_front() == Some(&message["tool_call_id"]);
            ensure(answers_next_call, "a tool message must answer a call")?;
        } else {
            ensure(
                unanswered_ids.is_empty(),
                "each tool call needs its tool message",
            )?;
        }
        if model.starts_with("mistral") && previous_role == "tool" {
            ensure(role != "user", "unexpected role user after role tool")?;
        }

        if model.starts_with("gemini") {
            ensure(
                message.get("content") != Some(&Value::Null),
                "Expected string or list of content parts, got: null",
            )?;
        }

        let calls = items(&message["tool_calls"]);
        ensure(
            message["content"].is_string() || !calls.is_empty(),
            "a message needs content or tool_calls",
        )?;
        if let Some(reasoning) = reasoning_content(model, position) {
            ensure(
                calls.is_empty() || message["reasoning_content"] == reasoning,
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
            )?;
        }
        for call in calls {
            check_chat_call(model, call)?;
            unanswered_ids.push_back(&call["id"]);
        }
        previous_role = role;
    }

    ensure(
        unanswered_ids.is_empty() && previous_role != "assistant",
        "the conversation must end with a user or tool message",
    )
}

fn check_chat_call(model: &str, call: &Value) -> Result<(), String> {
    let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
    let is_json = serde_json::from_str::<Value>(arguments).is_ok();
    ensure(is_json, "arguments must be JSON text")?;

    if model.starts_with("mistral") {
        let id = call["id"].as_str().unwrap_or_default();
        ensure(
            id.len() == MISTRAL_CALL_ID_LENGTH,
            "an id has nine letters and digits",
        )?;
    }
    if model.starts_with("gemini") {
        // The fake uses a call's id as its signature.
        let signature = &call["extra_content"]["google"]["thought_signature"];
        ensure(
            *signature == call["id"],
            "a call lacks its thought_signature",
        )?;
    }
    Ok(())
}

/// Checks a request in OpenAI's Responses protocol, and returns the first rule that it breaks.
pub fn check_responses(request: &Value) -> Result<(), String> {
    let unknown_fields = ["messages", "max_tokens", "temperature", "stream_options"];
    ensure(
        !has_any_field(request, &unknown_fields),
        "unknown parameter",
    )?;

    for tool in items(&request["tools"]) {
        let is_valid = is_identifier(&tool["name"]) && tool["parameters"]["type"] == "object";
        ensure(is_valid, "a tool is malformed")?;
        ensure(
            tool["strict"] == false,
            "a strict tool requires all its properties",
        )?;
    }

    check_input_items(items(&request["input"]))
}

fn check_input_items(input: &[Value]) -> Result<(), String> {
    let mut unanswered_ids = VecDeque::new();
    let mut has_reasoning = false;
    for item in input {
        match item["type"].as_str() {
            Some("reasoning") => {
                // The fake uses an item's id as its encrypted content.
                let has_content = item["encrypted_content"] == item["id"];
                ensure(has_content, "an item was not found, as none is stored")?;
                has_reasoning = true;
            }
            Some("message") => ensure(has_reasoning, "a message came without its reasoning item")?,
            Some("function_call") => {
                ensure(
                    has_reasoning,
                    "a function_call came without its reasoning item",
                )?;
                // llama.cpp refuses arguments that do not parse.
                let arguments = item["arguments"].as_str().unwrap_or_default();
                let is_json = serde_json::from_str::<Value>(arguments).is_ok();
                ensure(is_json, "arguments must be JSON text")?;
                unanswered_ids.push_back(&item["call_id"]);
            }
            Some("function_call_output") => {
                let answers_next_call = unanswered_ids.pop_front() == Some(&item["call_id"]);
                ensure(answers_next_call, "no call was found for an output")?;
                has_reasoning = false;
            }
            _ => ensure(
                item["role"] == "user" && unanswered_ids.is_empty(),
                "no output was found for a call",
            )?,
        }
    }
    ensure(unanswered_ids.is_empty(), "no output was found for a call")
}

fn ensure(condition: bool, message: &str) -> Result<(), String> {
    if condition {
        Ok(())
    } else {
        Err(message.to_owned())
    }
}

/// Returns the items of an array. Any other value has none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn has_any_field(request: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| request.get(name).is_some())
}

fn is_identifier(value: &Value) -> bool {
    let name = value.as_str().unwrap_or_default();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    !name.is_empty() && name.chars().all(is_allowed)
}
