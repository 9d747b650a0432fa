//! The fields at the top of a request that turn a provider's prompt cache on, or help it to hit.
//!
//! Anthropic's markers sit inside the messages, so `anthropic.rs` adds those. Groq, Gemini and local
//! servers cache without being asked, and some of them refuse a field that they do not know.

use serde_json::{Value, json};

use super::conversation::Conversation;
use super::endpoint::Endpoint;
use super::request_error::RequestError;

const FIELD_NAMES: [&str; 4] = [
    "prompt_cache_key",
    "session_id",
    "cache_control",
    "cache control",
];

/// Adds the fields that the endpoint's provider has, unless its server has refused them.
pub fn add_fields(body: &mut Value, endpoint: &Endpoint, conversation: &Conversation) {
    let Some(key_field) = key_field(endpoint) else {
        return;
    };
    body[key_field] = conversation.cache_key().into();
    if endpoint.provider.name == "openrouter" && may_be_claude(&endpoint.model) {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
}

/// Returns whether `error` refuses one of the fields that [`add_fields`] added.
pub fn are_fields_refused(endpoint: &Endpoint, error: &RequestError) -> bool {
    key_field(endpoint).is_some()
        && matches!(error.status, Some(400 | 404 | 422))
        && error.mentions_any(&FIELD_NAMES)
}

/// Requests that have the same value in this field go to the machine that holds their cache.
fn key_field(endpoint: &Endpoint) -> Option<&'static str> {
    match endpoint.provider.name {
        _ if endpoint.observed.refuses_cache_fields => None,
        "openai" | "mistral" => Some("prompt_cache_key"),
        "openrouter" => Some("session_id"),
        _ => None,
    }
}

/// Claude caches only on request, and one of OpenRouter's routers or presets may choose it.
fn may_be_claude(model: &str) -> bool {
    model.contains("claude") || model.starts_with("openrouter/") || model.starts_with('@')
}
