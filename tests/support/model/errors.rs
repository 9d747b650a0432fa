//! The errors that real providers give, each as an answer for a script.
//!
//! A `wait` is written as the provider writes it, such as `20ms`, `39s` or `1m2.5s`.

use serde_json::{Value, json};

use super::answer::Answer;
use crate::support::http_server::Response;

fn error_answer(status: u16, error: Value) -> Answer {
    Answer::Raw(Response::json(status, &json!({"error": error})))
}

/// OpenAI and Groq name the wait in the message.
pub fn rate_limit_in_message(wait: &str) -> Answer {
    let message = format!(
        "Rate limit reached on tokens per minute (TPM): Limit 8000, Used 7000, Requested 3000. \
         Please try again in {wait}."
    );
    error_answer(
        429,
        json!({"code": "rate_limit_exceeded", "message": message}),
    )
}

/// Gemini names the wait in a field of the error's details.
pub fn gemini_rate_limit(wait: &str) -> Answer {
    gemini_quota_error("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", wait)
}

/// Gemini names a short wait for a daily quota too, although waiting that long does not help.
pub fn gemini_daily_quota() -> Answer {
    gemini_quota_error("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "1s")
}

fn gemini_quota_error(quota: &str, wait: &str) -> Answer {
    let error = json!({
        "code": 429,
        "status": "RESOURCE_EXHAUSTED",
        "message": "You exceeded your current quota.",
        "details": [
            {
                "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                "violations": [{"quotaId": quota}],
            },
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": wait},
        ],
    });
    Answer::Raw(Response::json(429, &json!([{"error": error}])))
}

/// Anthropic has too many requests. The header lets a test go on without a wait.
pub fn overloaded() -> Answer {
    let error = json!({"type": "overloaded_error", "message": "Overloaded"});
    let response = Response::json(529, &json!({"type": "error", "error": error}));
    Answer::Raw(response.with_header("retry-after", "0"))
}

/// OpenRouter holds the account's credit for calls that are under way, until `seconds` have passed.
pub fn openrouter_credit_in_use(seconds: &str) -> Answer {
    let error = json!({
        "code": 402,
        "message": "This request would exceed your available credits given your current in-flight \
                    requests. Retry after in-flight requests settle, or add credits.",
        "metadata": {"reason": "in_flight_budget_exhausted"},
    });
    let response = Response::json(402, &json!({"error": error}));
    Answer::Raw(response.with_header("retry-after", seconds))
}

/// Groq cannot parse what the model wrote.
pub fn groq_output_parse_failed() -> Answer {
    let error = json!({
        "type": "invalid_request_error",
        "code": "output_parse_failed",
        "message": "Parsing failed. The model generated output that could not be parsed.",
        "failed_generation": "We need to read the file.",
    });
    error_answer(400, error)
}

/// Groq refuses a request whose reply might be longer than `limit`, its output tokens for a minute.
pub fn groq_output_limit(limit: u64) -> Answer {
    let message = format!(
        "Request too large for model `qwen/qwen3.8-27b` on output tokens per minute (OTPM): \
         Limit {limit}, Requested {}.",
        limit * 2
    );
    error_answer(
        429,
        json!({"code": "rate_limit_exceeded", "message": message}),
    )
}
