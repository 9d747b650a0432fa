//! The embedded files: the dashboard, which is one page that draws itself from the API, and the API's description.

use axum::extract::Path;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::{Html, IntoResponse, Response};
use include_dir::{Dir, include_dir};

use super::reply::{Refusal, Reply};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/dashboard");

/// Even if some text became markup, it could run no script and load nothing.
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn harden(mut response: Response) -> Response {
    response.headers_mut().extend(HEADERS.map(|(name, value)| {
        (
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        )
    }));
    response
}

pub async fn page() -> Html<&'static str> {
    Html(include_str!("../../dashboard/index.html"))
}

pub async fn asset(Path(name): Path<String>) -> Reply {
    let kinds = [
        (".js", "text/javascript; charset=utf-8"),
        (".css", "text/css; charset=utf-8"),
        (".svg", "image/svg+xml"),
    ];
    let found = kinds
        .iter()
        .find(|(ending, _)| name.ends_with(ending))
        .zip(FILES.get_file(&name));
    let ((_, kind), file) =
        found.ok_or_else(|| Refusal::new(404, "there is no such file", "Reload the dashboard."))?;
    Ok(([(header::CONTENT_TYPE, *kind)], file.contents()).into_response())
}

pub async fn openapi() -> Response {
    (
        [(header::CONTENT_TYPE, "application/json")],
        include_str!("openapi.json"),
    )
        .into_response()
}
