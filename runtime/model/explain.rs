//! Telling the user why a request to a model failed, and what to do next.

use std::time::Duration;

use super::endpoint::{ANTHROPIC_WORKSPACE_HEADER, Endpoint};
use super::rate_limit::LastingLimit;
use super::request_error::{LLAMACPP_TEMPLATE_FLAG, RequestError};
use crate::failure::FailureKind;
use crate::network::Setback;

/// Gemini answers a wrong key with 400, so the status alone does not tell.
pub const WRONG_KEY_PHRASES: [&str; 9] = [
    "invalid_api_key",
    "api_key_invalid",
    "invalid api key",
    "invalid x-api-key",
    "incorrect api key",
    "api key not valid",
    "api key expired",
    "pass a valid api key",
    "authentication fails",
];

const RESUME: &str = "go on with `patchproof runs resume`";

/// Converts a failed request into an error for the user, with a hint.
pub fn explain(endpoint: &Endpoint, error: &RequestError) -> anyhow::Error {
    FailureKind::External.error(describe(endpoint, error), hint_for(endpoint, error))
}

/// Explains a request that was given up although the provider had named a `wait`.
pub fn explain_long_wait(
    endpoint: &Endpoint,
    error: &RequestError,
    wait: Duration,
    is_past_deadline: bool,
) -> anyhow::Error {
    let whole_seconds = jiff::SignedDuration::from_secs(wait.as_secs_f64().ceil() as i64);
    let mut message = format!(
        "{}; it asks for a wait of {whole_seconds:#}",
        describe(endpoint, error).trim_end_matches('.')
    );
    if is_past_deadline {
        message += ", which is more than the run has left of --max-minutes";
    }
    FailureKind::External.error(message, format!("Wait that long, and then {RESUME}."))
}

/// Does what [`explain`] does, for a request to the embedding model.
pub fn explain_embedding_failure(endpoint: &Endpoint, error: &RequestError) -> anyhow::Error {
    let hint = match error.status {
        Some(401 | 403) => format!("Check the key for {}.", endpoint.base_url),
        Some(402 | 429) => "Check the account's credit and limits.".into(),
        _ => format!(
            "Check EMBEDDING_MODEL, and that {} serves {}.",
            endpoint.base_url, endpoint.model
        ),
    };
    FailureKind::External.error(describe(endpoint, error), hint)
}

fn describe(endpoint: &Endpoint, error: &RequestError) -> String {
    let status = match error.status {
        Some(status) => format!(" ({status})"),
        None => String::new(),
    };
    format!(
        "the request to {} failed{status}: {}",
        endpoint.provider.name, error.message
    )
}

fn hint_for(endpoint: &Endpoint, error: &RequestError) -> String {
    hint_for_limit(error)
        .or_else(|| hint_from_wording(endpoint, error))
        .unwrap_or_else(|| hint_from_status(endpoint, error))
}

fn hint_for_limit(error: &RequestError) -> Option<String> {
    match (error.lasting_limit, error.setback()) {
        (Some(LastingLimit::DailyQuota), _) => Some(format!(
            "The daily quota is used up. Once it is renewed or raised, {RESUME}. \
             Or choose another model with --model."
        )),
        (Some(LastingLimit::OutputTokens(limit)), _) => Some(format!(
            "The account's plan is too small for this model, at {limit} output tokens a minute. \
             Raise the plan, or choose another model with --model."
        )),
        (_, Some(Setback::RateLimit { .. })) => Some(format!(
            "The provider takes no more requests for now. Wait a while, and then {RESUME}."
        )),
        _ => None,
    }
}

fn hint_from_wording(endpoint: &Endpoint, error: &RequestError) -> Option<String> {
    let lacks_workspace = error.status == Some(404)
        && endpoint.anthropic_workspace.is_some()
        && error.mentions_any(&["workspace"]);
    let refuses_effort = matches!(error.status, Some(400 | 422))
        && endpoint.effort().is_some()
        && error.mentions_any(&["effort", "thinking"]);

    if error.mentions_any(&[LLAMACPP_TEMPLATE_FLAG]) {
        Some("Start llama-server with --jinja and a template for tools.".into())
    } else if lacks_workspace || error.mentions_any(&[ANTHROPIC_WORKSPACE_HEADER]) {
        Some("Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key may use.".into())
    } else if refuses_effort {
        Some(effort_hint())
    } else if error.mentions_any(&WRONG_KEY_PHRASES) {
        Some(key_hint(endpoint))
    } else {
        None
    }
}

fn hint_from_status(endpoint: &Endpoint, error: &RequestError) -> String {
    match error.status {
        Some(403) if endpoint.provider.name == "openrouter" => {
            "Its moderation refused the text. Try another model.".into()
        }
        Some(401 | 403) => key_hint(endpoint),
        Some(402) => "Add credit or raise the spend limit with the provider.".into(),
        Some(404) => name_hint(endpoint),
        _ if error.is_transient => {
            format!(
                "Check that {} is reachable, and try again.",
                endpoint.base_url
            )
        }
        _ => "Try another model with --model.".into(),
    }
}

fn key_hint(endpoint: &Endpoint) -> String {
    format!("Check {}.", endpoint.provider.key_variable())
}

pub fn name_hint(endpoint: &Endpoint) -> String {
    format!(
        "Check the model's name ({}) and {}.",
        endpoint.model,
        endpoint.provider.url_variable()
    )
}

pub fn effort_hint() -> String {
    "Choose another level with --reasoning-effort, or `default` to send none.".into()
}
