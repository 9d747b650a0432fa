//! Collecting the reasoning in a Chat Completions reply, so that later requests can send it back.
//!
//! Each provider has its own field for it. A server gets back only the fields that it sent.

use serde_json::{Map, Value, json};

use crate::model::assembler::{array_or_empty, str_or_empty};

/// The reasoning of one reply, of which only a part may have arrived.
#[derive(Default)]
pub struct Reasoning {
    /// DeepSeek and Kimi refuse a history that lacks this, even where it was empty.
    reasoning_content: Option<String>,
    /// Groq, Ollama, OpenRouter and vLLM use this name.
    reasoning: Option<String>,
    /// OpenRouter sends these blocks of signed or encrypted reasoning.
    details: Vec<Value>,
    /// Gemini puts the signature of a reply without calls here.
    extra_content: Option<Value>,
    /// Mistral sends its thinking as parts of the content.
    thinking_parts: Vec<Value>,
}

impl Reasoning {
    /// Takes a whole message, or one delta of it.
    pub fn push(&mut self, message: &Value) {
        if let Some(fragment) = message.get("reasoning_content") {
            *self.reasoning_content.get_or_insert_default() += str_or_empty(fragment);
        }
        if let Some(fragment) = message["reasoning"].as_str() {
            *self.reasoning.get_or_insert_default() += fragment;
        }
        for detail in array_or_empty(&message["reasoning_details"]) {
            self.push_detail(detail);
        }
        if message["extra_content"].is_object() {
            self.extra_content = Some(message["extra_content"].clone());
        }
        for part in array_or_empty(&message["content"]) {
            if part["type"] == "thinking" {
                self.push_thinking_part(part);
            }
        }
    }

    /// A block's text arrives in fragments, and its signature in the last of them.
    fn push_detail(&mut self, detail: &Value) {
        if let Some(last_block) = self.details.last_mut()
            && is_same_block(last_block, detail)
            && let Some(block) = last_block.as_object_mut()
            && let Some(fragment) = detail.as_object()
        {
            merge_fragment(block, fragment);
        } else {
            self.details.push(detail.clone());
        }
    }

    /// Fragments are joined into one part, until a signature ends that part.
    fn push_thinking_part(&mut self, fragment: &Value) {
        let mut text = String::new();
        let open_part = self
            .thinking_parts
            .pop_if(|part| part["signature"].is_null());
        for part in open_part.iter().chain([fragment]) {
            for chunk in array_or_empty(&part["thinking"]) {
                text += str_or_empty(&chunk["text"]);
            }
        }

        let mut part = json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
        if fragment["signature"].is_string() {
            part["signature"] = fragment["signature"].clone();
        }
        self.thinking_parts.push(part);
    }

    /// Returns the length of the reasoning. A server may send the same text in several fields.
    pub fn byte_count(&self) -> usize {
        let texts = self.reasoning_content.iter().chain(&self.reasoning);
        let blocks = self.details.iter().chain(&self.thinking_parts);
        let block_bytes = blocks.map(|block| block.to_string().len()).sum();
        texts.map(String::len).fold(block_bytes, usize::max)
    }

    /// Adds the reasoning to `message`, which is the reply as later requests send it back.
    pub fn add_to(&self, message: &mut Value) {
        if let Some(text) = &self.reasoning_content {
            message["reasoning_content"] = json!(text);
        }
        if let Some(text) = &self.reasoning {
            message["reasoning"] = json!(text);
        }
        if !self.details.is_empty() {
            message["reasoning_details"] = json!(self.details);
        }
        if let Some(extra_content) = &self.extra_content {
            message["extra_content"] = extra_content.clone();
        }
        if !self.thinking_parts.is_empty() {
            let mut parts = self.thinking_parts.clone();
            if let Some(text) = message["content"].as_str() {
                parts.push(json!({"type": "text", "text": text}));
            }
            message["content"] = parts.into();
        }
    }
}

fn is_same_block(block: &Value, detail: &Value) -> bool {
    // Encrypted reasoning has `data`, and always arrives whole.
    let is_encrypted = detail.get("data").is_some();
    !is_encrypted && block["type"] == detail["type"] && block["index"] == detail["index"]
}

/// Appends the text of `fragment` to that of `block`. Its other fields replace the block's.
fn merge_fragment(block: &mut Map<String, Value>, fragment: &Map<String, Value>) {
    for (key, value) in fragment {
        if value.is_null() {
            continue;
        }
        if matches!(key.as_str(), "text" | "summary")
            && let Some(Value::String(text)) = block.get_mut(key)
            && let Some(addition) = value.as_str()
        {
            text.push_str(addition);
        } else {
            block.insert(key.clone(), value.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_gets_back_the_fields_that_it_sent() {
        let signature = json!({"extra_content": {"google": {"thought_signature": "s"}}});
        let thinking = |text: &str, signature: Option<&str>| {
            let chunks = json!([{"type": "text", "text": text}]);
            json!({"content": [{"type": "thinking", "thinking": chunks, "signature": signature}]})
        };
        for (deltas, expected) in [
            (json!([{"content": "a", "reasoning": null}]), json!({})),
            (
                json!([{"reasoning": "a"}, {"reasoning": "b"}]),
                json!({"reasoning": "ab"}),
            ),
            (
                json!([{"reasoning_content": null}]),
                json!({"reasoning_content": ""}),
            ),
            (
                json!([{"reasoning_content": "a"}, {"reasoning_content": null}]),
                json!({"reasoning_content": "a"}),
            ),
            (json!([signature, {}]), signature.clone()),
            (
                json!([thinking("a", None), thinking("b", Some("s"))]),
                thinking("ab", Some("s")),
            ),
        ] {
            let mut reasoning = Reasoning::default();
            for delta in array_or_empty(&deltas) {
                reasoning.push(delta);
            }
            let mut message = json!({});
            reasoning.add_to(&mut message);
            assert_eq!(message, expected, "{deltas}");
        }
    }
}
