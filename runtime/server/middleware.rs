//! Checks requests before they reach a handler, and adds the headers that every response has.

use axum::extract::{Request, State};
use axum::http::header::ORIGIN;
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;

use super::auth::SET_UP_LOGIN_HINT;
use super::reply::{Refusal, Reply};
use super::request::header_text;
use super::service::ServiceState;

/// A request with one of these headers has come through a proxy.
const PROXY_HEADERS: [&str; 3] = ["forwarded", "x-forwarded-for", "x-real-ip"];

/// Even if some text were shown as markup by mistake, this policy would let it run no script and
/// load nothing from elsewhere.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

const SECURITY_HEADERS: [(&str, &str); 4] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The name of the user who made a request. [`require_user`] attaches it to the request.
#[derive(Clone)]
pub struct User(pub String);

/// Refuses requests that a browser makes for another website.
///
/// A page that calls this server directly has another `Origin`. A page whose domain has been
/// pointed at this machine (DNS rebinding) has another `Host`.
pub async fn refuse_other_sites(
    State(service): ServiceState,
    request: Request,
    next: Next,
) -> Reply {
    let host = header_text(request.headers(), "host")
        .unwrap_or_default()
        .to_lowercase();
    if !service.site.accepts_host(&host) {
        return Err(Refusal::new(
            403,
            "the server does not go by that name",
            "Behind a proxy, set `public_url`.",
        ));
    }

    if let Some(origin) = request.headers().get(ORIGIN) {
        let is_same_site = origin
            .to_str()
            .is_ok_and(|origin| service.site.accepts_origin(origin, &host));
        if !is_same_site {
            return Err(Refusal::new(
                403,
                "the request comes from another site",
                "Use the dashboard at the server's own address.",
            ));
        }
    }
    Ok(next.run(request).await)
}

/// Refuses a request from an unknown user, and attaches the [`User`] to any other.
pub async fn require_user(State(service): ServiceState, mut request: Request, next: Next) -> Reply {
    let headers = request.headers();
    let is_proxied = PROXY_HEADERS.iter().any(|name| headers.contains_key(*name));
    if is_proxied && !service.authenticator.requires_login() {
        return Err(Refusal::new(
            403,
            "the request came through a proxy, and the server has no login",
            SET_UP_LOGIN_HINT,
        ));
    }

    let Some(user) = service.authenticator.identify(headers) else {
        return Err(Refusal::new(
            401,
            "you are not logged in",
            "Send `Authorization: Bearer TOKEN`, or log in on the dashboard.",
        )
        .with_message("Your login has ended. Log in again."));
    };
    request.extensions_mut().insert(User(user));
    Ok(next.run(request).await)
}

pub async fn add_security_headers(mut response: Response) -> Response {
    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().append(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    response
}
