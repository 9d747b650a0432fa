//! The requests that the real services refuse.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

fn rule(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(otherwise.to_owned())
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_identifier(value: &Value) -> bool {
    value.as_str().is_some_and(|name| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    })
}

/// Binds a thinking block to the system prompt, the tools and the first `count` messages.
pub fn signature(request: &Value, count: usize) -> String {
    let prefix = json!([
        request["system"],
        request["tools"],
        list(&request["messages"])[..count]
    ])
    .to_string();
    let mut hasher = DefaultHasher::new();
    prefix
        .replace(r#","cache_control":{"type":"ephemeral"}"#, "")
        .hash(&mut hasher);
    hasher.finish().to_string()
}

pub fn messages(request: &Value) -> Result<(), String> {
    let known = [
        "model",
        "max_tokens",
        "messages",
        "system",
        "tools",
        "stream",
    ];
    rule(
        request
            .as_object()
            .is_some_and(|fields| fields.keys().all(|key| known.contains(&&**key))),
        "extra inputs are not permitted",
    )?;
    rule(
        request["model"].is_string() && request["max_tokens"].is_u64(),
        "model and max_tokens are required",
    )?;
    rule(
        request.to_string().matches(r#""cache_control":{"#).count() <= 4,
        "at most 4 blocks may have cache_control",
    )?;
    let valid_tool =
        |tool: &Value| is_identifier(&tool["name"]) && tool["input_schema"]["type"] == "object";
    rule(
        list(&request["tools"]).iter().all(valid_tool),
        "a tool is malformed",
    )?;
    let messages = list(&request["messages"]);
    let is_paused = |last: &Value| last.to_string().contains("PAUSED");
    rule(
        messages
            .last()
            .is_some_and(|last| last["role"] == "user" || is_paused(last)),
        "the conversation must end with a user message",
    )?;

    let mut unanswered: Vec<&Value> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let blocks = list(&message["content"]);
        rule(!blocks.is_empty(), "messages must have non-empty content")?;
        let results: Vec<_> = blocks
            .iter()
            .take_while(|block| block["type"] == "tool_result")
            .map(|block| &block["tool_use_id"])
            .collect();
        rule(
            results == unanswered,
            "each tool_use needs its tool_result, first in the next message",
        )?;
        unanswered.clear();
        for block in &blocks[results.len()..] {
            match block["type"].as_str() {
                Some("text") => rule(
                    block["text"]
                        .as_str()
                        .is_some_and(|text| !text.trim().is_empty()),
                    "text blocks must not be blank",
                )?,
                Some("thinking") => rule(
                    block["signature"] == signature(request, index),
                    "thinking is bound to a different conversation",
                )?,
                Some("tool_use") => {
                    rule(
                        is_identifier(&block["id"]) && block["input"].is_object(),
                        "a tool_use is malformed",
                    )?;
                    rule(
                        blocks[0]["type"] == "thinking",
                        "the reply's thinking block must be sent back",
                    )?;
                    unanswered.push(&block["id"]);
                }
                _ => return Err("unexpected block".into()),
            }
        }
    }
    Ok(())
}

pub fn chat(request: &Value) -> Result<(), String> {
    let model = request["model"].as_str().ok_or("model is required")?;
    let mistral = model.starts_with("mistral");
    rule(
        request.get("temperature").is_none(),
        "temperature is not supported",
    )?;
    rule(
        !model.starts_with("gpt"),
        "Function tools with reasoning_effort are not supported",
    )?;
    rule(
        !mistral
            || ["stream_options", "max_completion_tokens"]
                .iter()
                .all(|key| request.get(key).is_none()),
        "extra_forbidden",
    )?;
    let valid_tool = |tool: &Value| {
        tool["type"] == "function" && tool["function"]["parameters"]["type"] == "object"
    };
    rule(
        list(&request["tools"]).iter().all(valid_tool),
        "a tool is malformed",
    )?;

    let (mut unanswered, mut previous): (Vec<&Value>, _) = (Vec::new(), &Value::Null);
    for message in list(&request["messages"]) {
        if message["role"] == "tool" {
            rule(
                unanswered.first() == Some(&&message["tool_call_id"]),
                "a tool message must answer a call",
            )?;
            unanswered.remove(0);
        } else {
            rule(
                unanswered.is_empty(),
                "each tool call needs its tool message",
            )?;
            rule(
                !mistral || message["role"] != "user" || previous != "tool",
                "unexpected role user after role tool",
            )?;
        }
        let calls = list(&message["tool_calls"]);
        rule(
            message["content"].is_string() || !calls.is_empty(),
            "a message needs content or tool_calls",
        )?;
        for call in calls {
            let arguments = call["function"]["arguments"]
                .as_str()
                .and_then(|text| serde_json::from_str::<Value>(text).ok());
            rule(arguments.is_some(), "arguments must be JSON text")?;
            rule(
                !mistral || call["id"].as_str().is_some_and(|id| id.len() == 9),
                "an id has nine letters and digits",
            )?;
            let signature = &call["extra_content"]["google"]["thought_signature"];
            rule(
                !model.starts_with("gemini") || *signature == call["id"],
                "a call lacks its thought_signature",
            )?;
            unanswered.push(&call["id"]);
        }
        previous = &message["role"];
    }
    rule(
        unanswered.is_empty() && previous != "assistant",
        "the conversation must end with a user or tool message",
    )
}

pub fn responses(request: &Value) -> Result<(), String> {
    let unknown = ["messages", "max_tokens", "temperature", "stream_options"];
    rule(
        unknown.iter().all(|key| request.get(key).is_none()),
        "unknown parameter",
    )?;
    let valid_tool =
        |tool: &Value| is_identifier(&tool["name"]) && tool["parameters"]["type"] == "object";
    rule(
        list(&request["tools"]).iter().all(valid_tool),
        "a tool is malformed",
    )?;
    rule(
        list(&request["tools"])
            .iter()
            .all(|tool| tool["strict"] == false),
        "a strict tool requires all its properties",
    )?;

    let (mut unanswered, mut has_reasoned): (Vec<&Value>, _) = (Vec::new(), false);
    for item in list(&request["input"]) {
        match item["type"].as_str() {
            Some("reasoning") => {
                rule(
                    item["encrypted_content"] == item["id"],
                    "an item was not found, as none is stored",
                )?;
                has_reasoned = true;
            }
            Some("message") => rule(has_reasoned, "a message came without its reasoning item")?,
            Some("function_call") => {
                rule(
                    has_reasoned,
                    "a function_call came without its reasoning item",
                )?;
                unanswered.push(&item["call_id"]);
            }
            Some("function_call_output") => {
                rule(
                    unanswered.first() == Some(&&item["call_id"]),
                    "no call was found for an output",
                )?;
                unanswered.remove(0);
                has_reasoned = false;
            }
            _ => rule(
                item["role"] == "user" && unanswered.is_empty(),
                "no output was found for a call",
            )?,
        }
    }
    rule(unanswered.is_empty(), "no output was found for a call")
}
