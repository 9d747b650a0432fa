//! Serves the dashboard's files, which are embedded in the executable. The dashboard is one page
//! that draws itself from the REST API.

use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse};
use include_dir::{Dir, include_dir};

use crate::server::reply::{Refusal, Reply};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/dashboard");

pub async fn get_page() -> Html<&'static str> {
    Html(include_str!("../../../dashboard/index.html"))
}

pub async fn get_asset(Path(name): Path<String>) -> Reply {
    let no_such_file = || Refusal::new(404, "there is no such file", "Reload the dashboard.");
    let content_type = content_type_of(&name).ok_or_else(no_such_file)?;
    let file = FILES.get_file(&name).ok_or_else(no_such_file)?;
    Ok(([(CONTENT_TYPE, content_type)], file.contents()).into_response())
}

/// Returns `None` for a kind of file that is not served as an asset.
fn content_type_of(file_name: &str) -> Option<&'static str> {
    let (_stem, extension) = file_name.rsplit_once('.')?;
    match extension {
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}
