//! Working out from a provider's error why a request failed, and whether a retry can help.

use std::time::Duration;

use serde_json::Value;

use super::rate_limit::{LastingLimit, named_wait};
use super::reply::{Reply, StopReason};
use super::usage::Usage;
use crate::network::{Setback, root_cause};
use crate::text;

const MAX_MESSAGE_BYTES: usize = 400;

const PAYMENT_REQUIRED: u16 = 402;
pub const CONTENT_TOO_LARGE: u16 = 413;
const TOO_MANY_REQUESTS: u16 = 429;

/// An error inside a stream has no HTTP status, so its code or its type stands for one.
const STATUS_BY_ERROR_NAME: [(&str, u16); 13] = [
    ("rate_limit_exceeded", 429),
    ("rate_limit_error", 429),
    ("too_many_requests", 429),
    ("slow_down", 429),
    ("RESOURCE_EXHAUSTED", 429),
    ("invalid_request_error", 400),
    ("invalid_prompt", 400),
    ("bio_policy", 400),
    ("misalignment_policy_violation", 400),
    ("data_residency_mismatch", 400),
    ("authentication_error", 401),
    ("permission_error", 403),
    ("not_found_error", 404),
];
/// Groq gives these codes when it cannot parse what the model wrote.
const MALFORMED_OUTPUT_CODES: [&str; 2] = ["tool_use_failed", "output_parse_failed"];

// The phrases below are in lower case.

/// An error that contains one of these means that the conversation is too long.
const OVERFLOW_PHRASES: [&str; 11] = [
    "exceed_context_size_error",
    "exceeds the context window",
    "request_too_large",
    "prompt is too long",
    "context_length_exceeded",
    "maximum context length",
    "exceed context limit",
    "longer than the model's context length",
    "exceeds the available context size",
    "exceeds the maximum number of tokens allowed",
    "model_context_window_exceeded",
];
/// An error that contains one of these means that the reasoning in the history is refused. That can
/// happen when a router changes the model, or after a run is resumed with another key or from a
/// checkpoint that lacks the reasoning.
const REFUSED_REASONING_PHRASES: [&str; 8] = [
    "bound to a different conversation",
    "invalid `signature` in `thinking` block",
    "invalid signature in thinking block",
    "corrupted thought signature",
    "invalid_encrypted_content",
    "missing a thought_signature",
    "in the thinking mode must be passed back",
    "reasoning_content is missing",
];
/// An error that contains one of these means that the account cannot pay, whatever its status.
const OUT_OF_CREDIT_PHRASES: [&str; 9] = [
    "insufficient_quota",
    "spend_limit_reached",
    "spend_limit_exceeded",
    "billing_error",
    "billing_not_active",
    "credit_balance_exhausted",
    "credit balance is too low",
    "specified api usage limits",
    "prepayment credits are depleted",
];
/// An error that contains one of these is a rate limit, although its status or its code says that
/// the account cannot pay. The first is OpenRouter's, and the others are Alibaba's.
const RATE_LIMIT_PHRASES: [&str; 3] = [
    "in-flight requests settle",
    "error-code#token-limit",
    "allocated quota exceeded",
];
/// An error that contains one of these means that the provider works, but has too many requests.
const OVERLOAD_PHRASES: [&str; 4] = [
    "overloaded",
    "over_capacity",
    "over capacity",
    "high demand",
];
/// llama.cpp names this flag in its error when it was started without support for tools.
pub const LLAMACPP_TEMPLATE_FLAG: &str = "--jinja";

/// The reason why one request to a model gave no reply.
#[derive(Debug)]
pub struct RequestError {
    pub message: String,
    /// This is the HTTP status, or the status that an error inside a stream stands for.
    pub status: Option<u16>,
    /// This is true if the same request may succeed later.
    pub is_transient: bool,
    /// The provider asks us to wait this long before a retry.
    pub retry_after: Option<Duration>,
    pub lasting_limit: Option<LastingLimit>,
    /// This is false if the request was refused or never arrived, and so cost nothing.
    pub may_be_billed: bool,
    /// This is the provider's whole error, in lower case.
    full_text: String,
    /// This is set if the caller can recover by changing the conversation.
    stop: Option<StopReason>,
}

