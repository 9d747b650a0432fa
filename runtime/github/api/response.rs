//! One answer of the REST API: its paging, its rate limits and its errors.

use std::time::Duration;

use anyhow::{Context, Result};
use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::{Hint, Kind};
use crate::network::retry_after;
use crate::text;

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Only the link's path is used, so the token goes to no other host.
    pub fn next_page(&self) -> Option<String> {
        let link = self
            .header("link")?
            .split(',')
            .find(|link| link.contains("rel=\"next\""))?;
        let uri: http::Uri = link.split_once('<')?.1.split_once('>')?.0.parse().ok()?;
        Some(uri.path_and_query()?.to_string())
    }

    /// `attempt` counts the limits that this request has met before.
    pub fn rate_limit_wait(&self, attempt: u32) -> Option<Duration> {
        if ![StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS].contains(&self.status) {
            return None;
        }
        let until_reset = || {
            let reset: i64 = self.header("x-ratelimit-reset")?.parse().ok()?;
            let seconds = reset
                .saturating_sub(jiff::Timestamp::now().as_second())
                .max(1)
                .cast_unsigned();
            (self.header("x-ratelimit-remaining")? == "0").then_some(Duration::from_secs(seconds))
        };
        let unhinted = self.status == StatusCode::TOO_MANY_REQUESTS || self.says("rate limit");
        retry_after(&self.headers)
            .or_else(until_reset)
            .or(unhinted.then_some(Duration::from_secs(60 << attempt)))
    }

    /// GitHub's explanation, which may be at either of two levels.
    fn message(&self) -> String {
        let details = self.body["errors"].as_array().into_iter().flatten();
        let details = details.map(|error| {
            error["message"]
                .as_str()
                .map_or_else(|| error.to_string(), String::from)
        });
        let parts: Vec<String> = self.body["message"]
            .as_str()
            .map(String::from)
            .into_iter()
            .chain(details)
            .collect();
        text::start(&parts.join(": "), 400)
    }

    pub fn says(&self, phrase: &str) -> bool {
        self.message().to_lowercase().contains(phrase)
    }

    /// The body of a success. `what` ends the sentence "cannot ...".
    pub fn parse<T: DeserializeOwned>(self, what: &str) -> Result<T> {
        if self.status.is_success() {
            let parsed = serde_json::from_value(self.body)
                .with_context(|| format!("cannot {what}: unexpected answer"));
            return parsed.hint("Check that GITHUB_API_URL is GitHub's API; on Enterprise Server it ends in /api/v3.");
        }
        let hint = match self.status.as_u16() {
            _ if self.rate_limit_wait(0).is_some() => {
                "Wait for the rate limit to reset. With a token it is higher."
            }
            401 => {
                "Set GITHUB_TOKEN to a valid token, or run `gh auth login`. For an App, check its id and key."
            }
            403 if self.says("actions is not permitted") => {
                "Turn on \"Allow GitHub Actions to create and approve pull requests\" in the repository's settings."
            }
            403 => "Give the token access to this repository's issues, contents and pull requests.",
            404 => {
                "Check the name and the number. A private repository needs a GITHUB_TOKEN that can read it."
            }
            410 => {
                "It was deleted, or issues are turned off there. Save its text and pass --issue-file."
            }
            _ => "Try again later.",
        };
        let message = format!(
            "cannot {what}: GitHub answered {} ({})",
            self.status.as_u16(),
            self.message()
        );
        Err(Kind::Outside.error(message, hint))
    }
}
