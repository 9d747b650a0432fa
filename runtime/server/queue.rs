//! Puts a run into the queue, for the REST API and for webhooks alike.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::reply::Refusal;
use super::service::Service;
use crate::config::Flags;
use crate::dispatch::QueuedRequest;
use crate::github::{RepoName, Trigger};
use crate::run::{Goal, Location, Request, Subject};
use crate::store::Journal;
use crate::store::ledger::{EnqueueOutcome, LedgerEntry, Summary};

const MAX_FOLLOW_UP_ROUNDS: u32 = 3;

/// A request for a run that has passed the server's checks.
pub struct Submission {
    pub repo: RepoName,
    /// This is the number of the issue, or of the pull request for a follow-up.
    pub number: u64,
    pub is_follow_up: bool,
    /// This is the clone to work in.
    pub path: Option<PathBuf>,
    pub base: Option<String>,
    pub attempts: u32,
    pub challenge: bool,
    pub needs_approval: bool,
    /// This describes the event on GitHub that asked for the run.
    pub trigger: Option<Trigger>,
    /// This is the id of the webhook delivery. A request to the REST API has none.
    pub delivery_id: Option<String>,
    /// This is true if GitHub has not yet confirmed that the event's sender has write access.
    pub is_sender_unconfirmed: bool,
    /// This is the name of the user who asked for the run.
    pub user: Option<String>,
}

/// The run that will answer a [`Submission`].
pub struct QueuedRun {
    pub run_id: String,
    /// This is false if an existing run covers the submission.
    pub is_new: bool,
}

/// Queues a run, and wakes the dispatcher. The run is on disk when this returns.
pub fn enqueue(service: &Service, submission: &Submission) -> Result<QueuedRun, Refusal> {
    let entry = ledger_entry(service, submission)?;
    let delivery_id = submission.delivery_id.as_deref();
    let max_queued = service.server_settings.max_queued.get();
    let outcome = service.ledger().enqueue(&entry, delivery_id, max_queued)?;
    service.queue_signal.notify();

    match outcome {
        EnqueueOutcome::Queued(run_id) => Ok(QueuedRun {
            run_id,
            is_new: true,
        }),
        EnqueueOutcome::Existing(run_id) => Ok(QueuedRun {
            run_id,
            is_new: false,
        }),
        EnqueueOutcome::Full => Err(Refusal::new(
            429,
            format!("the queue is full, with {max_queued} runs waiting"),
            "Try again later, or raise `max_queued` or `workers`.",
        )
        .with_message("The queue is full. Try again when some runs have ended.")),
    }
}

fn ledger_entry(service: &Service, submission: &Submission) -> Result<LedgerEntry> {
    let run_id = Journal::new_run_id();
    let request = run_request(service, submission, &run_id);
    let flags = run_flags(service, submission);
    let queued_request = QueuedRequest::new(run_id.clone(), request, flags);

    let redactor = &service.run_settings().redactor;
    let title = submission
        .trigger
        .as_ref()
        .map(|trigger| redactor.redact(&trigger.title))
        .filter(|title| !title.is_empty());
    let origin = match submission.delivery_id {
        Some(_) => "webhook",
        None => "api",
    };
    let kind = if submission.is_follow_up {
        "follow_up"
    } else {
        "run"
    };
    Ok(LedgerEntry {
        run_id,
        created: Timestamp::now().as_microsecond(),
        origin: origin.to_owned(),
        kind: kind.to_owned(),
        repo: submission.repo.to_string(),
        issue: Some(submission.number),
        work: Some(redactor.redact(&serde_json::to_string(&queued_request)?)),
        is_sender_unconfirmed: submission.is_sender_unconfirmed.into(),
        summary: Summary {
            title,
            ..Summary::default()
        },
        ..LedgerEntry::default()
    })
}

fn run_request(service: &Service, submission: &Submission, run_id: &str) -> Request {
    let repo = Some(submission.repo.clone());
    let number = submission.number;
    let subject = if submission.is_follow_up {
        Subject::FollowUp {
            repo,
            number,
            max_rounds: MAX_FOLLOW_UP_ROUNDS,
        }
    } else {
        Subject::OnGitHub { repo, number }
    };
    let location = Location {
        path: submission.path.clone(),
        // The server may have been started in a clone, which a run must not use unasked.
        current_folder: "/".into(),
    };
    let goal = Goal::PullRequest {
        confirm: submission.needs_approval || service.server_settings.approval,
    };

    let mut request = Request::new(subject, location, goal);
    request.attempts = if submission.is_follow_up {
        1
    } else {
        submission.attempts
    };
    request.challenge = submission.challenge && !submission.is_follow_up;
    request.trigger = submission.trigger.clone();
    if let Some(trigger) = &mut request.trigger {
        let origin = service.site.public_origin();
        trigger.link = origin.map(|origin| format!("{origin}/runs/{run_id}"));
    }
    request
}

/// Returns the flags that the server was started with, adjusted for one run.
fn run_flags(service: &Service, submission: &Submission) -> Flags {
    let mut flags = service.run_settings().flags.clone();
    flags.base = submission.base.clone();
    if flags.user.is_none() {
        flags.user = submission.user.clone();
    }
    flags
}