impl RequestError {
    /// Builds the error for a reply that did not arrive whole. A retry may succeed.
    fn lost_reply(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            status: None,
            is_transient: true,
            retry_after: None,
            lasting_limit: None,
            may_be_billed: true,
            full_text: String::new(),
            stop: None,
        }
    }

    /// Builds the error for a stream whose events make no sense.
    pub fn garbled_stream() -> Self {
        Self::lost_reply("the stream is garbled")
    }

    /// Builds the error for a stream that ended before the reply did.
    pub fn incomplete_stream() -> Self {
        Self::lost_reply("the stream ended early")
    }

    /// Builds the error for a response that is longer than any reply can be.
    pub fn endless_response() -> Self {
        Self {
            is_transient: false,
            ..Self::lost_reply("the reply does not end")
        }
    }

    /// Interprets a failure to send a request or to read its response.
    pub fn from_http(error: reqwest::Error) -> Self {
        Self {
            // A request that cannot even be built, for example from an invalid key, never will be.
            is_transient: !error.is_builder(),
            may_be_billed: !error.is_builder() && !error.is_connect(),
            ..Self::lost_reply(root_cause(&error))
        }
    }

    /// Interprets any provider's error body. `http_status` is `None` for an error that came after
    /// HTTP 200, such as one inside a stream.
    pub fn from_body(http_status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps the whole body in a list.
        let json = json.get(0).unwrap_or(&json);
        let error = find_error(json).unwrap_or(json);
        // Only the error is searched, because the rest of a failed response may repeat the prompt.
        let full_text = searchable_text(error, body);

        let mut parsed = Self {
            message: message_of(error, body),
            status: http_status.or_else(|| implied_status(error)),
            is_transient: false,
            retry_after: named_wait(&full_text),
            lasting_limit: None,
            may_be_billed: false,
            full_text,
            stop: None,
        };
        parsed.classify(error["code"].as_str().unwrap_or_default());
        parsed
    }

    fn classify(&mut self, code: &str) {
        if MALFORMED_OUTPUT_CODES.contains(&code) {
            self.stop = Some(StopReason::Malformed);
            // The model has written its reply, although we do not get it.
            self.may_be_billed = true;
            return;
        }
        if self.mentions_any(&RATE_LIMIT_PHRASES) {
            self.is_transient = true;
            return;
        }
        if self.mentions_any(&OUT_OF_CREDIT_PHRASES) {
            self.status = Some(PAYMENT_REQUIRED);
            return;
        }

        self.lasting_limit = match self.status {
            Some(TOO_MANY_REQUESTS) => LastingLimit::named_in(&self.full_text),
            Some(CONTENT_TOO_LARGE) if code == "rate_limit_exceeded" => {
                LastingLimit::named_in(&self.full_text).or(Some(LastingLimit::RequestSize))
            }
            _ => None,
        };
        let needs_new_conversation = match self.lasting_limit {
            Some(limit) => limit == LastingLimit::RequestSize,
            None => {
                self.status == Some(CONTENT_TOO_LARGE)
                    || self.mentions_any(&OVERFLOW_PHRASES)
                    || self.mentions_any(&REFUSED_REASONING_PHRASES)
            }
        };
        self.stop = needs_new_conversation.then_some(StopReason::Overflowed);

        let has_transient_status = matches!(self.status, None | Some(408 | 409 | 429 | 500..));
        // llama.cpp answers 500 when it lacks this flag, but no retry can help with that.
        let is_misconfigured = self.mentions_any(&[LLAMACPP_TEMPLATE_FLAG]);
        self.is_transient = has_transient_status && !needs_new_conversation && !is_misconfigured;
    }

    /// Returns whether the provider's error contains one of `phrases`, which are in lower case.
    pub fn mentions_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.full_text.contains(phrase))
    }

    /// Returns what the policy on retries needs to know, or `None` if a retry cannot help.
    pub fn setback(&self) -> Option<Setback> {
        if !self.is_transient || self.lasting_limit.is_some() {
            return None;
        }
        let wait = self.retry_after;
        if self.status == Some(TOO_MANY_REQUESTS)
            || self.mentions_any(&RATE_LIMIT_PHRASES)
            || self.mentions_any(&OVERLOAD_PHRASES)
        {
            Some(Setback::RateLimit { wait })
        } else {
            Some(Setback::Outage { wait })
        }
    }

    /// Returns a reply that stands for this error, if the caller can recover by changing the
    /// conversation: by starting a new one, or by asking the model to repeat a malformed call.
    pub fn to_recoverable_reply(&self) -> Option<Reply> {
        Some(Reply {
            stop: self.stop?,
            text: self.message.clone(),
            // What the request may have cost is counted as a lost reply.
            usage: Usage::ZERO,
            ..Reply::default()
        })
    }
}

/// Finds the error in a body or an event, since providers nest it in different ways.
pub fn find_error(body: &Value) -> Option<&Value> {
    [
        "/error",
        "/response/error",
        "/x_groq/error",
        "/choices/0/error",
    ]
    .into_iter()
    .filter_map(|pointer| body.pointer(pointer))
    .find(|error| !error.is_null())
}

fn searchable_text(error: &Value, body: &str) -> String {
    if error.is_null() {
        body.to_lowercase()
    } else {
        error.to_string().to_lowercase()
    }
}

fn message_of(error: &Value, body: &str) -> String {
    let message = [&error["message"], &error["detail"], error]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(body);
    // OpenRouter's message says only that its provider failed, and that provider's follows here.
    let message = match error["metadata"]["raw"].as_str() {
        Some(cause) => format!("{message}: {}", cause.replace('\n', " ")),
        None => message.to_owned(),
    };
    text::first_line(&message, MAX_MESSAGE_BYTES)
}

/// Returns the HTTP status that the code or the type of `error` stands for.
fn implied_status(error: &Value) -> Option<u16> {
    let code = error["code"].to_string();
    if let Ok(status @ 400..600) = code.trim_matches('"').parse() {
        return Some(status);
    }
    let names = [&error["code"], &error["type"], &error["status"]];
    STATUS_BY_ERROR_NAME
        .into_iter()
        .find(|(name, _)| names.iter().any(|given| given == name))
        .map(|(_, status)| status)
}

#[cfg(test)]
mod tests;
