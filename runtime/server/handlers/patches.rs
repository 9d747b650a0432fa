//! Shows a run's patch, as git takes it or parsed for a person to read.

use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::digest;
use crate::server::blocking::run_blocking;
use crate::server::lookup::find_run;
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::service::{Service, ServiceState};
use crate::workspace::{ChangedFile, changed_files};

#[derive(Serialize, ToSchema)]
struct Changes {
    /// Names this patch in an approval
    digest: String,
    #[schema(inline)]
    files: Vec<ChangedFile>,
}

#[utoipa::path(
    get,
    path = "/run/{id}/changes",
    operation_id = "getChanges",
    summary = "The patch so far, file by file",
    params(("id" = String, Path)),
    responses(
        (status = 200, description = "Each file that it changes", body = inline(Changes)),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 404, description = "No such run", body = Refusal),
    ),
)]
pub async fn get_changes(State(service): ServiceState, Path(run_id): Path<String>) -> Reply {
    run_blocking(move || {
        let patch = read_patch(&service, &run_id)?;
        let changes = Changes {
            digest: patch_digest(&patch),
            files: changed_files(&patch),
        };
        Ok(json_response(200, &changes))
    })
    .await
}

#[utoipa::path(
    get,
    path = "/run/{id}/diff",
    operation_id = "getDiff",
    summary = "The patch so far",
    params(("id" = String, Path)),
    responses(
        (
            status = 200,
            description = "As `git apply` takes it",
            body = String,
            content_type = "text/plain",
        ),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 404, description = "No such run", body = Refusal),
    ),
)]
pub async fn get_diff(State(service): ServiceState, Path(run_id): Path<String>) -> Reply {
    let patch = run_blocking(move || read_patch(&service, &run_id)).await?;
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8")], patch).into_response())
}

/// Returns a run's patch, which is empty if it has none yet. Secrets are redacted if it is UTF-8.
pub fn read_patch(service: &Service, run_id: &str) -> Result<Vec<u8>, Refusal> {
    // This refuses an unknown run, and an id that is really a path.
    find_run(service, run_id)?;

    let settings = service.run_settings();
    let patch = settings.runs.read_file(run_id, "patch.diff")?;
    match String::from_utf8(patch.unwrap_or_default()) {
        Ok(text) => Ok(settings.redactor.redact(&text).into_bytes()),
        Err(not_utf8) => Ok(not_utf8.into_bytes()),
    }
}

pub fn patch_digest(patch: &[u8]) -> String {
    digest::sha256_hex([patch])
}
