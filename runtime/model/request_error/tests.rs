//! Tests that each provider's errors are understood, and explained with the right hint.

use serde_json::json;

use super::*;
use crate::failure::{Failure, FailureKind};
use crate::model::{Endpoint, PROVIDERS};

/// Returns what the user is told when `error` comes from the provider called `provider_name`.
fn failure_at(provider_name: &str, error: &RequestError) -> Failure {
    let provider = PROVIDERS
        .iter()
        .find(|provider| provider.name == provider_name);
    let endpoint = Endpoint {
        provider: provider.unwrap(),
        model: String::new(),
        base_url: String::new(),
        key: None,
        max_tokens: None,
        anthropic_version: None,
        facts: Default::default(),
    };
    Failure::from_error(&endpoint.describe_error(error))
}

#[test]
fn every_providers_overflow_becomes_a_reply() {
    for (status, body) in [
        (
            Some(400),
            json!({"error": {"message": "prompt is too long: 2 > 1"}}),
        ),
        (
            Some(400),
            json!({"error": {"message": "thinking is bound to a different conversation"}}),
        ),
        (
            None,
            json!({"type": "error", "code": "context_length_exceeded", "message": "Too long"}),
        ),
        (
            Some(400),
            json!([{"error": {"message": "It exceeds the maximum number of tokens allowed"}}]),
        ),
        (
            Some(400),
            json!({"error": {"type": "exceed_context_size_error", "message": "No room"}}),
        ),
    ] {
        let error = RequestError::from_body(status, &body.to_string());
        let reply = error.to_recoverable_reply().unwrap();
        assert_eq!(reply.stop, StopReason::Overflowed, "{body}");
    }
}

#[test]
fn a_permanent_error_in_any_shape_is_shown_with_its_remedy() {
    for (provider, status, body, expected) in [
        (
            "openai",
            Some(429),
            json!({"error": {"code": "insufficient_quota", "message": "None left"}}),
            "Add credit",
        ),
        (
            "mistral",
            Some(400),
            json!({"object": "error", "message": "Flat", "code": "3230"}),
            "(400): Flat",
        ),
        (
            "gemini",
            Some(400),
            json!([{"error": {"message": "Listed"}}]),
            "(400): Listed",
        ),
        (
            "openrouter",
            None,
            json!({"error": {"code": 402, "message": "Poor"}}),
            "Add credit",
        ),
        (
            "openrouter",
            None,
            json!({"error": {"code": 403, "message": "Flagged"}}),
            "moderation",
        ),
        (
            "llamacpp",
            Some(500),
            json!({"error": {"code": 500, "message": "tools param requires --jinja flag"}}),
            "Start llama-server with --jinja",
        ),
    ] {
        let error = RequestError::from_body(status, &body.to_string());
        assert!(!error.is_transient, "{body}");
        assert!(error.to_recoverable_reply().is_none(), "{body}");

        let failure = failure_at(provider, &error);
        let output = format!("{} {}", failure.message, failure.hint.unwrap());
        assert_eq!(failure.kind, FailureKind::External);
        assert!(output.contains(expected), "{output}");
    }
}
