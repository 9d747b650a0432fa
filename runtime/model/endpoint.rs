//! One model at one provider, with everything that is needed to call it.

use reqwest::RequestBuilder;
use url::{Host, Url};

use super::effort::{Effort, effort_to_send};
use super::facts::Facts;
use super::provider::{Protocol, Provider};
use super::usage::Usage;
use crate::secret::Secret;

const DEFAULT_ANTHROPIC_VERSION: &str = "2023-06-01";
/// From this version of its API on, Anthropic takes the key as a bearer token.
pub const MIN_ANTHROPIC_BEARER_VERSION: &str = "2026-10-21";
pub const ANTHROPIC_WORKSPACE_HEADER: &str = "anthropic-workspace-id";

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
    /// This is `None` unless the user has chosen an effort.
    pub reasoning_effort: Option<Effort>,
    /// This overrides the default `anthropic-version` header.
    pub anthropic_version: Option<String>,
    /// Anthropic needs this with a key that can act in several workspaces.
    pub anthropic_workspace: Option<String>,
    pub facts: Facts,
    pub observed: Observed,
}

/// What the provider's answers have shown so far.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The server, which may be a gateway, does not take the provider's fields for caching.
    pub(super) refuses_cache_fields: bool,
    /// This is the average price of a token in the last reply whose cost was known, in USD.
    pub(super) cost_per_token: Option<f64>,
    /// A reply has come whose cost could not even be estimated.
    pub(super) has_unpriced_reply: bool,
}

impl Endpoint {
    /// Returns the model's full name, `PROVIDER/NAME`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider.name, self.model)
    }

    /// Returns whether calls are likely to cost money. A server that is neither on this machine nor
    /// on a private network is taken for a paid service.
    pub fn is_likely_paid(&self) -> bool {
        self.provider.is_hosted() || !self.is_on_private_network()
    }

    /// This machine counts as a private network too.
    pub fn is_on_private_network(&self) -> bool {
        Url::parse(&self.base_url).is_ok_and(|url| is_private_host(&url))
    }

    /// Returns whether requests go to a hosted provider itself, and not to a gateway.
    pub(super) fn is_at_hosted_provider(&self) -> bool {
        self.provider.is_hosted() && self.provider.base_url == Some(&self.base_url)
    }

    /// Returns the warning that the cost limit cannot hold for this model.
    pub fn unknown_price_warning(&self) -> String {
        format!(
            "The price of {} is unknown, so --max-cost cannot hold and only tokens are capped. \
             Give it under [models] in config.toml.",
            self.name()
        )
    }

    /// Returns the reasoning effort that requests name, if any.
    pub(super) fn effort(&self) -> Option<Effort> {
        effort_to_send(self.reasoning_effort, self.provider.name, &self.model)
    }

    /// Estimates what `usage` costs, from the model's prices or else from its earlier replies.
    pub(super) fn estimate_cost(&self, usage: &Usage) -> Option<f64> {
        let cost_per_token = self.observed.cost_per_token;
        let from_earlier_replies = cost_per_token.map(|price| price * usage.tokens() as f64);
        self.facts.cost_usd(usage, 0).or(from_earlier_replies)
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

        let mut request = request.header("anthropic-version", version);
        if let Some(workspace) = &self.anthropic_workspace {
            request = request.header(ANTHROPIC_WORKSPACE_HEADER, workspace);
        }
        // Versions are ISO dates, so they compare correctly as text.
        if version >= MIN_ANTHROPIC_BEARER_VERSION {
            request.bearer_auth(key)
        } else {
            request.header("x-api-key", key)
        }
    }
}

fn is_private_host(url: &Url) -> bool {
    const PRIVATE_SUFFIXES: [&str; 4] = [".localhost", ".local", ".internal", ".lan"];
    match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local(),
        Some(Host::Domain(name)) => {
            !name.contains('.') || PRIVATE_SUFFIXES.iter().any(|end| name.ends_with(end))
        }
        None => false,
    }
}

#[cfg(test)]
impl Endpoint {
    /// Builds the endpoint for `PROVIDER/NAME`, with no URL and no settings.
    pub(super) fn named(name: &str) -> Self {
        let (provider_name, model) = name.split_once('/').unwrap();
        let mut providers = super::provider::PROVIDERS.iter();
        Self {
            provider: providers.find(|known| known.name == provider_name).unwrap(),
            model: model.into(),
            base_url: String::new(),
            key: None,
            max_tokens: None,
            reasoning_effort: None,
            anthropic_version: None,
            anthropic_workspace: None,
            facts: Facts::built_in(name),
            observed: Observed::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_server_behind_local_is_taken_for_a_paid_service() {
        for (name, url, is_paid) in [
            ("local/a", "https://api.deepseek.example/v1", true),
            ("local/a", "http://localhost:8080/v1", false),
            ("local/a", "http://[::1]:8080/v1", false),
            ("local/a", "http://host.docker.internal/v1", false),
            ("ollama/a", "http://192.168.1.7:11434/v1", false),
            ("groq/a", "http://localhost:8080/v1", true),
        ] {
            let mut endpoint = Endpoint::named(name);
            endpoint.base_url = url.into();
            assert_eq!(endpoint.is_likely_paid(), is_paid, "{name} at {url}");
        }
    }
}
