//! Logging in by GitHub or Google. Their token is used once, to ask who it is, and is not kept.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::access::random_text;
use super::reply::{Refusal, Reply, header, query};
use super::{Service, Shared};
use crate::config::OAuthClient;
use crate::network::root_cause;

const ATTEMPT_COOKIE: &str = "patchproof_attempt";
const ATTEMPT_SECONDS: i64 = 600;
const PATIENCE: Duration = Duration::from_secs(15);

/// As OpenID's discovery document names them.
#[derive(Deserialize)]
struct Endpoints {
    authorization_endpoint: String,
    token_endpoint: String,
    userinfo_endpoint: String,
}

struct Provider<'a> {
    name: &'a str,
    client: &'a OAuthClient,
    callback: String,
    service: &'a Service,
}

async fn fetch(request: reqwest::RequestBuilder) -> Result<Value> {
    let sent = async {
        request
            .header("accept", "application/json")
            .timeout(PATIENCE)
            .send()
            .await?
            .error_for_status()?
            .bytes()
            .await
    };
    Ok(serde_json::from_slice(
        &sent.await.map_err(|error| anyhow!(root_cause(&error)))?,
    )?)
}

impl<'a> Provider<'a> {
    fn named(name: &'a str, service: &'a Service, headers: &HeaderMap) -> Result<Self, Refusal> {
        let clients = [
            ("github", &service.own.credentials.github),
            ("google", &service.own.credentials.google),
        ];
        let client = clients
            .into_iter()
            .find_map(|(own, client)| client.as_ref().filter(|_| own == name));
        let client = client.ok_or_else(|| {
            Refusal::new(
                404,
                "that way to log in is not set up",
                "See docs/server.md.",
            )
        })?;
        let origin = service.gate.public_origin().unwrap_or(format!(
            "http://{}",
            header(headers, "host").unwrap_or_default()
        ));
        Ok(Self {
            name,
            client,
            callback: format!("{origin}/auth/{name}/callback"),
            service,
        })
    }

    async fn endpoints(&self) -> Result<Endpoints> {
        if self.name == "google" {
            let url = format!(
                "{}/.well-known/openid-configuration",
                self.service.own.google_issuer.trim_end_matches('/')
            );
            return Ok(serde_json::from_value(
                fetch(self.service.foreman.network.client()?.get(url)).await?,
            )?);
        }
        let github = &self.service.foreman.settings.github;
        Ok(Endpoints {
            authorization_endpoint: format!("{}/login/oauth/authorize", github.server_url),
            token_endpoint: format!("{}/login/oauth/access_token", github.server_url),
            userinfo_endpoint: format!("{}/user", github.api_url),
        })
    }

    async fn invite(&self) -> Result<Response> {
        let (state, verifier) = (random_text()?, random_text()?);
        let fields = [
            ("client_id", self.client.id.as_str()),
            ("redirect_uri", &self.callback),
            ("response_type", "code"),
            (
                "scope",
                if self.name == "google" {
                    "openid email"
                } else {
                    ""
                },
            ),
            ("state", &state),
            (
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
            ),
            ("code_challenge_method", "S256"),
        ];
        let url = Url::parse_with_params(&self.endpoints().await?.authorization_endpoint, fields)?;
        let cookie = self.service.gate.cookie(
            ATTEMPT_COOKIE,
            &format!("{} {state} {verifier}", self.name),
            ATTEMPT_SECONDS,
        );
        Ok(([(header::SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response())
    }

    async fn identify(&self, code: &str, verifier: &str) -> Result<String> {
        let (http, endpoints) = (
            self.service.foreman.network.client()?,
            self.endpoints().await?,
        );
        let fields = [
            ("client_id", self.client.id.as_str()),
            ("client_secret", self.client.secret.expose()),
            ("grant_type", "authorization_code"),
            ("redirect_uri", &self.callback),
            ("code", code),
            ("code_verifier", verifier),
        ];
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        let granted = fetch(
            http.post(endpoints.token_endpoint)
                .header("content-type", "application/x-www-form-urlencoded")
                .body(form),
        )
        .await?;
        // GitHub refuses with status 200.
        let token = granted["access_token"]
            .as_str()
            .with_context(|| format!("no token was given: {}", granted["error"]))?;
        let who = fetch(http.get(endpoints.userinfo_endpoint).bearer_auth(token)).await?;
        let name = if self.name == "google" {
            who["email"]
                .as_str()
                .filter(|_| who["email_verified"] == true)
        } else {
            who["login"].as_str()
        };
        Ok(format!(
            "{}:{}",
            self.name,
            name.context("the account has no verified name")?
        ))
    }
}

/// The dashboard has the words for each `problem`.
fn back_to_login(problem: &str) -> Response {
    Redirect::to(&format!("/?login={problem}")).into_response()
}

fn failed(error: anyhow::Error) -> Response {
    tracing::warn!("a login failed: {error:#}");
    back_to_login("failed")
}

pub async fn begin(State(service): Shared, Path(name): Path<String>, headers: HeaderMap) -> Reply {
    Ok(Provider::named(&name, &service, &headers)?
        .invite()
        .await
        .unwrap_or_else(failed))
}

pub async fn finish(
    State(service): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    uri: Uri,
) -> Reply {
    let (provider, query) = (Provider::named(&name, &service, &headers)?, query(&uri));
    let attempt = service
        .gate
        .read_cookie(&headers, ATTEMPT_COOKIE)
        .unwrap_or_default();
    let verifier = query
        .get("state")
        .and_then(|state| attempt.strip_prefix(&format!("{name} {state} ")));
    let Some((code, verifier)) = query.get("code").zip(verifier) else {
        return Ok(back_to_login("expired"));
    };
    Ok(match provider.identify(code, verifier).await {
        Ok(user) if service.allows(&user) => (
            [(header::SET_COOKIE, service.gate.login_cookie(&user))],
            Redirect::to("/"),
        )
            .into_response(),
        Ok(user) => {
            tracing::warn!(user, "a login was refused");
            back_to_login("refused")
        }
        Err(error) => failed(error),
    })
}
