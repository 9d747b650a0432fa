//! Lists runs, and shows one run or its patch.

use axum::extract::{Path, State};
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

use crate::server::blocking::run_blocking;
use crate::server::lookup::find_run;
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::request::query_parameters;
use crate::server::run_json::{RunDetails, RunRow};
use crate::server::service::{Service, ServiceState};
use crate::store::ledger::Filter;

// The schema of `ListQuery::limit` repeats these numbers.
const DEFAULT_PAGE_SIZE: u32 = 50;
const MAX_PAGE_SIZE: u32 = 200;

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct ListQuery {
    /// The page's size
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    /// The last page's `next`
    before: Option<String>,
    /// Only runs in this state
    state: Option<String>,
    /// Only runs that are done, with this verdict
    verdict: Option<String>,
    /// Part of the repository's name or of the title
    q: Option<String>,
}

impl ListQuery {
    fn parse(uri: &Uri) -> Result<Self, Refusal> {
        let mut parameters = query_parameters(uri);
        let limit = parameters.remove("limit");
        let limit = limit.as_deref().map(parse_limit).transpose()?;

        // PostgreSQL refuses text that has a NUL character.
        let mut take_text = |name: &str| Some(parameters.remove(name)?.replace('\0', ""));
        let query = Self {
            limit,
            before: take_text("before"),
            state: take_text("state"),
            verdict: take_text("verdict"),
            q: take_text("q"),
        };
        if !parameters.is_empty() {
            return Err(Refusal::new(
                400,
                "there is no such filter",
                "Use limit, before, state, verdict and q.",
            ));
        }
        Ok(query)
    }
}

fn parse_limit(text: &str) -> Result<u32, Refusal> {
    match text.parse() {
        Ok(limit @ 1..=MAX_PAGE_SIZE) => Ok(limit),
        _ => Err(Refusal::new(
            400,
            "that is no limit",
            format!("Give a number from 1 to {MAX_PAGE_SIZE}."),
        )),
    }
}

#[derive(Serialize, ToSchema)]
struct RunPage {
    runs: Vec<RunRow>,
    /// The value of `before` for the next page, if there is one
    next: Option<String>,
}

#[utoipa::path(
    get,
    path = "/runs",
    operation_id = "listRuns",
    summary = "List runs, the newest first",
    params(ListQuery),
    responses(
        (status = 200, description = "One page", body = inline(RunPage)),
        (status = 400, description = "The limit is out of range", body = Refusal),
        (status = 401, description = "No login or token", body = Refusal),
    ),
)]
pub async fn list_runs(State(service): ServiceState, uri: Uri) -> Reply {
    let query = ListQuery::parse(&uri)?;
    let page_size = query.limit.unwrap_or(DEFAULT_PAGE_SIZE);
    let filter = Filter {
        before: query.before,
        state: query.state,
        result: query.verdict,
        search: query.q,
        // One run more than the page holds shows whether another page follows.
        limit: page_size + 1,
    };
    let mut entries = run_blocking(move || Ok(service.ledger().list(&filter)?)).await?;

    let mut next = None;
    if entries.len() > page_size as usize {
        entries.truncate(page_size as usize);
        next = entries.last().map(|entry| entry.run_id.clone());
    }
    let runs = entries.iter().map(RunRow::new).collect();
    Ok(json_response(200, &RunPage { runs, next }))
}

#[utoipa::path(
    get,
    path = "/run/{id}",
    operation_id = "getRun",
    summary = "One run",
    params(("id" = String, Path)),
    responses(
        (status = 200, description = "The run", body = RunDetails),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 404, description = "No such run", body = Refusal),
    ),
)]
pub async fn get_run(State(service): ServiceState, Path(run_id): Path<String>) -> Reply {
    run_blocking(move || run_details_reply(&service, &run_id)).await
}

/// Replies with the present [`RunDetails`] of a run.
pub fn run_details_reply(service: &Service, run_id: &str) -> Reply {
    let run = find_run(service, run_id)?;
    Ok(json_response(200, &RunDetails::new(&run)))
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
fn read_patch(service: &Service, run_id: &str) -> Result<Vec<u8>, Refusal> {
    // This refuses an unknown run, and an id that is really a path.
    find_run(service, run_id)?;

    let settings = service.run_settings();
    let patch = settings.runs.read_file(run_id, "patch.diff")?;
    match String::from_utf8(patch.unwrap_or_default()) {
        Ok(text) => Ok(settings.redactor.redact(&text).into_bytes()),
        Err(not_utf8) => Ok(not_utf8.into_bytes()),
    }
}
