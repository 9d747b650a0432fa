//! The core of the GitHub client: authentication, pacing of writes, and paging through lists.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::apps;
use super::response::Response;
use super::transport::Transport;
use crate::failure::FailureKind;
use crate::github::access::GitHubAccess;
use crate::github::repo_name::RepoName;
use crate::network::Network;
use crate::secret::Secret;

/// GitHub asks for this pause between writes, to stay under its secondary rate limits.
const MIN_WRITE_INTERVAL: Duration = Duration::from_secs(1);
const ITEMS_PER_PAGE: usize = 100;
const MAX_PAGES: usize = 100;

/// A client for the REST API, which acts with the user's token or as a GitHub App.
#[derive(Clone)]
pub struct GitHub {
    pub(super) transport: Transport,
    pub(super) access: GitHubAccess,
    /// Once we have asked, this holds our login, or `None` for a token that may not ask.
    pub(super) cached_login: Arc<OnceLock<Option<String>>>,
    last_write_time: Arc<Mutex<Option<Instant>>>,
}

impl GitHub {
    pub fn new(access: &GitHubAccess, network: &Network) -> Result<Self> {
        Ok(Self {
            transport: Transport::new(&access.api_url, network)?,
            access: access.clone(),
            cached_login: Arc::default(),
            last_write_time: Arc::default(),
        })
    }

    /// Says which repository this client works on. An App needs that to find the installation from
    /// which it gets its tokens.
    pub fn for_repo(mut self, repo: &RepoName) -> Self {
        if let Some(app) = &mut self.access.app {
            app.set_repo(repo);
        }
        self
    }

    /// Checks that GitHub accepts our credentials, and returns a sentence that tells the user so.
    pub fn check_credentials(&self) -> Result<String> {
        let api_url = &self.access.api_url;
        if let Some(app) = &self.access.app {
            apps::check_key(&self.transport, app)?;
            return Ok(format!("{api_url} accepts the App's key"));
        }
        if self.access.token.is_none() {
            return Err(FailureKind::Usage.error(
                "there is no token",
                "Set GITHUB_TOKEN, or run `gh auth login`.",
            ));
        }

        // Every kind of token may ask for this. An Enterprise Server without limits answers 404.
        let response = self.get("/rate_limit")?;
        if response.status != StatusCode::NOT_FOUND {
            response.ensure_success("use the token")?;
        }
        Ok(format!("{api_url} accepts the token"))
    }

    /// Returns the token to use at this moment. For an App, that may take a request.
    pub(super) fn token(&self) -> Result<Option<Secret>> {
        let Some(app) = &self.access.app else {
            return Ok(self.access.token.clone());
        };
        let token = app.cached_token_or_else(|| apps::request_token(&self.transport, app))?;
        Ok(Some(token))
    }

    /// Sends a request with our token, and returns the response whatever its status.
    ///
    /// The request takes effect at most once. It is repeated only after GitHub has turned it down
    /// for a rate limit, or for an App's token that has expired.
    pub(super) fn send(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        if method != Method::GET {
            self.pause_between_writes()?;
        }
        self.send_with_token(&self.transport, method, path, body)
    }

    /// Works like [`Self::send`] over any `transport`, and without a pause.
    pub(super) fn send_with_token(
        &self,
        transport: &Transport,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response> {
        let send = || transport.send(self.token()?.as_ref(), method, path, body);

        let response = send()?;
        if response.status == StatusCode::UNAUTHORIZED
            && let Some(app) = &self.access.app
        {
            app.forget_token();
            return send();
        }
        Ok(response)
    }

    pub(super) fn pause_between_writes(&self) -> Result<()> {
        let previous_write_time = self
            .last_write_time
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .replace(Instant::now());
        let pause = match previous_write_time {
            Some(time) => MIN_WRITE_INTERVAL.saturating_sub(time.elapsed()),
            None => Duration::ZERO,
        };
        self.transport.network.sleep(pause)
    }

    /// Sends a GET request, and retries it if the network or the server fails.
    pub(super) fn get(&self, path: &str) -> Result<Response> {
        // Get the token first, so that a failure to do so is not retried along with the request.
        self.token()?;
        self.transport
            .retry_idempotent(|| self.send(&Method::GET, path, None))
    }

    /// Reads every page of a list, up to a limit. `action` completes "cannot ..." in an error.
    ///
    /// Some endpoints wrap their list in an object, and `list_key` is then the field that holds it.
    pub(super) fn get_all<T: DeserializeOwned>(
        &self,
        path: &str,
        list_key: Option<&str>,
        action: &str,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for page in self.get_pages(path, list_key)? {
            items.extend(page.parse::<Vec<T>>(action)?);
        }
        Ok(items)
    }

    /// Works like [`Self::get_all`], but returns `None` if the server has no such list, or none for
    /// this token.
    pub(super) fn get_all_if_offered(
        &self,
        path: &str,
        list_key: Option<&str>,
        action: &str,
    ) -> Result<Option<Vec<Value>>> {
        let mut items = Vec::new();
        for page in self.get_pages(path, list_key)? {
            if page.is_refusal() || (page.status.is_success() && !page.body.is_array()) {
                return Ok(None);
            }
            items.extend(page.parse::<Vec<Value>>(action)?);
        }
        Ok(Some(items))
    }

    /// Returns the response for each page, whatever its status, with the list as its body.
    fn get_pages(&self, path: &str, list_key: Option<&str>) -> Result<Vec<Response>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut next_page = Some(format!("{path}{separator}per_page={ITEMS_PER_PAGE}"));
        let mut pages = Vec::new();

        for _ in 0..MAX_PAGES {
            let Some(page) = next_page else { break };
            let mut response = self.get(&page)?;
            next_page = response.next_page();

            if let Some(key) = list_key
                && let Some(list) = response.body.get_mut(key)
            {
                response.body = list.take();
            }
            pages.push(response);
        }
        Ok(pages)
    }
}

/// Makes the name of a branch safe for the path of a URL. Its slashes stay.
pub(super) fn encode_branch(branch: &str) -> String {
    let encoded: String = url::form_urlencoded::byte_serialize(branch.as_bytes()).collect();
    encoded.replace("%2F", "/")
}
