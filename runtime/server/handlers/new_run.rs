//! Checks a request for a run, and queues it.

use std::path::{Path, PathBuf};

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};

use crate::github::{IssueReference, RepoName};
use crate::server::blocking::run_blocking;
use crate::server::middleware::User;
use crate::server::queue::{QueuedRun, Submission, enqueue};
use crate::server::reply::{Refusal, Reply, json_response};
use crate::server::roots::resolve_under_roots;
use crate::server::service::{Service, ServiceState};

/// The schema of [`NewRun::attempts`] repeats this number.
const MAX_ATTEMPTS: u32 = 16;

/// A request for a run.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRun {
    /// owner/name. Not needed if `issue` names it
    #[schema(value_type = Option<String>, nullable = false)]
    repo: Option<RepoName>,
    #[schema(schema_with = issue_schema)]
    issue: Value,
    /// A clone under one of the server's roots
    #[schema(value_type = Option<String>, nullable = false)]
    path: Option<PathBuf>,
    #[schema(nullable = false)]
    base: Option<String>,
    #[schema(nullable = false, minimum = 1, maximum = 16)]
    attempts: Option<u32>,
    /// Also have tests written without sight of the patch
    #[serde(default)]
    challenge: bool,
    /// Wait for approval before publishing
    #[serde(default)]
    confirm: bool,
    /// `issue` is a pull request to follow up
    #[serde(default)]
    follow_up: bool,
}

fn issue_schema() -> ObjectBuilder {
    let description = "A number, owner/name#42, or a URL. A pull request's URL starts a follow-up";
    ObjectBuilder::new()
        .schema_type(SchemaType::from_iter([Type::Integer, Type::String]))
        .description(Some(description))
}

#[derive(Serialize, ToSchema)]
struct AcceptedRun {
    run_id: String,
    #[schema(inline)]
    status: AcceptedStatus,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum AcceptedStatus {
    Running,
}

#[utoipa::path(
    post,
    path = "/run",
    operation_id = "startRun",
    summary = "Queue a run. If one is under way for the issue, its id is given",
    request_body = NewRun,
    responses(
        (status = 202, description = "The run is on disk", body = inline(AcceptedRun)),
        (status = 400, description = "The request is malformed", body = Refusal),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 403, description = "The repository or the path is not allowed", body = Refusal),
        (
            status = 429,
            description = "The queue is full, or the daily spend is reached",
            body = Refusal,
        ),
    ),
)]
pub async fn start_run(
    State(service): ServiceState,
    Extension(User(user)): Extension<User>,
    body: Bytes,
) -> Reply {
    run_blocking(move || {
        let submission = parse_submission(&service, &body, &user)?;
        check_repository(&service, &submission.repo)?;
        check_spending(&service)?;

        let QueuedRun { run_id, is_new } = enqueue(&service, &submission)?;
        tracing::info!(run_id, user, is_new, "a run was asked for");
        let status = AcceptedStatus::Running;
        Ok(json_response(202, &AcceptedRun { run_id, status }))
    })
    .await
}

fn parse_submission(service: &Service, body: &[u8], user: &str) -> Result<Submission, Refusal> {
    let new_run: NewRun =
        serde_json::from_slice(body).map_err(|error| malformed(error.to_string()))?;

    let issue_text = match new_run.issue {
        Value::String(text) => text,
        other => other.to_string(),
    };
    let issue = parse_issue(service, &issue_text)?;
    let is_pull_request_url = issue_text.contains(&format!("/pull/{}", issue.number));
    let repo = choose_repository(issue.repo, new_run.repo)?;

    let path = match new_run.path {
        Some(path) => Some(resolve_path(service, &path)?),
        None => None,
    };
    let attempts = new_run.attempts.unwrap_or(1);
    if !(1..=MAX_ATTEMPTS).contains(&attempts) {
        return Err(malformed(format!("attempts is from 1 to {MAX_ATTEMPTS}")));
    }

    Ok(Submission {
        repo,
        number: issue.number,
        is_follow_up: new_run.follow_up || is_pull_request_url,
        path,
        base: new_run.base.filter(|base| !base.is_empty()),
        attempts,
        challenge: new_run.challenge,
        needs_approval: new_run.confirm,
        trigger: None,
        delivery_id: None,
        is_sender_unconfirmed: false,
        user: Some(user.to_owned()),
    })
}

fn parse_issue(service: &Service, text: &str) -> Result<IssueReference, Refusal> {
    // The ledger stores the number as a signed integer.
    let issue = IssueReference::parse(text)
        .filter(|issue| i64::try_from(issue.number).is_ok())
        .ok_or_else(|| malformed(format!("{text:?} does not name an issue")))?;

    if let Some(host) = &issue.host
        && service.run_settings().github.is_other_host(host)
    {
        let error = format!("the issue is on {host}, not on github.com");
        return Err(malformed(error));
    }
    Ok(issue)
}

/// The request's `issue` and its `repo` may each name the repository, but they must agree.
fn choose_repository(
    from_issue: Option<RepoName>,
    from_field: Option<RepoName>,
) -> Result<RepoName, Refusal> {
    if let (Some(from_issue), Some(from_field)) = (&from_issue, &from_field)
        && !from_issue.is_same_as(from_field)
    {
        let error = format!("the issue is in {from_issue}, but repo is {from_field}");
        return Err(malformed(error));
    }
    from_issue
        .or(from_field)
        .ok_or_else(|| malformed("no repository is named"))
}

fn resolve_path(service: &Service, path: &Path) -> Result<PathBuf, Refusal> {
    let roots = &service.server_settings.roots;
    resolve_under_roots(path, roots, &service.working_folder).ok_or_else(|| {
        Refusal::new(
            403,
            "that path is under none of the server's roots",
            "Leave it out, or start the server with --root DIR.",
        )
    })
}

fn check_repository(service: &Service, repo: &RepoName) -> Result<(), Refusal> {
    if !service.works_on(repo) {
        return Err(Refusal::new(
            403,
            format!("this server does not work on {repo}"),
            "Add it to `repositories` under [server].",
        )
        .with_message(format!(
            "This server does not work on {repo}. Ask whoever runs it to add that repository."
        )));
    }
    Ok(())
}

fn check_spending(service: &Service) -> Result<(), Refusal> {
    let spent_today = service.ledger().spent_today()?;
    if service.spending_limits().is_used_up(spent_today) {
        return Err(Refusal::new(
            429,
            "today's spending limit is reached",
            "Try again after midnight UTC, or raise `daily_spend`.",
        ).with_message("Today's spending limit is reached. Try again after midnight UTC, or ask whoever runs the server to raise it."));
    }
    Ok(())
}

fn malformed(error: impl Into<String>) -> Refusal {
    let error = error.into();
    let message =
        format!("No run was started, as {error}. Paste an issue's URL, or write owner/repo#42.");
    let hint =
        r#"Send JSON like {"repo": "owner/name", "issue": 42}, or an issue's URL as "issue"."#;
    Refusal::new(400, error, hint).with_message(message)
}
