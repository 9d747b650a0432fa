//! Sending a request to the REST API with a given token, and retrying it.
//!
//! Only octocrab's raw requests are used. Its retries are off, because they repeat POSTs and do not
//! wait. Its models are not used, because they refuse nulls that GitHub sends.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::Method;
use http::header::{ACCEPT, AUTHORIZATION};
use octocrab::Octocrab;
use serde_json::Value;

use super::response::Response;
use crate::failure::Hint;
use crate::network::{Network, Setback, retry, root_cause};
use crate::secret::Secret;

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// The connection to the REST API. It knows nothing about where tokens come from.
#[derive(Clone)]
pub struct Transport {
    octocrab: Octocrab,
    api_url: String,
    pub network: Network,
    /// A request waits for its answer on this network. Waits for a retry are on the other.
    request_network: Network,
}

impl Transport {
    pub fn new(api_url: &str, network: &Network) -> Result<Self> {
        let builder = Octocrab::builder()
            .base_uri(api_url)?
            .add_header(ACCEPT, "application/vnd.github+json".into());
        let http_client = network.client()?;
        // octocrab can be built only inside the async runtime.
        let octocrab = network
            .block_on(async { builder.build_with_reqwest(http_client) })?
            .map_err(|error| anyhow!(root_cause(&error)))
            .hint("Check GITHUB_API_URL.")?;
        Ok(Self {
            octocrab,
            api_url: api_url.to_owned(),
            network: network.clone(),
            request_network: network.clone(),
        })
    }

    /// Returns a transport that still waits `time` for an answer after an interrupt.
    pub fn with_time_to_answer(&self, time: Duration) -> Self {
        Self {
            request_network: self.network.with_delayed_interrupt(time),
            ..self.clone()
        }
    }

    /// Sends a request, and returns the response whatever its status.
    ///
    /// The request is repeated only after waiting out a rate limit. That is safe for any method,
    /// because a request that hit the limit had no effect.
    pub fn send(
        &self,
        token: Option<&Secret>,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        retry(
            &self.network,
            || self.send_once(token, method, path, body),
            Response::rate_limit,
            |_, delay| {
                let seconds = delay.as_secs();
                tracing::warn!("GitHub's rate limit is reached. Waiting {seconds} s.");
            },
        )
    }

    /// Calls `request`, and retries it after any error or a 5xx response. It may have taken effect
    /// by then, so repeating it must do no harm.
    pub fn retry_idempotent(&self, request: impl Fn() -> Result<Response>) -> Result<Response> {
        self.retry_with_preparation(|| Ok(()), |()| request())
    }

    /// Works like [`Self::retry_idempotent`], and calls `prepare` before each attempt. That has its
    /// own retries, so its error is final.
    pub fn retry_with_preparation<T>(
        &self,
        prepare: impl Fn() -> Result<T>,
        request: impl Fn(T) -> Result<Response>,
    ) -> Result<Response> {
        retry(
            &self.network,
            || Ok(request(prepare()?)),
            |result| match result {
                Ok(response) => response.outage(),
                Err(_) => Some(Setback::OUTAGE),
            },
            |_, delay| tracing::info!("Trying GitHub again in {delay:.1?}."),
        )?
    }

    fn send_once(
        &self,
        token: Option<&Secret>,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        self.network.interrupt.check()?;
        let exchange = self.exchange(token, method, path, body);
        let timed_result = self
            .request_network
            .block_on(async { tokio::time::timeout(REQUEST_TIMEOUT, exchange).await })?;
        let result = match timed_result {
            Ok(result) => result.map_err(|error| anyhow!(root_cause(&error))),
            Err(_) => Err(anyhow!("it timed out")),
        };
        result
            .with_context(|| format!("cannot reach GitHub at {}", self.api_url))
            .hint(
                "Check GITHUB_API_URL, the network and the proxy variables. \
                 A private CA needs SSL_CERT_FILE.",
            )
    }

    async fn exchange(
        &self,
        token: Option<&Secret>,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, octocrab::Error> {
        let mut builder = http::Request::builder().method(method).uri(path);
        if let Some(token) = token {
            builder = builder.header(AUTHORIZATION, format!("Bearer {}", token.expose()));
        }
        let request = self.octocrab.build_request(builder, body)?;
        let response = self.octocrab.execute(request).await?;

        let status = response.status();
        let headers = response.headers().clone();
        let text = self.octocrab.body_to_string(response).await?;
        Ok(Response {
            status,
            headers,
            body: serde_json::from_str(&text).unwrap_or_default(),
        })
    }
}
