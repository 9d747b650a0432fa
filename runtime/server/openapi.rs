//! Derives the OpenAPI document from the handlers and their types, and serves it.
//!
//! Users generate clients from the document, so its operation ids and schema names must not change.

#[cfg(test)]
mod tests;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Info, OpenApi as Document, PathItem, Paths};

use super::handlers::decisions::{DECISION_ROUTE, Decision};
use super::handlers::{
    decisions, events, health, metrics, new_run, patches, runs, summary, webhook,
};
use super::reply::Reply;

/// This is the version of the REST API, which does not follow that of the program.
const API_VERSION: &str = "1";

#[derive(OpenApi)]
#[openapi(
    paths(
        new_run::start_run,
        runs::list_runs,
        runs::get_run,
        patches::get_diff,
        patches::get_changes,
        events::get_events,
        decisions::decide,
        webhook::receive_webhook,
        summary::get_summary,
        metrics::get_metrics,
        health::get_health,
    ),
    // An operation needs the token unless it has an empty `security()`.
    security(("token" = [])),
)]
struct RestApi;

pub async fn get_document() -> Reply {
    let json = document().to_pretty_json().map_err(anyhow::Error::from)?;
    Ok(([(CONTENT_TYPE, "application/json")], json).into_response())
}

fn document() -> Document {
    let mut document = RestApi::openapi();
    document.info = Info::new("Patchproof", API_VERSION);
    document.paths = with_a_path_for_each_decision(document.paths);
    remove_tags(&mut document.paths);

    let bearer_token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", bearer_token);
    document
}

/// Replaces the route that takes all decisions, so that a client gets one method for each.
fn with_a_path_for_each_decision(derived: Paths) -> Paths {
    let mut expanded = Paths::new();
    for (path, item) in derived.paths {
        if path != DECISION_ROUTE {
            expanded.paths.insert(path, item);
            continue;
        }
        for decision in Decision::ALL {
            let path = path.replace("{decision}", decision.name());
            expanded
                .paths
                .insert(path, describe(decision, item.clone()));
        }
    }
    expanded
}

fn describe(decision: Decision, mut item: PathItem) -> PathItem {
    if let Some(operation) = &mut item.post {
        operation.operation_id = Some(format!("{}Run", decision.name()));
        operation.summary = Some(decision.summary().to_owned());
    }
    item
}

/// utoipa tags each operation with its Rust module, and generators would name classes after those.
fn remove_tags(paths: &mut Paths) {
    for item in paths.paths.values_mut() {
        for operation in [&mut item.get, &mut item.post].into_iter().flatten() {
            operation.tags = None;
        }
    }
}
