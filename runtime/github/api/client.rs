//! Requests to the REST API.
//!
//! octocrab's retries are off, because they repeat POSTs and do not wait. Its models are not used,
//! because they refuse nulls that GitHub sends.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use http::{Method, StatusCode};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::App;
use super::response::Response;
use crate::failure::Hint;
use crate::network::{Network, backoff, root_cause};
use crate::secret::Secret;

pub(super) const RETRIES: u32 = 3;
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// What GitHub asks for, to stay under its secondary limits.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
const MOST_PAGES: usize = 100;

/// Where GitHub is, and who we are there. The URLs have no final `/`.
#[derive(Clone)]
pub struct Access {
    pub api_url: String,
    pub server_url: String,
    pub token: Option<Secret>,
    /// In place of a token.
    pub app: Option<App>,
}

#[derive(Clone)]
pub struct GitHub {
    client: Octocrab,
    pub(super) access: Access,
    pub(super) network: Network,
    /// Our login, or `None` for a token that may not ask.
    pub(super) login: Arc<OnceLock<Option<String>>>,
    last_write: Arc<Mutex<Option<Instant>>>,
}

impl Access {
    pub fn host(&self) -> String {
        url::Url::parse(&self.server_url)
            .ok()
            .and_then(|url| url.host_str().map(String::from))
            .unwrap_or_default()
    }

    /// Whether a link to `host` is surely not for this GitHub. An Enterprise Server may have several names.
    pub fn is_elsewhere(&self, host: &str) -> bool {
        self.host() == "github.com" && host != "github.com"
    }

    pub fn is_anonymous(&self) -> bool {
        self.token.is_none() && self.app.is_none()
    }
}

impl GitHub {
    pub fn new(access: &Access, network: &Network) -> Result<Self> {
        let builder = Octocrab::builder().base_uri(&access.api_url)?;
        let builder =
            builder.add_header(http::header::ACCEPT, "application/vnd.github+json".into());
        let http = network.client()?;
        let client = network.wait(async { builder.build_with_reqwest(http) })?;
        let client = client
            .map_err(|error| anyhow!(root_cause(&error)))
            .hint("Check GITHUB_API_URL.")?;
        Ok(Self {
            client,
            access: access.clone(),
            network: network.clone(),
            login: Arc::default(),
            last_write: Arc::default(),
        })
    }

    /// Sends once, but for renewing a token or waiting out a rate limit, before which nothing took effect.
    pub(super) fn send(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        if method != Method::GET {
            let last = self
                .last_write
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .replace(Instant::now());
            self.network.sleep(last.map_or(Duration::ZERO, |last| {
                BETWEEN_WRITES.saturating_sub(last.elapsed())
            }))?;
        }
        let response = self.send_as(self.token()?.as_ref(), method, path, body)?;
        match &self.access.app {
            Some(app) if response.status == StatusCode::UNAUTHORIZED => {
                app.forget_token();
                self.send_as(self.token()?.as_ref(), method, path, body)
            }
            _ => Ok(response),
        }
    }

    pub(super) fn send_as(
        &self,
        token: Option<&Secret>,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        let exchange = || async {
            let mut request = http::Request::builder().method(method).uri(path);
            if let Some(token) = token {
                request = request.header(
                    http::header::AUTHORIZATION,
                    format!("Bearer {}", token.expose()),
                );
            }
            let response = self
                .client
                .execute(self.client.build_request(request, body)?)
                .await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let body = serde_json::from_str(&self.client.body_to_string(response).await?)
                .unwrap_or_default();
            Ok::<_, octocrab::Error>(Response {
                status,
                headers,
                body,
            })
        };
        let mut attempt = 0;
        loop {
            let answer = self
                .network
                .wait(async { tokio::time::timeout(REQUEST_TIMEOUT, exchange()).await })?;
            let response = answer
                .map_err(|_| anyhow!("it timed out"))
                .and_then(|answer| answer.map_err(|error| anyhow!(root_cause(&error))))
                .with_context(|| format!("cannot reach GitHub at {}", self.access.api_url))
                .hint("Check GITHUB_API_URL, the network and the proxy variables. A private CA needs SSL_CERT_FILE.")?;
            let Some(wait) = response
                .rate_limit_wait(attempt)
                .filter(|wait| *wait <= LONGEST_WAIT && attempt < RETRIES)
            else {
                return Ok(response);
            };
            tracing::warn!(
                "GitHub's rate limit is reached. Waiting {} s.",
                wait.as_secs()
            );
            self.network.sleep(wait)?;
            attempt += 1;
        }
    }

    /// Makes a request that does no harm twice, again after a server's or the network's fault.
    pub(super) fn persistently(&self, request: impl Fn() -> Result<Response>) -> Result<Response> {
        let mut attempt = 0;
        loop {
            let result = request();
            if attempt == RETRIES
                || result
                    .as_ref()
                    .is_ok_and(|response| !response.status.is_server_error())
            {
                return result;
            }
            self.network.sleep(backoff(attempt))?;
            attempt += 1;
        }
    }

    pub(super) fn get(&self, path: &str) -> Result<Response> {
        // A token that cannot be had is no passing fault.
        self.token()?;
        self.persistently(|| self.send(&Method::GET, path, None))
    }

    /// Every page's items. Some lists come inside an object, under `key`.
    pub(super) fn get_all<T: DeserializeOwned>(
        &self,
        path: &str,
        key: Option<&str>,
        what: &str,
    ) -> Result<Vec<T>> {
        let joint = if path.contains('?') { '&' } else { '?' };
        let (mut items, mut next) = (Vec::new(), Some(format!("{path}{joint}per_page=100")));
        for _ in 0..MOST_PAGES {
            let Some(page) = next else { break };
            let mut response = self.get(&page)?;
            next = response.next_page();
            if let Some(list) = key.and_then(|key| response.body.get_mut(key)) {
                response.body = list.take();
            }
            items.extend(response.parse::<Vec<T>>(what)?);
        }
        Ok(items)
    }
}
