//! Lists every route, and the checks that a request passes on its way there.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};

use super::handlers::{
    dashboard, decisions, events, health, login, metrics, new_run, patches, runs, summary, webhook,
};
use super::middleware::{add_security_headers, refuse_other_sites, require_user};
use super::openapi;
use super::reply::Refusal;
use super::service::Service;

const MAX_REQUEST_BYTES: usize = 64 << 10;
/// GitHub sends no delivery that is larger than this.
const MAX_DELIVERY_BYTES: usize = 25 << 20;

/// Builds the router. Each layer applies only to the routes that were added before it.
pub fn router(service: &Arc<Service>) -> Router {
    let routes_for_users = Router::new()
        .route("/run", post(new_run::start_run))
        .route("/runs", get(runs::list_runs))
        .route("/run/{id}", get(runs::get_run))
        .route("/run/{id}/diff", get(patches::get_diff))
        .route("/run/{id}/changes", get(patches::get_changes))
        .route("/run/{id}/events", get(events::get_events))
        .route("/run/{id}/{decision}", post(decisions::decide))
        .route("/summary", get(summary::get_summary))
        .route("/metrics", get(metrics::get_metrics))
        .route_layer(from_fn_with_state(service.clone(), require_user));

    let routes_without_login = Router::new()
        .route("/", get(dashboard::get_page))
        .route("/runs/{id}", get(dashboard::get_page))
        .route("/assets/{name}", get(dashboard::get_asset))
        .route("/openapi.json", get(openapi::get_document))
        .route("/auth/me", get(login::get_login_status))
        .route("/auth/token", post(login::log_in_with_token))
        .route("/auth/logout", post(login::log_out))
        .route("/auth/{provider}", get(login::begin_oauth))
        .route("/auth/{provider}/callback", get(login::finish_oauth));

    let receive_webhook =
        post(webhook::receive_webhook).layer(DefaultBodyLimit::max(MAX_DELIVERY_BYTES));

    routes_for_users
        .merge(routes_without_login)
        .route_layer(from_fn_with_state(service.clone(), refuse_other_sites))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        // A tunnel or a load balancer may call the next two routes under any host name.
        .route("/health", get(health::get_health))
        .route("/webhook", receive_webhook)
        .fallback(async || Refusal::new(404, "there is no such route", "See /openapi.json."))
        .layer(map_response(add_security_headers))
        .with_state(service.clone())
}
