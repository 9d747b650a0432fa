//! Tests which answers to the check prove that a call would fail.

use serde_json::json;

use super::*;
use crate::model::Effort;

fn error(status: u16, message: &str) -> RequestError {
    let body = json!({"error": {"message": message}});
    RequestError::from_body(Some(status), &body.to_string())
}

fn kind_of(finding: &Finding) -> &'static str {
    match finding {
        Finding::Passed(_) => "passed",
        Finding::Unlisted(_) => "unlisted",
        Finding::Doubtful(_) => "doubtful",
        Finding::Refused(_) => "refused",
    }
}

#[test]
fn only_an_error_that_blames_the_key_is_a_refusal() {
    let no_workspace = "This key is not scoped to a workspace, so send anthropic-workspace-id";
    for (model, status, message, expected) in [
        ("anthropic/a", 401, "Unauthorized", "doubtful"),
        ("gemini/a", 400, "API key not valid.", "refused"),
        ("anthropic/a", 400, no_workspace, "refused"),
        ("local/a", 401, "Invalid API Key", "refused"),
        ("local/a", 401, "Unauthorized", "doubtful"),
        ("local/a", 400, "What?", "doubtful"),
        ("openai/a", 403, "Forbidden", "doubtful"),
        ("openai/a", 503, "Down", "doubtful"),
        ("openai/a", 401, "Missing scopes: api.model.read", "passed"),
        (
            "local/a",
            403,
            "Key not allowed to call this route",
            "passed",
        ),
        ("openai/a", 429, "Slow down", "passed"),
        ("local/a", 404, "Not found", "passed"),
        ("local/a", 501, "Unsupported method", "passed"),
    ] {
        let finding = judge_error(&Endpoint::named(model), &error(status, message));
        assert_eq!(kind_of(&finding), expected, "{model}: {status} {message}");
    }
}

#[test]
fn the_status_401_is_enough_only_from_a_hosted_provider_itself() {
    for (model, expected) in [("mistral/a", "refused"), ("ollama/a", "doubtful")] {
        let mut endpoint = Endpoint::named(model);
        endpoint.base_url = endpoint.provider.base_url.unwrap().into();
        let finding = judge_error(&endpoint, &error(401, "Unauthorized"));
        assert_eq!(kind_of(&finding), expected, "{model}");
    }
}

#[test]
fn a_retired_model_is_refused_and_a_deprecated_one_is_not() {
    for (lifecycle, expected) in [("retired", "refused"), ("deprecated", "passed")] {
        let entry = json!({"id": "a", "lifecycle": lifecycle});
        let finding = judge_entry(&Endpoint::named("anthropic/a"), &entry);
        assert_eq!(kind_of(&finding), expected);
    }
}

#[test]
fn a_gateway_or_a_missing_route_is_not_taken_for_a_missing_model() {
    let gateway = Endpoint::named("openai/Nope");
    let provider = Endpoint {
        base_url: gateway.provider.base_url.unwrap().into(),
        ..gateway.clone()
    };
    for (endpoint, status, message, is_unknown) in [
        (&gateway, 404, "model: Nope", true),
        (&gateway, 404, "The model Nope is not accessible", false),
        (&provider, 404, "Model is not found: models/Nope", true),
        (&provider, 404, "Not Found", false),
        (&provider, 404, "Invalid URL (GET /v1/models/Nope)", false),
        (&provider, 403, "No access to the model Nope", false),
    ] {
        let says_so = says_model_is_unknown(endpoint, &error(status, message));
        assert_eq!(says_so, is_unknown, "{message}");
    }
}

#[test]
fn an_effort_is_refused_only_if_the_provider_says_that_the_model_lacks_it() {
    let mut endpoint = Endpoint::named("anthropic/a");
    endpoint.reasoning_effort = Some(Effort::Max);
    for (support, expected) in [
        (json!({"supported": false}), "refused"),
        (
            json!({"supported": true, "max": {"supported": false}}),
            "refused",
        ),
        (
            json!({"supported": true, "max": {"supported": true}}),
            "passed",
        ),
        (json!(null), "passed"),
    ] {
        let entry = json!({"capabilities": {"effort": support}});
        assert_eq!(
            kind_of(&judge_entry(&endpoint, &entry)),
            expected,
            "{entry}"
        );
    }
}
