//! Working out from a provider's error why a request failed, and whether a retry can help.

use std::time::Duration;

use serde_json::Value;

use super::reply::{Reply, StopReason};
use super::usage::Usage;
use crate::text;

const MAX_MESSAGE_BYTES: usize = 400;

const BAD_REQUEST: u16 = 400;
const PAYMENT_REQUIRED: u16 = 402;
const CONTENT_TOO_LARGE: u16 = 413;

/// An error that contains one of these means that the conversation cannot continue.
const OVERFLOW_PHRASES: [&str; 10] = [
    "bound to a different conversation",
    "exceed_context_size_error",
    "exceeds the context window",
    "request_too_large",
    "prompt is too long",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the available context size",
    "exceeds the maximum number of tokens allowed",
    "model_context_window_exceeded",
];
/// An error that contains one of these means that the account cannot pay, whatever its status.
const OUT_OF_CREDIT_PHRASES: [&str; 3] = [
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "billing_error",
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
    /// This is true if the request was too large for a rate limit that also counts the reply's
    /// maximum length. Asking for a shorter reply may then help.
    pub needs_shorter_reply: bool,
    /// This is set if the caller can recover by changing the conversation.
    stop: Option<StopReason>,
}

impl RequestError {
    /// Builds an error after which a retry may succeed.
    pub fn transient(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            status: None,
            is_transient: true,
            retry_after: None,
            needs_shorter_reply: false,
            stop: None,
        }
    }

    /// Builds an error after which a retry would fail too.
    pub fn permanent(message: impl Into<String>) -> Self {
        Self {
            is_transient: false,
            ..Self::transient(message)
        }
    }

    /// Builds the error for a stream whose events make no sense.
    pub fn garbled_stream() -> Self {
        Self::transient("the stream is garbled")
    }

    /// Builds the error for a stream that ended before the reply did.
    pub fn incomplete_stream() -> Self {
        Self::transient("the stream ended early")
    }

    /// Interprets any provider's error body. `http_status` is `None` for an error that came after
    /// HTTP 200, such as one inside a stream.
    pub fn from_body(http_status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = find_error(&json);
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(body);

        // Only the error is searched, because the rest of a failed response may repeat the prompt.
        let error_text = if json.is_null() {
            body.to_owned()
        } else {
            error.to_string()
        };
        let mentions_any =
            |phrases: &[&str]| phrases.iter().any(|phrase| error_text.contains(phrase));

        let mut status = http_status.or_else(|| implied_status(error));
        let mut stop = None;
        if error["code"] == "tool_use_failed" {
            stop = Some(StopReason::Malformed);
        } else if mentions_any(&OUT_OF_CREDIT_PHRASES) {
            status = Some(PAYMENT_REQUIRED);
        } else if status == Some(CONTENT_TOO_LARGE) || mentions_any(&OVERFLOW_PHRASES) {
            stop = Some(StopReason::Overflowed);
        }

        let has_transient_status = matches!(status, None | Some(408 | 409 | 429 | 500..));
        // llama.cpp answers 500 when it lacks this flag, but no retry can help with that.
        let is_misconfigured = error_text.contains(LLAMACPP_TEMPLATE_FLAG);
        let is_rate_limited = error["code"] == "rate_limit_exceeded";
        Self {
            message: text::first_line(message, MAX_MESSAGE_BYTES),
            status,
            is_transient: has_transient_status && stop.is_none() && !is_misconfigured,
            retry_after: None,
            needs_shorter_reply: is_rate_limited && status == Some(CONTENT_TOO_LARGE),
            stop,
        }
    }

    /// Returns a reply that stands for this error, if the caller can recover by changing the
    /// conversation: by starting a new one, or by asking the model to repeat a malformed call.
    pub fn to_recoverable_reply(&self) -> Option<Reply> {
        Some(Reply {
            stop: self.stop?,
            text: self.message.clone(),
            usage: Usage::ZERO,
            ..Reply::default()
        })
    }
}

/// Finds the error itself in a response's body, since providers nest it in different ways.
fn find_error(body: &Value) -> &Value {
    // Gemini wraps the whole body in a list.
    let body = body.get(0).unwrap_or(body);
    for pointer in ["/error", "/response/error", "/x_groq/error"] {
        if let Some(error) = body.pointer(pointer)
            && !error.is_null()
        {
            return error;
        }
    }
    body
}

/// Returns the HTTP status that the code or the type of `error` stands for.
fn implied_status(error: &Value) -> Option<u16> {
    if let Some(code) = error["code"].as_u64()
        && let Ok(status) = u16::try_from(code)
    {
        return Some(status);
    }
    let is_invalid = error["type"] == "invalid_request_error" || error["code"] == "invalid_prompt";
    is_invalid.then_some(BAD_REQUEST)
}

#[cfg(test)]
mod tests;
