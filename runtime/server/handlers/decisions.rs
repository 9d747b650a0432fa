//! Approves, rejects, cancels or resumes a run.

use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Path, State};

use super::decision_terms::{Terms, check_approved_patch, work_with_new_limits};
use super::runs::run_details_reply;
use crate::server::blocking::run_blocking;
use crate::server::lookup::{FoundRun, find_run};
use crate::server::middleware::User;
use crate::server::reply::{Refusal, Reply};
use crate::server::run_json::RunDetails;
use crate::server::service::{Service, ServiceState};
use crate::store::ledger::QueueState::{AwaitingApproval, Queued, Running};

/// The one route that takes all decisions. The OpenAPI document has a path for each in its place.
pub const DECISION_ROUTE: &str = "/run/{id}/{decision}";

/// What a user can decide about a run.
#[derive(Clone, Copy)]
pub enum Decision {
    Approve,
    Reject,
    Cancel,
    Resume,
}

impl Decision {
    pub const ALL: [Self; 4] = [Self::Approve, Self::Reject, Self::Cancel, Self::Resume];

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|decision| decision.name() == name)
    }

    /// Returns the last part of the decision's path.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
            Self::Cancel => "cancel",
            Self::Resume => "resume",
        }
    }

    /// Returns the summary of the decision's operation in the OpenAPI document.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Approve => "Publish a run that awaits approval",
            Self::Reject => "End a run that awaits approval",
            Self::Cancel => "Stop a run that is not done. Its patch is kept",
            Self::Resume => {
                "Queue a run again that was cancelled, or that an error or a limit stopped"
            }
        }
    }

    /// Records the decision in the ledger. Returns false if the run's state does not permit it.
    fn apply(self, service: &Service, run: &FoundRun, terms: &Terms) -> Result<bool, Refusal> {
        let ledger = service.ledger();
        let run_id = &run.entry.run_id;
        if !run.is_controlled_by_server() {
            return Ok(false);
        }
        Ok(match self {
            Self::Approve if run.entry.state == AwaitingApproval => {
                check_approved_patch(service, run_id, terms)?;
                ledger.approve(run_id)?
            }
            Self::Reject => {
                ledger.close(run_id, &[AwaitingApproval], "rejected", "It was rejected.")?
            }
            Self::Cancel => {
                let from_states = [Queued, Running, AwaitingApproval];
                ledger.close(run_id, &from_states, "cancelled", "It was cancelled.")?
            }
            Self::Resume if run.can_resume() => {
                ledger.reopen(run_id, &work_with_new_limits(run, terms)?)?
            }
            Self::Approve | Self::Resume => false,
        })
    }

    /// Returns the comment for the run's issue, if the decision ends the run.
    fn closing_comment(self) -> Option<&'static str> {
        match self {
            Self::Reject => {
                Some("A maintainer rejected Patchproof's change, so there is no pull request.")
            }
            Self::Cancel => Some("Patchproof's run was cancelled."),
            Self::Approve | Self::Resume => None,
        }
    }
}

#[utoipa::path(
    post,
    path = DECISION_ROUTE,
    params(("id" = String, Path)),
    request_body = Option<Terms>,
    responses(
        (status = 200, description = "The run", body = RunDetails),
        (status = 400, description = "The body is malformed", body = Refusal),
        (status = 401, description = "No login or token", body = Refusal),
        (status = 404, description = "No such run", body = Refusal),
        (status = 409, description = "The run is in another state, or its patch is not the one named", body = Refusal),
    ),
)]
pub async fn decide(
    State(service): ServiceState,
    Extension(User(user)): Extension<User>,
    Path((run_id, decision_name)): Path<(String, String)>,
    body: Bytes,
) -> Reply {
    run_blocking(move || carry_out(service, &user, &run_id, &decision_name, &body)).await
}

fn carry_out(
    service: Arc<Service>,
    user: &str,
    run_id: &str,
    decision_name: &str,
    body: &[u8],
) -> Reply {
    let run = find_run(&service, run_id)?;
    let Some(decision) = Decision::from_name(decision_name) else {
        return Err(Refusal::new(
            404,
            "there is no such route",
            "A run takes approve, reject, cancel and resume.",
        ));
    };
    if !decision.apply(&service, &run, &Terms::parse(body)?)? {
        return Err(wrong_state(&run, decision));
    }
    tracing::info!(
        run_id,
        user,
        decision = decision_name,
        "a run was decided on"
    );
    service.queue_signal.notify();
    let reply = run_details_reply(&service, run_id);

    // A run that never started has left no comment that would need an update.
    let has_started = run.history.is_some();
    if has_started && let Some(comment) = decision.closing_comment() {
        std::thread::spawn(move || service.executor.comment_on_issue(&run.entry, comment));
    }
    reply
}

fn wrong_state(run: &FoundRun, decision: Decision) -> Refusal {
    let error = format!("the run is in no state to {}", decision.name());
    if !run.is_controlled_by_server() {
        let hint = "It belongs to the command line; see `patchproof runs`.";
        let message = "The command line is in charge of this run. Use the terminal that has it.";
        return Refusal::new(409, error, hint).with_message(message);
    }
    let message = if run.is_stopping() {
        "The run is still stopping. Try again in a moment."
    } else {
        "Nothing was done, because the run has moved on. Someone else may have decided first. \
         This page now shows where it stands."
    };
    Refusal::new(409, error, "GET it to see its state.").with_message(message)
}
