//! Requests to the REST API.
//!
//! octocrab's retries are off, because they repeat POSTs and do not wait. Its models are not used,
//! because they refuse nulls that GitHub sends.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::{Hint, Kind};
use crate::network::{Network, backoff, retry_after, root_cause};
use crate::secret::Secret;
use crate::text;

const RETRIES: u32 = 3;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_PAGES: usize = 100;

/// Where GitHub is, and who we are there. The URLs have no final `/`.
#[derive(Debug, Clone)]
pub struct Access {
    pub api_url: String,
    pub server_url: String,
    pub token: Option<Secret>,
}

pub struct GitHub {
    client: Octocrab,
    pub(super) access: Access,
    pub(super) network: Network,
}

pub(super) struct Response {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Value,
}

impl GitHub {
    pub fn new(access: &Access, network: &Network) -> Result<Self> {
        let mut builder = Octocrab::builder().base_uri(&access.api_url)?;
        builder = builder.add_header(http::header::ACCEPT, "application/vnd.github+json".into());
        if let Some(token) = &access.token {
            builder = builder.personal_token(token.expose().to_owned());
        }
        let http = network.client()?;
        let client = network.wait(async { builder.build_with_reqwest(http) })?;
        let client =
            client.map_err(|error| anyhow!(root_cause(&error))).hint("Check GITHUB_TOKEN and GITHUB_API_URL.")?;
        Ok(Self { client, access: access.clone(), network: network.clone() })
    }

    /// Sends once, but for waiting out a rate limit, under which nothing took effect.
    pub(super) fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Response> {
        let exchange = || async {
            let request = self.client.build_request(http::Request::builder().method(method).uri(path), body)?;
            let response = self.client.execute(request).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let body = serde_json::from_str(&self.client.body_to_string(response).await?).unwrap_or_default();
            Ok::<_, octocrab::Error>(Response { status, headers, body })
        };
        let mut attempt = 0;
        loop {
            let answer = self.network.wait(async { tokio::time::timeout(REQUEST_TIMEOUT, exchange()).await })?;
            let response = answer
                .map_err(|_| anyhow!("it timed out"))
                .and_then(|answer| answer.map_err(|error| anyhow!(root_cause(&error))))
                .with_context(|| format!("cannot reach GitHub at {}", self.access.api_url))
                .hint("Check the network, the proxy variables and GITHUB_API_URL.")?;
            match response.rate_limit_wait().filter(|wait| *wait <= LONGEST_WAIT && attempt < RETRIES) {
                Some(wait) => self.network.sleep(wait)?,
                None => return Ok(response),
            }
            attempt += 1;
        }
    }

    /// Tries again after a server's or the network's fault.
    pub(super) fn get(&self, path: &str) -> Result<Response> {
        let mut attempt = 0;
        loop {
            let result = self.send(&Method::GET, path, None);
            if attempt == RETRIES || result.as_ref().is_ok_and(|response| !response.status.is_server_error()) {
                return result;
            }
            self.network.sleep(backoff(attempt))?;
            attempt += 1;
        }
    }

    pub(super) fn get_all<T: DeserializeOwned>(&self, path: &str, what: &str) -> Result<Vec<T>> {
        let (mut items, mut next) = (Vec::new(), Some(path.to_owned()));
        for _ in 0..MOST_PAGES {
            let Some(page) = next else { break };
            let response = self.get(&page)?;
            next = response.next_page();
            items.extend(response.parse::<Vec<T>>(what)?);
        }
        Ok(items)
    }
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Only the link's path is used, so the token goes to no other host.
    fn next_page(&self) -> Option<String> {
        let link = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        let uri: http::Uri = link.split_once('<')?.1.split_once('>')?.0.parse().ok()?;
        Some(uri.path_and_query()?.to_string())
    }

    fn rate_limit_wait(&self) -> Option<Duration> {
        if ![StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS].contains(&self.status) {
            return None;
        }
        let until_reset = || {
            let reset: i64 = self.header("x-ratelimit-reset")?.parse().ok()?;
            let seconds = reset.saturating_sub(jiff::Timestamp::now().as_second()).max(1).cast_unsigned();
            (self.header("x-ratelimit-remaining")? == "0").then_some(Duration::from_secs(seconds))
        };
        let unhinted = self.status == StatusCode::TOO_MANY_REQUESTS || self.says("rate limit");
        retry_after(&self.headers).or_else(until_reset).or(unhinted.then_some(Duration::from_secs(60)))
    }

    /// GitHub's explanation, which may be at either of two levels.
    fn message(&self) -> String {
        let details = self.body["errors"].as_array().into_iter().flatten();
        let details = details.map(|error| error["message"].as_str().map_or_else(|| error.to_string(), String::from));
        let parts: Vec<String> = self.body["message"].as_str().map(String::from).into_iter().chain(details).collect();
        text::start(&parts.join(": "), 400)
    }

    pub fn says(&self, phrase: &str) -> bool {
        self.message().to_lowercase().contains(phrase)
    }

    /// The body of a success. `what` ends the sentence "cannot ...".
    pub fn parse<T: DeserializeOwned>(self, what: &str) -> Result<T> {
        if self.status.is_success() {
            let parsed = serde_json::from_value(self.body).with_context(|| format!("cannot {what}: unexpected answer"));
            return parsed.hint("Check that GITHUB_API_URL is GitHub's API; on Enterprise Server it ends in /api/v3.");
        }
        let hint = match self.status.as_u16() {
            _ if self.rate_limit_wait().is_some() => "Wait for the rate limit to reset. With a token it is higher.",
            401 => "Set GITHUB_TOKEN to a valid token, or run `gh auth login`.",
            403 => "Give the token access to this repository's issues, contents and pull requests.",
            404 => "Check the name and the number. A private repository needs a GITHUB_TOKEN that can read it.",
            410 => "It was deleted, or issues are turned off there. Save its text and pass --issue-file.",
            _ => "Try again later.",
        };
        let message = format!("cannot {what}: GitHub answered {} ({})", self.status.as_u16(), self.message());
        Err(Kind::Outside.error(message, hint))
    }
}
