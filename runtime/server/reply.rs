//! Builds JSON responses, including the one for a request that failed.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

const RETRY_AFTER_SECONDS: u32 = 60;

/// The result of a handler.
pub type Reply = Result<Response, Refusal>;

/// The reply to a request that failed.
#[derive(Serialize, ToSchema)]
pub struct Refusal {
    #[serde(skip)]
    status: u16,
    /// What went wrong
    error: String,
    /// What to try next
    hint: String,
    /// Both in words for a person at the dashboard, where those differ
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    message: Option<String>,
}

impl Refusal {
    pub fn new(status: u16, error: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            status,
            error: error.into(),
            hint: hint.into(),
            message: None,
        }
    }

    /// Adds what the dashboard shows in place of the error and the hint.
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self {
            message: Some(message.into()),
            ..self
        }
    }
}

impl From<anyhow::Error> for Refusal {
    /// The cause goes only to the log, because it may name paths on the server.
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("{error:#}");
        Self::new(500, "the server failed", "Its log has the cause.").with_message(
            "The server failed. Try again, or ask whoever runs it to look at its log.",
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json_response(self.status, &self);
        let headers = response.headers_mut();
        if self.status == 401 {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if self.status == 429 {
            headers.insert(RETRY_AFTER, RETRY_AFTER_SECONDS.into());
        }
        response
    }
}

pub fn json_response(status: u16, body: &impl Serialize) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let json = serde_json::to_string(body).unwrap_or_default();
    (status, [(CONTENT_TYPE, "application/json")], json).into_response()
}
