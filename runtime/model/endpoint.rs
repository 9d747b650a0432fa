//! One model at one provider, with everything that is needed to call it.

use std::time::Duration;

use anyhow::Result;
use reqwest::RequestBuilder;

use super::facts::Facts;
use super::provider::{Protocol, Provider};
use super::request_error::{LLAMACPP_TEMPLATE_FLAG, RequestError};
use crate::failure::FailureKind;
use crate::network::{Network, root_cause};
use crate::secret::Secret;

const CHECK_TIMEOUT: Duration = Duration::from_secs(20);
const DEFAULT_ANTHROPIC_VERSION: &str = "2023-06-01";
/// From this version of its API on, Anthropic takes the key as a bearer token.
const MIN_ANTHROPIC_BEARER_VERSION: &str = "2026-10-21";

/// A model, the URL at which its provider serves it, and the user's settings for it.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub provider: &'static Provider,
    /// This is the provider's name for the model, without `PROVIDER/`.
    pub model: String,
    /// The URL has no trailing `/`.
    pub base_url: String,
    pub key: Option<Secret>,
    /// This limits the length of a reply. It may be adjusted during a run, if the provider's
    /// answers show that it is too high or too low.
    pub max_tokens: Option<u32>,
    /// This overrides the default `anthropic-version` header.
    pub anthropic_version: Option<String>,
    pub facts: Facts,
}

impl Endpoint {
    /// Returns the model's full name, `PROVIDER/NAME`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider.name, self.model)
    }

    /// Checks the URL and the key by asking for the list of models, which costs nothing. It returns
    /// a sentence for the user on what that showed.
    pub fn check_connection(&self, network: &Network) -> Result<String> {
        let path = match self.provider.protocol {
            Protocol::Messages => "v1/models",
            Protocol::Responses | Protocol::ChatCompletions => "models",
        };
        let url = format!("{}/{path}", self.base_url);
        let request = self.authenticate(network.client()?.get(&url));
        let response = network
            .block_on(async { request.timeout(CHECK_TIMEOUT).send().await })?
            .map_err(|error| self.describe_error(&RequestError::transient(root_cause(&error))))?;

        let status = response.status().as_u16();
        match status {
            200 => Ok(format!("{} answers", self.name())),
            401..=403 | 500 | 502.. => {
                Err(self.describe_error(&RequestError::from_body(Some(status), "refused")))
            }
            // A server that works may still have no list of models, and answer 404 or 501.
            _ => Ok(format!(
                "{url} answers {status}, so neither that URL nor the key is proven"
            )),
        }
    }

    /// Adds the API key to `request`, in the way that the provider expects.
    pub(super) fn authenticate(&self, request: RequestBuilder) -> RequestBuilder {
        if self.provider.protocol == Protocol::Messages {
            return self.add_anthropic_headers(request);
        }
        match &self.key {
            Some(key) => request.bearer_auth(key.expose()),
            None => request,
        }
    }

    fn add_anthropic_headers(&self, request: RequestBuilder) -> RequestBuilder {
        let key = self.key.as_ref().map_or("", Secret::expose);
        let version = self
            .anthropic_version
            .as_deref()
            .unwrap_or(DEFAULT_ANTHROPIC_VERSION);

        let request = request.header("anthropic-version", version);
        // Versions are ISO dates, so they compare correctly as text.
        if version >= MIN_ANTHROPIC_BEARER_VERSION {
            request.bearer_auth(key)
        } else {
            request.header("x-api-key", key)
        }
    }

    /// Converts a failed request to this endpoint into an error for the user, with a hint.
    pub(super) fn describe_error(&self, error: &RequestError) -> anyhow::Error {
        let status = match error.status {
            Some(status) => format!(" ({status})"),
            None => String::new(),
        };
        let message = format!(
            "the request to {} failed{status}: {}",
            self.provider.name, error.message
        );
        FailureKind::External.error(message, self.hint_for(error))
    }

    fn hint_for(&self, error: &RequestError) -> String {
        if error.message.contains(LLAMACPP_TEMPLATE_FLAG) {
            return "Start llama-server with --jinja and a template for tools.".into();
        }
        match error.status {
            Some(403) if self.provider.name == "openrouter" => {
                "Its moderation refused the text. Try another model.".into()
            }
            Some(401 | 403) => format!("Check {}.", self.provider.key_variable()),
            Some(402) => "Add credit or raise the spend limit with the provider.".into(),
            Some(404) => format!(
                "Check the model's name ({}) and {}.",
                self.model,
                self.provider.url_variable()
            ),
            _ if error.is_transient => {
                format!("Check that {} is reachable, and try again.", self.base_url)
            }
            _ => "Try another model with --model.".into(),
        }
    }
}
