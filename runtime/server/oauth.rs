//! Speaks OAuth with GitHub and Google: the authorization code flow, with PKCE.
//!
//! The provider's access token is used once, to ask who the user is, and is not kept.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::service::Service;
use crate::config::OAuthClient;
use crate::network::{Retries, Setback, root_cause};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// A browser is waiting, so no wait for a retry ends later than this.
const RETRY_TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum ProviderKind {
    GitHub,
    Google,
}

/// A provider's URLs. The fields have the names that OpenID's discovery document gives them.
#[derive(Deserialize)]
struct Endpoints {
    authorization_endpoint: String,
    token_endpoint: String,
    userinfo_endpoint: String,
}

/// An OAuth provider that the server has credentials for.
pub struct Provider<'a> {
    /// This is `github` or `google`.
    pub name: &'a str,
    kind: ProviderKind,
    client: &'a OAuthClient,
    /// The provider sends the browser back to this URL.
    callback_url: String,
    service: &'a Service,
}

impl<'a> Provider<'a> {
    /// Returns the provider called `name`, if it is set up. `host` is the request's `Host` header,
    /// which stands in for the public URL if there is none.
    pub fn find(service: &'a Service, name: &'a str, host: &str) -> Option<Self> {
        let credentials = &service.server_settings.credentials;
        let (kind, client) = match name {
            "github" => (ProviderKind::GitHub, credentials.github.as_ref()?),
            "google" => (ProviderKind::Google, credentials.google.as_ref()?),
            _ => return None,
        };
        let origin = service
            .site
            .public_origin()
            .unwrap_or_else(|| format!("http://{host}"));
        Some(Self {
            name,
            kind,
            client,
            callback_url: format!("{origin}/auth/{name}/callback"),
            service,
        })
    }

    /// Returns the provider's page on which the user logs in. The provider passes `state` back to
    /// the callback, and gives a token only to someone who knows `verifier`.
    pub async fn authorization_url(&self, state: &str, verifier: &str) -> Result<Url> {
        let scope = match self.kind {
            ProviderKind::GitHub => "",
            ProviderKind::Google => "openid email",
        };
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
        let parameters = [
            ("client_id", self.client.id.as_str()),
            ("redirect_uri", &self.callback_url),
            ("response_type", "code"),
            ("scope", scope),
            ("state", state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        let endpoint = self.endpoints().await?.authorization_endpoint;
        Ok(Url::parse_with_params(&endpoint, parameters)?)
    }

    /// Redeems the `code` that the callback got, and returns `github:LOGIN` or `google:ADDRESS`.
    pub async fn identify(&self, code: &str, verifier: &str) -> Result<String> {
        let http = self.service.executor.network.client()?;
        let endpoints = self.endpoints().await?;

        let token_request = http
            .post(endpoints.token_endpoint)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(self.token_request_form(code, verifier));
        let token_reply = self.fetch_json(token_request).await?;
        // GitHub answers with status 200 even when it refuses.
        let token = token_reply["access_token"]
            .as_str()
            .with_context(|| format!("no token was given: {}", token_reply["error"]))?;

        let account = self
            .fetch_json(http.get(endpoints.userinfo_endpoint).bearer_auth(token))
            .await?;
        let account_name = match self.kind {
            ProviderKind::GitHub => account["login"].as_str(),
            ProviderKind::Google if account["email_verified"] == true => account["email"].as_str(),
            ProviderKind::Google => None,
        };
        let account_name = account_name.context("the account has no verified name")?;
        Ok(format!("{}:{account_name}", self.name))
    }

    fn token_request_form(&self, code: &str, verifier: &str) -> String {
        let fields = [
            ("client_id", self.client.id.as_str()),
            ("client_secret", self.client.secret.expose()),
            ("grant_type", "authorization_code"),
            ("redirect_uri", &self.callback_url),
            ("code", code),
            ("code_verifier", verifier),
        ];
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish()
    }

    async fn endpoints(&self) -> Result<Endpoints> {
        match self.kind {
            ProviderKind::GitHub => {
                let github = &self.service.run_settings().github;
                Ok(Endpoints {
                    authorization_endpoint: format!("{}/login/oauth/authorize", github.server_url),
                    token_endpoint: format!("{}/login/oauth/access_token", github.server_url),
                    userinfo_endpoint: format!("{}/user", github.api_url),
                })
            }
            ProviderKind::Google => {
                let issuer = &self.service.server_settings.google_issuer;
                let issuer = issuer.trim_end_matches('/');
                let discovery_url = format!("{issuer}/.well-known/openid-configuration");
                let http = self.service.executor.network.client()?;
                let discovery_document = self.fetch_json(http.get(discovery_url)).await?;
                Ok(serde_json::from_value(discovery_document)?)
            }
        }
    }

    /// A code can be redeemed only once, so a POST is repeated only if it surely had no effect.
    async fn fetch_json(&self, request: RequestBuilder) -> Result<Value> {
        let request = request
            .header("accept", "application/json")
            .timeout(REQUEST_TIMEOUT);
        let (http, request) = request.build_split();
        let request = request?;
        let is_safe_to_repeat = request.method().is_safe();

        let network = self
            .service
            .executor
            .network
            .with_time_limit(RETRY_TIME_LIMIT);
        let mut retries = Retries::default();
        loop {
            let copy = request.try_clone().context("the request cannot be sent")?;
            let (error, setback) = match download(&http, copy).await {
                Ok(body) => return Ok(serde_json::from_slice(&body)?),
                Err(failure) => failure,
            };
            let had_no_effect =
                error.is_connect() || matches!(setback, Some(Setback::RateLimit { .. }));
            let delay = setback
                .filter(|_| is_safe_to_repeat || had_no_effect)
                .and_then(|setback| retries.next_delay(setback, &network));
            match delay {
                Some(delay) => tokio::time::sleep(delay).await,
                None => return Err(anyhow!(root_cause(&error))),
            }
        }
    }
}

/// Returns the body of a success. A failure comes with its setback, if a retry may help.
async fn download(
    http: &reqwest::Client,
    request: reqwest::Request,
) -> Result<Vec<u8>, (reqwest::Error, Option<Setback>)> {
    let as_outage = |error| (error, Some(Setback::OUTAGE));
    let response = http.execute(request).await.map_err(as_outage)?;
    let setback = Setback::of_response(response.status(), response.headers());
    let response = response
        .error_for_status()
        .map_err(|error| (error, setback))?;
    Ok(response.bytes().await.map_err(as_outage)?.into())
}
