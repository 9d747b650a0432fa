//! Interpreting a response of the REST API: its paging, its rate limits and its errors.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::{FailureKind, Hint};
use crate::network::{Setback, retry_after};
use crate::text;

const MAX_MESSAGE_BYTES: usize = 400;
/// GitHub's documents ask for this wait after a rate limit whose end it does not name.
const DEFAULT_RATE_LIMIT_DELAY: Duration = Duration::from_secs(60);

/// The error for a change to a repository that GitHub will not make, however often it is asked.
#[derive(Debug)]
pub struct Refusal(pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// A complete response, with any status.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body is null if it is not JSON.
    pub body: Value,
}

impl Response {
    /// Deserializes the body of a success, or else explains the failure. `action` completes
    /// "cannot ..." in the error.
    pub fn parse<T: DeserializeOwned>(self, action: &str) -> Result<T> {
        self.ensure_success(action)?;
        serde_json::from_value(self.body)
            .with_context(|| format!("cannot {action}: unexpected answer"))
            .hint(
                "Check that GITHUB_API_URL is GitHub's API; \
                 on Enterprise Server it ends in /api/v3.",
            )
    }

    /// Works like [`Response::parse`], for a request whose result is not needed.
    pub fn ensure_success(&self, action: &str) -> Result<()> {
        if self.status.is_success() {
            return Ok(());
        }
        Err(self.error(action))
    }

    /// Works like [`Response::parse`], but a definite refusal becomes a [`Refusal`].
    pub fn parse_unless_refused<T: DeserializeOwned>(self, action: &str) -> Result<T> {
        if self.is_refusal() {
            return Err(self.refusal_or_error(action));
        }
        self.parse(action)
    }

    /// Explains a failure, with the next step.
    pub fn error(&self, action: &str) -> anyhow::Error {
        FailureKind::External.error(self.describe_failure(action), self.error_hint())
    }

    /// Explains a failure, as a [`Refusal`] if it is one.
    pub fn refusal_or_error(&self, action: &str) -> anyhow::Error {
        if self.is_refusal() {
            return Refusal(self.describe_failure(action)).into();
        }
        self.error(action)
    }

    fn describe_failure(&self, action: &str) -> String {
        let message = self.error_message();
        if self.status.is_success() {
            return format!("cannot {action}: {message}");
        }
        let status = self.status.as_u16();
        format!("cannot {action}: GitHub answered {status} ({message})")
    }

    /// Whether the request was turned down, and would be again.
    pub fn is_refusal(&self) -> bool {
        let has_failed = self.status.is_client_error() || self.has_graphql_errors();
        has_failed && !self.is_rate_limited() && self.outage().is_none()
    }

    /// Whether the GraphQL API says that the token lacks a permission.
    pub fn is_graphql_permission_error(&self) -> bool {
        self.has_graphql_errors()
            && (self.error_mentions("resource not accessible")
                || self.error_mentions("actions is not permitted")
                || self.error_mentions("the correct permissions"))
    }

    /// The GraphQL API reports its failures with the status 200.
    fn has_graphql_errors(&self) -> bool {
        self.status.is_success() && self.body["errors"][0].is_object()
    }

    /// Returns the path and query of a list's next page, if it has one.
    ///
    /// The link's host is dropped, so that the token is never sent to another server.
    pub fn next_page(&self) -> Option<String> {
        // The header looks like `<URL>; rel="next", <URL>; rel="last"`.
        let mut links = self.header("link")?.split(',');
        let link = links.find(|link| link.contains("rel=\"next\""))?;
        let (_, after_bracket) = link.split_once('<')?;
        let (url, _) = after_bracket.split_once('>')?;

        let uri: http::Uri = url.parse().ok()?;
        Some(uri.path_and_query()?.to_string())
    }

    pub fn is_rate_limited(&self) -> bool {
        self.rate_limit().is_some()
    }

    pub fn outage(&self) -> Option<Setback> {
        if self.has_graphql_errors() && self.error_mentions("something went wrong") {
            let wait = retry_after(&self.headers);
            return Some(Setback::Outage { wait });
        }
        Setback::of_response(self.status, &self.headers)
            .filter(|setback| matches!(setback, Setback::Outage { .. }))
    }

    /// Returns `None` unless the request hit a rate limit.
    pub fn rate_limit(&self) -> Option<Setback> {
        // GitHub uses both statuses for rate limits, but 403 also for a lack of permission.
        let is_too_many_requests = self.status == StatusCode::TOO_MANY_REQUESTS
            || (self.has_graphql_errors() && self.error_mentions("rate limit"));
        if !is_too_many_requests && self.status != StatusCode::FORBIDDEN {
            return None;
        }

        let wait = retry_after(&self.headers).or_else(|| self.time_until_quota_resets());
        if wait.is_some() {
            return Some(Setback::RateLimit { wait });
        }
        if is_too_many_requests || self.error_mentions("rate limit") {
            return Some(Setback::RateLimitWithBackoff {
                first_wait: DEFAULT_RATE_LIMIT_DELAY,
            });
        }
        None
    }

    /// Returns `None` unless the quota of requests is used up.
    fn time_until_quota_resets(&self) -> Option<Duration> {
        if self.header("x-ratelimit-remaining")? != "0" {
            return None;
        }
        let reset_time: i64 = self.header("x-ratelimit-reset")?.parse().ok()?;
        let seconds = reset_time.saturating_sub(Timestamp::now().as_second());
        Some(Duration::from_secs(seconds.max(1).cast_unsigned()))
    }

    /// Returns whether GitHub's error message contains `phrase`, which must be in lower case.
    pub fn error_mentions(&self, phrase: &str) -> bool {
        self.error_message().to_lowercase().contains(phrase)
    }

    /// Joins GitHub's general message with the details that it lists under `errors`.
    fn error_message(&self) -> String {
        let mut parts = Vec::new();
        if let Some(message) = self.body["message"].as_str() {
            parts.push(message.to_owned());
        }
        for error in self.body["errors"].as_array().into_iter().flatten() {
            parts.push(match error["message"].as_str() {
                Some(message) => message.to_owned(),
                None => error.to_string(),
            });
        }
        text::truncate(&parts.join(": "), MAX_MESSAGE_BYTES)
    }

    fn error_hint(&self) -> &'static str {
        if self.is_rate_limited() {
            return "Wait for the rate limit to reset. With a token it is higher.";
        }
        if self.error_mentions("actions is not permitted") {
            return "Turn on \"Allow GitHub Actions to create and approve pull requests\" \
                    in the repository's settings.";
        }
        if self.error_mentions("the correct permissions") {
            return "Ask a maintainer whether this account may open pull requests there, \
                    or pass --no-pr to get only the patch.";
        }
        if self.is_graphql_permission_error() {
            return "Give the token or the App the permission to write pull requests. \
                    In a workflow, that is `pull-requests: write`.";
        }
        match self.status {
            StatusCode::UNAUTHORIZED => {
                "Set GITHUB_TOKEN to a valid token, or run `gh auth login`. \
                 For an App, check its id and key."
            }
            StatusCode::FORBIDDEN => {
                "Give the token access to this repository's issues, contents and pull requests."
            }
            StatusCode::NOT_FOUND => {
                "Check the name and the number. \
                 A private repository needs a GITHUB_TOKEN that can read it."
            }
            StatusCode::GONE => {
                "It was deleted, or issues are turned off there. \
                 Save its text and pass --issue-file."
            }
            _ => "Try again later.",
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
