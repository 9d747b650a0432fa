//! Answers the health check of a load balancer or a container.

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use crate::server::blocking::run_blocking;
use crate::server::reply::{Reply, json_response};
use crate::server::service::ServiceState;

#[derive(Serialize, ToSchema)]
struct Health {
    #[schema(inline)]
    status: HealthStatus,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum HealthStatus {
    Ok,
}

#[utoipa::path(
    get,
    path = "/health",
    operation_id = "getHealth",
    summary = "Whether the server and its ledger answer",
    security(),
    responses((status = 200, description = "They do", body = inline(Health))),
)]
pub async fn get_health(State(service): ServiceState) -> Reply {
    // Any cheap query shows that the ledger answers.
    run_blocking(move || Ok(service.ledger().spent_today()?)).await?;
    let status = HealthStatus::Ok;
    Ok(json_response(200, &Health { status }))
}
