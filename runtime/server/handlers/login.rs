//! Logs the dashboard's users in and out, with the API token or with GitHub or Google.

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::server::auth::{TOKEN_USER, random_secret};
use crate::server::oauth::Provider;
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::request::{header_text, query_parameters};
use crate::server::service::{Service, ServiceState};

/// This cookie holds `PROVIDER STATE VERIFIER` while the user is on the provider's pages.
const OAUTH_COOKIE: &str = "patchproof_attempt";
const OAUTH_COOKIE_LIFETIME_SECONDS: i64 = 600;

#[derive(Serialize)]
struct LoginStatus {
    /// This is `None` for someone who has yet to log in.
    user: Option<String>,
    /// These are the ways to log in that are set up.
    logins: Vec<&'static str>,
}

#[derive(Default, Deserialize)]
struct TokenLogin {
    token: String,
}

impl TokenLogin {
    fn parse(body: &[u8]) -> Option<Self> {
        // Without this step, serde would also take an array in place of the object.
        let object: Map<String, Value> = serde_json::from_slice(body).ok()?;
        serde_json::from_value(Value::Object(object)).ok()
    }
}

#[derive(Serialize)]
struct EmptyObject {}

pub async fn get_login_status(State(service): ServiceState, headers: HeaderMap) -> Response {
    let credentials = &service.server_settings.credentials;
    let mut logins = Vec::new();
    if credentials.github.is_some() {
        logins.push("github");
    }
    if credentials.google.is_some() {
        logins.push("google");
    }
    if credentials.api_token.is_some() {
        logins.push("token");
    }
    let user = service.authenticator.identify(&headers);
    json_response(200, &LoginStatus { user, logins })
}

/// Exchanges the API token for a login cookie.
pub async fn log_in_with_token(State(service): ServiceState, body: Bytes) -> Reply {
    let login = TokenLogin::parse(&body).unwrap_or_default();
    if !service.authenticator.is_api_token(&login.token) {
        return Err(Refusal::new(
            401,
            "that is not the token",
            "It is the server's PATCHPROOF_API_TOKEN.",
        )
        .with_message("That is not the token. Ask whoever runs the server for it."));
    }
    let cookie = service.authenticator.login_cookie(TOKEN_USER);
    Ok(with_cookie(cookie, json_response(200, &EmptyObject {})))
}

pub async fn log_out(State(service): ServiceState) -> Response {
    let cookie = service.authenticator.logout_cookie();
    with_cookie(cookie, json_response(200, &EmptyObject {}))
}

/// Sends the browser to the provider's login page.
pub async fn begin_oauth(
    State(service): ServiceState,
    Path(provider_name): Path<String>,
    headers: HeaderMap,
) -> Reply {
    let provider = find_provider(&service, &provider_name, &headers)?;
    let redirect = redirect_to_provider(&service, &provider).await;
    Ok(redirect.unwrap_or_else(report_failed_login))
}

async fn redirect_to_provider(service: &Service, provider: &Provider<'_>) -> Result<Response> {
    let state = random_secret()?;
    let verifier = random_secret()?;
    let url = provider.authorization_url(&state, &verifier).await?;
    let cookie = service.authenticator.cookies.write(
        OAUTH_COOKIE,
        &format!("{} {state} {verifier}", provider.name),
        OAUTH_COOKIE_LIFETIME_SECONDS,
    );
    Ok(with_cookie(cookie, Redirect::to(url.as_str())))
}

/// Receives the browser back from the provider, and logs the user in if the `allow` setting
/// admits them.
pub async fn finish_oauth(
    State(service): ServiceState,
    Path(provider_name): Path<String>,
    headers: HeaderMap,
    uri: Uri,
) -> Reply {
    let provider = find_provider(&service, &provider_name, &headers)?;
    let authenticator = &service.authenticator;
    let query = query_parameters(&uri);

    // Only the browser that began this login has a cookie with the same provider and state.
    let cookie_text = authenticator.cookies.read(&headers, OAUTH_COOKIE);
    let cookie_text = cookie_text.unwrap_or_default();
    let verifier = query
        .get("state")
        .and_then(|state| cookie_text.strip_prefix(&format!("{provider_name} {state} ")));
    let (Some(code), Some(verifier)) = (query.get("code"), verifier) else {
        return Ok(redirect_to_login_page("expired"));
    };

    let user = match provider.identify(code, verifier).await {
        Ok(user) => user,
        Err(error) => return Ok(report_failed_login(error)),
    };
    if !authenticator.is_on_allow_list(&user) {
        tracing::warn!(user, "a login was refused");
        return Ok(redirect_to_login_page("refused"));
    }
    let cookie = authenticator.login_cookie(&user);
    Ok(with_cookie(cookie, Redirect::to("/")))
}

fn find_provider<'a>(
    service: &'a Service,
    name: &'a str,
    headers: &HeaderMap,
) -> Result<Provider<'a>, Refusal> {
    let host = header_text(headers, "host").unwrap_or_default();
    Provider::find(service, name, host).ok_or_else(|| {
        Refusal::new(
            404,
            "that way to log in is not set up",
            "See docs/server.md.",
        )
    })
}

fn report_failed_login(error: anyhow::Error) -> Response {
    tracing::warn!("a login failed: {error:#}");
    redirect_to_login_page("failed")
}

/// The dashboard has a message for each `problem`.
fn redirect_to_login_page(problem: &str) -> Response {
    Redirect::to(&format!("/?login={problem}")).into_response()
}

fn with_cookie(cookie: String, response: impl IntoResponse) -> Response {
    ([(SET_COOKIE, cookie)], response).into_response()
}
