//! Why a request gave no reply, and whether asking again can help.

use std::time::Duration;

use serde_json::Value;

use super::Endpoint;
use crate::failure::Kind;
use crate::text;

const OVERFLOW: [&str; 6] = [
    "prompt is too long",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the available context size",
    "exceeds the maximum number of tokens allowed",
    "model_context_window_exceeded",
];
const OUT_OF_CREDIT: [&str; 3] = ["insufficient_quota", "enforced_spend_limit_reached", "billing_error"];

#[derive(Debug)]
pub struct Fault {
    pub message: String,
    /// The HTTP status, or the one that an error inside a stream stands for.
    pub status: Option<u16>,
    pub transient: bool,
    pub wait: Option<Duration>,
}

impl Fault {
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None, transient: true, wait: None }
    }

    pub fn lasting(message: impl Into<String>) -> Self {
        Self { transient: false, ..Self::transient(message) }
    }

    /// Reads any provider's error body. `status` is `None` for an error that followed HTTP 200.
    pub fn from_body(status: Option<u16>, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let outer = json.get(0).unwrap_or(&json);
        let error = outer.get("error").unwrap_or(outer);
        let message = text::headline(error["message"].as_str().or(error.as_str()).unwrap_or(body), 400);
        let status = status.or(error["code"].as_u64().and_then(|code| code.try_into().ok()));
        let mut status = status.or((error["type"] == "invalid_request_error").then_some(400));
        if OUT_OF_CREDIT.iter().any(|code| body.contains(code)) {
            status = Some(402);
        } else if OVERFLOW.iter().any(|phrase| body.contains(phrase)) {
            status = Some(413);
        }
        let transient = status.is_none_or(|status| matches!(status, 408 | 409 | 429 | 500..));
        Self { message, status, transient, wait: None }
    }

    pub fn into_error(self, endpoint: &Endpoint) -> anyhow::Error {
        let provider = endpoint.provider;
        let hint = match self.status {
            Some(401 | 403) => format!("Check {}.", provider.key_variable()),
            Some(402) => "Add credit or raise the spend limit with the provider.".into(),
            Some(404) => format!("Check the model's name ({}) and {}.", endpoint.model, provider.url_variable()),
            Some(413) => "Choose a model with a larger context window.".into(),
            _ if self.transient => format!("Check that {} is reachable, and try again.", endpoint.base_url),
            _ => "Try another model with --model.".into(),
        };
        let status = self.status.map(|status| format!(" ({status})")).unwrap_or_default();
        Kind::Outside.error(format!("the request to {} failed{status}: {}", provider.name, self.message), hint)
    }
}
