//! Tests that each provider's errors are understood, and explained with the right hint.

use serde_json::json;

use super::*;
use crate::failure::{Failure, FailureKind};
use crate::model::Endpoint;
use crate::model::explain::explain;

/// Returns what the user is told when `error` comes from the provider called `provider_name`.
fn failure_at(provider_name: &str, error: &RequestError) -> Failure {
    let endpoint = Endpoint::named(&format!("{provider_name}/any"));
    Failure::from_error(&explain(&endpoint, error))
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
        (
            Some(429),
            json!({"error": {"message": "Request too large on tokens per min (TPM): Limit 30000"}}),
        ),
        (
            Some(400),
            json!({"error": {"code": "invalid_encrypted_content", "message": "Not verified"}}),
        ),
        (
            Some(400),
            json!({"error": {"metadata": {"raw": "Corrupted thought signature."}}}),
        ),
        (
            Some(400),
            json!({"error": {"metadata": {"raw": "Invalid signature in thinking block"}}}),
        ),
        (
            Some(400),
            json!({"error": {"message": "input length and `max_tokens` exceed context limit"}}),
        ),
        (
            Some(400),
            json!({"message": "The input (9 tokens) is longer than the model's context length"}),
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

#[test]
fn a_rate_limit_or_an_overload_is_told_from_an_outage_wherever_it_arrives() {
    let rate_limit = Some(Setback::RateLimit { wait: None });
    let outage = Some(Setback::OUTAGE);
    for (status, error, expected) in [
        (None, json!({"type": "rate_limit_error"}), rate_limit),
        (None, json!({"code": "429"}), rate_limit),
        (None, json!({"status": "RESOURCE_EXHAUSTED"}), rate_limit),
        (
            None,
            json!({"type": "invalid_request_error", "code": "rate_limit_exceeded"}),
            rate_limit,
        ),
        (None, json!({"type": "overloaded_error"}), rate_limit),
        (Some(529), json!({"type": "overloaded_error"}), rate_limit),
        (
            Some(503),
            json!({"message": "The model is overloaded."}),
            rate_limit,
        ),
        (
            Some(429),
            json!({"message": "Rate limit reached (OTPM): Limit 1000"}),
            rate_limit,
        ),
        (
            Some(429),
            json!({"code": "insufficient_quota", "message": "Allocated quota exceeded."}),
            rate_limit,
        ),
        (
            Some(429),
            json!({"code": "insufficient_quota", "message": "See /error-code#token-limit"}),
            rate_limit,
        ),
        (Some(402), json!({"message": "Needs more credits"}), None),
        (None, json!({"code": "bio_policy"}), None),
        (None, json!({"code": "misalignment_policy_violation"}), None),
        (None, json!({"code": "data_residency_mismatch"}), None),
        (None, json!({"code": "server_error"}), outage),
        (Some(500), json!({"type": "api_error"}), outage),
        (None, json!({"type": "authentication_error"}), None),
    ] {
        let body = json!({"error": error}).to_string();
        let setback = RequestError::from_body(status, &body).setback();
        assert_eq!(setback, expected, "{body}");
    }
}

#[test]
fn a_lack_of_credit_is_not_taken_for_a_rate_limit() {
    for error in [
        json!({"code": "credit_balance_exhausted"}),
        json!({"code": "billing_not_active"}),
        json!({"code": "project_spend_limit_exceeded"}),
        json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
        json!({"details": {"error_code": "contract_spend_limit_reached"}}),
        json!({"message": "You have reached your specified API usage limits."}),
        json!({"message": "Your prepayment credits are depleted."}),
    ] {
        let body = json!({"error": error}).to_string();
        let error = RequestError::from_body(Some(429), &body);

        assert_eq!(error.setback(), None, "{body}");
        let hint = failure_at("openai", &error).hint.unwrap();
        assert!(hint.contains("Add credit"), "{body}");
    }
}

#[test]
fn a_limit_that_outlasts_a_wait_is_not_retried() {
    for (message, expected_hint) in [
        (
            "on tokens per day (TPD): Limit 200000. Please try again in 7m12s.",
            "daily quota",
        ),
        ("Rate limit exceeded: free-models-per-day.", "daily quota"),
        (
            "GenerateRequestsPerDayPerProjectPerModel-FreeTier",
            "daily quota",
        ),
        (
            "Request too large for model `a` (OTPM): Limit 100",
            "plan is too small",
        ),
    ] {
        let body = json!({"error": {"message": message}}).to_string();
        let error = RequestError::from_body(Some(429), &body);

        assert_eq!(error.setback(), None, "{message}");
        let hint = failure_at("groq", &error).hint.unwrap();
        assert!(hint.contains(expected_hint), "{hint}");
    }
}
