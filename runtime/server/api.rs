//! Looking at runs, and deciding about them.

use axum::Extension;
use axum::extract::{Path, State};
use axum::http::{Uri, header};
use axum::response::IntoResponse;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::access::User;
use super::reply::{self, Refusal, Reply, blocking, query};
use super::{Service, Shared};
use crate::dispatch;
use crate::run::History;
use crate::store::ledger::{self, Filter, LedgerEntry, Summary};

const USUAL_PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 200;

fn row(entry: &LedgerEntry) -> Value {
    let (summary, is_done) = (&entry.summary, entry.state == ledger::QueueState::Done);
    let result = summary.result.as_deref().filter(|_| is_done);
    // A declined run's URL is someone else's pull request, and a follow-up's was there before.
    let made_pr = summary.pr_url.is_some()
        && entry.kind == "run"
        && matches!(result, Some("verified" | "unverified"));
    json!({
        "run_id": entry.run_id,
        "status": match result { None => "running", Some("error" | "interrupted") => "error", Some(_) => "done" },
        "agent_status": if made_pr { json!("pr_created") } else { result.map_or(json!(entry.state), Value::from) },
        "state": entry.state,
        "verdict": summary.result,
        "reason": summary.reason,
        "pr_url": summary.pr_url,
        "repo": entry.repo,
        "issue": entry.issue,
        "title": summary.title,
        "kind": entry.kind,
        "origin": entry.origin,
        "created": Timestamp::from_microsecond(entry.created).ok(),
        "cost_usd": summary.cost_usd,
        "tokens": summary.tokens,
        "seconds": summary.seconds,
    })
}

impl Service {
    /// A run that the ledger lacks, as an attempt or one that has just begun, is read from its journal.
    pub(super) fn find(&self, run_id: &str) -> Result<(LedgerEntry, Option<History>), Refusal> {
        let unknown = || Refusal::new(404, "there is no such run", "GET /runs lists them.");
        let (stored, entry) = (
            self.stored(run_id).ok_or_else(unknown)?,
            self.foreman.ledger.get(run_id)?,
        );
        let history = stored
            .exists()?
            .then(|| History::read(&stored))
            .transpose()?;
        let entry = match (entry, history.as_ref().map(dispatch::describe)) {
            (Some(entry), Some(now))
                if entry.origin != "cli" && entry.state == ledger::QueueState::Running =>
            {
                LedgerEntry {
                    summary: Summary {
                        result: None,
                        ..now.summary
                    },
                    ..entry
                }
            }
            (Some(entry), _) if entry.origin != "cli" => entry,
            // It may have been resumed since it was listed.
            (Some(listed), Some(now)) if listed.summary.result != now.summary.result => self
                .foreman
                .ledger
                .upsert_cli_runs(std::slice::from_ref(&now))
                .map(|()| now)?,
            (listed, now) => now.or(listed).ok_or_else(unknown)?,
        };
        Ok((entry, history))
    }

    fn details(&self, run_id: &str) -> Reply {
        let (entry, history) = self.find(run_id)?;
        let (mut fields, history) = (row(&entry), history.as_ref());
        let is_going = matches!(
            entry.state,
            ledger::QueueState::Queued | ledger::QueueState::Running
        );
        fields["result"] = json!(
            history
                .and_then(History::outcome_json)
                .filter(|_| !is_going)
        );
        fields["evidence"] = json!(history.and_then(History::evidence));
        fields["stages"] = history.map_or(json!([]), |history| json!(history.stages));
        fields["usage"] = json!(history.map(|history| history.usage));
        Ok(reply::json(200, &fields))
    }
}

pub async fn list(State(service): Shared, uri: Uri) -> Reply {
    let mut query = query(&uri);
    let limit = query.remove("limit").map_or(Some(USUAL_PAGE), |limit| {
        limit
            .parse()
            .ok()
            .filter(|limit| (1..=LARGEST_PAGE).contains(limit))
    });
    let limit = limit.ok_or_else(|| {
        Refusal::new(
            400,
            "that is no limit",
            format!("Give a number from 1 to {LARGEST_PAGE}."),
        )
    })?;
    let mut text = |name| {
        query
            .remove(name)
            .map(|text: String| text.replace('\0', ""))
    };
    let filter = Filter {
        before: text("before"),
        state: text("state"),
        result: text("verdict"),
        search: text("q"),
        limit: limit + 1,
    };
    if !query.is_empty() {
        return Err(Refusal::new(
            400,
            "there is no such filter",
            "Use limit, before, state, verdict and q.",
        ));
    }
    let mut entries = blocking(move || Ok(service.foreman.ledger.list(&filter)?)).await?;
    let has_more = entries.len() > limit as usize;
    entries.truncate(limit as usize);
    let next = entries.last().filter(|_| has_more).map(|last| &last.run_id);
    Ok(reply::json(
        200,
        &json!({"runs": entries.iter().map(row).collect::<Value>(), "next": next}),
    ))
}

pub async fn show(State(service): Shared, Path(run_id): Path<String>) -> Reply {
    blocking(move || service.details(&run_id)).await
}

pub async fn diff(State(service): Shared, Path(run_id): Path<String>) -> Reply {
    blocking(move || {
        service.find(&run_id)?;
        let patch = service
            .foreman
            .settings
            .runs
            .kept(&run_id, "patch.diff")?
            .unwrap_or_default();
        let patch = String::from_utf8(patch).map_or_else(
            |other| other.into_bytes(),
            |text| service.foreman.settings.redactor.redact(&text).into(),
        );
        Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], patch).into_response())
    })
    .await
}

pub async fn decide(
    State(service): Shared,
    Extension(User(user)): Extension<User>,
    Path((run_id, decision)): Path<(String, String)>,
) -> Reply {
    use ledger::QueueState::{AwaitingApproval, Queued, Running};
    blocking(move || {
        let ((entry, history), ledger) = (service.find(&run_id)?, &service.foreman.ledger);
        let was_stopped = matches!(entry.summary.result.as_deref(), Some("error" | "cancelled"));
        let (applies, farewell) = match decision.as_str() {
            "approve" => (ledger.approve(&run_id)?, None),
            "reject" => (
                ledger.close(&run_id, &[AwaitingApproval], "rejected", "It was rejected.")?,
                Some("A maintainer rejected Patchproof's change, so there is no pull request."),
            ),
            "cancel" => (
                ledger.close(
                    &run_id,
                    &[Queued, Running, AwaitingApproval],
                    "cancelled",
                    "It was cancelled.",
                )?,
                Some("Patchproof's run was cancelled."),
            ),
            "resume" => (was_stopped && ledger.reopen(&run_id)?, None),
            _ => {
                return Err(Refusal::new(
                    404,
                    "there is no such route",
                    "A run takes approve, reject, cancel and resume.",
                ));
            }
        };
        if !applies {
            let hint = if entry.origin == "cli" {
                "It belongs to the command line; see `patchproof runs`."
            } else {
                "GET it to see its state."
            };
            return Err(Refusal::new(
                409,
                format!("the run is in no state to {decision}"),
                hint,
            ));
        }
        tracing::info!(run_id, user, decision, "a run was decided on");
        service.bell.ring();
        let details = service.details(&run_id);
        // One that never began has no comment to bring up to date.
        if let Some(text) = farewell.filter(|_| history.is_some()) {
            std::thread::spawn(move || service.foreman.tell_issue(&entry, text));
        }
        details
    })
    .await
}
