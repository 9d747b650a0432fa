//! Why a request gave no reply, and whether asking again can help.

use std::time::Duration;

use serde_json::Value;

use super::{Endpoint, Reply, Stop, Usage};
use crate::failure::Kind;
use crate::text;

const OVERFLOW: [&str; 10] = [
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
const OUT_OF_CREDIT: [&str; 3] = [
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "billing_error",
];

#[derive(Debug)]
pub struct Fault {
    pub message: String,
    /// The HTTP status, or the one that an error inside a stream stands for.
    pub status: Option<u16>,
    pub transient: bool,
    pub wait: Option<Duration>,
    /// How the conversation can go on, if it can.
    stop: Option<Stop>,
    /// Whether the reply that was asked for counts towards what was too large.
    pub wants_shorter_reply: bool,
}

impl Fault {
    pub fn transient(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            status: None,
            transient: true,
            wait: None,
            stop: None,
            wants_shorter_reply: false,
        }
    }

    pub fn lasting(message: impl Into<String>) -> Self {
        Self {
            transient: false,
            ..Self::transient(message)
        }
    }

    /// Reads any provider's error body. `status` is `None` for an error that followed HTTP 200.
    pub fn from_body(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let outer = json.get(0).unwrap_or(&json);
        let places = ["/error", "/response/error", "/x_groq/error"];
        let error = places
            .iter()
            .find_map(|place| outer.pointer(place).filter(|e| !e.is_null()))
            .unwrap_or(outer);
        let message = text::headline(
            error["message"].as_str().or(error.as_str()).unwrap_or(body),
            400,
        );
        let status = status.or(error["code"].as_u64().and_then(|code| code.try_into().ok()));
        let is_invalid =
            error["type"] == "invalid_request_error" || error["code"] == "invalid_prompt";
        let mut status = status.or(is_invalid.then_some(400));
        // Only the error is searched, as the rest of a failed response repeats the prompt.
        let said = if json.is_null() {
            body.to_owned()
        } else {
            error.to_string()
        };
        let mut stop = None;
        if error["code"] == "tool_use_failed" {
            stop = Some(Stop::Malformed);
        } else if OUT_OF_CREDIT.iter().any(|code| said.contains(code)) {
            status = Some(402);
        } else if status == Some(413) || OVERFLOW.iter().any(|phrase| said.contains(phrase)) {
            stop = Some(Stop::Overflowed);
        }
        let transient =
            stop.is_none() && status.is_none_or(|status| matches!(status, 408 | 409 | 429 | 500..));
        // llama.cpp answers a mistake in its own flags with 500.
        let transient = transient && !said.contains("--jinja");
        let wants_shorter_reply = status == Some(413) && error["code"] == "rate_limit_exceeded";
        Self {
            message,
            status,
            transient,
            wait: None,
            stop,
            wants_shorter_reply,
        }
    }

    /// The reply that stands for this fault, if the conversation can do something about it.
    pub fn as_reply(&self) -> Option<Reply> {
        Some(Reply {
            stop: self.stop?,
            text: self.message.clone(),
            usage: Usage::NONE_YET,
            ..Reply::default()
        })
    }

    pub fn into_error(self, endpoint: &Endpoint) -> anyhow::Error {
        let provider = endpoint.provider;
        let hint = match self.status {
            _ if self.message.contains("--jinja") => {
                "Start llama-server with --jinja and a template for tools.".into()
            }
            Some(403) if provider.name == "openrouter" => {
                "Its moderation refused the text. Try another model.".into()
            }
            Some(401 | 403) => format!("Check {}.", provider.key_variable()),
            Some(402) => "Add credit or raise the spend limit with the provider.".into(),
            Some(404) => format!(
                "Check the model's name ({}) and {}.",
                endpoint.model,
                provider.url_variable()
            ),
            _ if self.transient => format!(
                "Check that {} is reachable, and try again.",
                endpoint.base_url
            ),
            _ => "Try another model with --model.".into(),
        };
        let status = self
            .status
            .map(|status| format!(" ({status})"))
            .unwrap_or_default();
        Kind::Outside.error(
            format!(
                "the request to {} failed{status}: {}",
                provider.name, self.message
            ),
            hint,
        )
    }
}
