//! Builds responses in the shapes that GitHub's API uses.

use serde_json::{Value, json};

use crate::support::http_server::{Request, Response};

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 100;

/// Returns a response with status 200.
pub fn ok(body: &Value) -> Response {
    Response::json(200, body)
}

/// Returns an error response with a message.
pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": message}))
}

/// Returns the response to a request whose body breaks one of GitHub's rules.
pub fn validation_failed(detail: Value) -> Response {
    let body = json!({"message": "Validation Failed", "errors": [detail]});
    Response::json(422, &body)
}

/// Returns the page of `items` that `request` asks for, with a link to the next if there is one.
pub fn page(items: &[Value], request: &Request) -> Response {
    let page_size = query_number(request, "per_page=")
        .unwrap_or(DEFAULT_PAGE_SIZE)
        .min(MAX_PAGE_SIZE);
    let page_number = query_number(request, "page=").unwrap_or(1);

    let page_items = items
        .iter()
        .skip((page_number - 1) * page_size)
        .take(page_size);
    let response = ok(&page_items.cloned().collect());
    let is_last_page = page_number * page_size >= items.len();
    if is_last_page {
        return response;
    }

    let next_link = format!(
        "<http://{}{}?per_page={page_size}&page={}>; rel=\"next\"",
        request.header("host"),
        request.path,
        page_number + 1
    );
    response.with_header("link", &next_link)
}

fn query_number(request: &Request, prefix: &str) -> Option<usize> {
    request
        .query
        .split('&')
        .find_map(|pair| pair.strip_prefix(prefix)?.parse().ok())
}
