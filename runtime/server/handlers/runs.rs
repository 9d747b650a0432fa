//! Lists runs, and shows one run.

use axum::extract::{Path, State};
use axum::http::Uri;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

use crate::github::IssueReference;
use crate::server::blocking::run_blocking;
use crate::server::lookup::find_run;
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::request::query_parameters;
use crate::server::run_json::{RunDetails, RunRow};
use crate::server::service::{Service, ServiceState};
use crate::store::ledger::{Filter, Search};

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
    /// Part of the repository's name or of the title; an issue, as repo#42 or by its URL; or a run's id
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

fn parse_search(text: &str) -> Search {
    let text = text.trim();
    Search {
        text: text.to_owned(),
        issue: issue_named_by(text),
    }
}

/// Returns the end of a repository's name, which may be empty, and an issue's number.
fn issue_named_by(text: &str) -> Option<(String, i64)> {
    if let Some(reference) = IssueReference::parse(text) {
        let repo = reference.repo.map(|repo| format!("/{repo}"));
        return Some((repo.unwrap_or_default(), reference.number.try_into().ok()?));
    }
    // People also leave the owner out.
    let (name, number) = text.rsplit_once('#')?;
    Some((format!("/{}", name.trim()), number.parse().ok()?))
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
        search: parse_search(query.q.as_deref().unwrap_or_default()),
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
