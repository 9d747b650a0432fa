//! Reads the headers and the query of a request.

use std::collections::HashMap;

use axum::http::{HeaderMap, Uri};

/// Returns the first value of a header, unless it is missing or is not ASCII text.
pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Decodes the query of `uri`. If a name is repeated, its last value counts.
pub fn query_parameters(uri: &Uri) -> HashMap<String, String> {
    let query = uri.query().unwrap_or_default();
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}
