//! How a run ended. This is the object that `--json` prints, and outside programs rely on it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::attempts::Attempt;
use super::session::Run;
use super::{Event, Plan, pull_request, traces};
use crate::evidence::{Evidence, Verdict};
use crate::failure::{Failure, Kind};
use crate::model::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Verified,
    Unverified,
    Failed,
    Declined,
    Planned,
    Error,
}

#[derive(Serialize)]
pub struct Outcome {
    pub run_id: Option<String>,
    pub status: Status,
    pub reason: String,
    /// What to do next.
    pub hint: Option<String>,
    pub pr_url: Option<String>,
    pub branch: Option<String>,
    pub patch: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub files: Vec<String>,
    pub plan: Option<Plan>,
    pub evidence: Option<Evidence>,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// Whether `runs resume` can take it further.
    pub resumable: bool,
    /// Whether it would have been published, had that been confirmed.
    pub unconfirmed: bool,
    #[serde(skip)]
    pub wrong_usage: bool,
}

impl Outcome {
    /// For a failure before any run began.
    pub fn of_failure(failure: Failure) -> Self {
        let status = match failure.kind {
            Kind::Usage | Kind::Outside => Status::Error,
            Kind::Declined => Status::Declined,
            Kind::GaveUp => Status::Failed,
        };
        Self {
            hint: failure.hint,
            wrong_usage: failure.kind == Kind::Usage,
            ..Self::new(status, failure.message)
        }
    }

    fn new(status: Status, reason: String) -> Self {
        Self {
            run_id: None,
            status,
            reason,
            hint: None,
            pr_url: None,
            branch: None,
            patch: None,
            report: None,
            files: Vec::new(),
            plan: None,
            evidence: None,
            usage: Usage::NONE_YET,
            attempts: Vec::new(),
            resumable: false,
            unconfirmed: false,
            wrong_usage: false,
        }
    }
}

pub fn conclude(run: &Run, result: Result<()>) -> Outcome {
    let state = &run.state;
    let has_checkpoint = state.start.is_some()
        && run
            .request
            .as_ref()
            .is_some_and(|own| own.recording.is_none());
    let resumable = has_checkpoint
        && result
            .as_ref()
            .is_err_and(|error| Failure::of(error).kind != Kind::Declined);
    let mut ending = match (result, &state.declined) {
        (Err(error), _) => Outcome::of_failure(Failure::of(&error)),
        (Ok(()), Some(reason)) => {
            Outcome::new(Status::Declined, format!("The model declined: {reason}"))
        }
        (Ok(()), None) if state.plan_only => {
            Outcome::new(Status::Planned, state.plan.summary.clone())
        }
        (Ok(()), None) => match state.verdict() {
            (Verdict::Verified, reason) => Outcome::new(Status::Verified, reason),
            (Verdict::Unverified, reason) => Outcome::new(Status::Unverified, reason),
            (Verdict::Failed, reason) => Outcome::new(Status::Failed, reason),
        },
    };
    if let Some(submodule) = state
        .submodule
        .as_ref()
        .filter(|_| ending.status != Status::Verified)
    {
        ending.reason += &format!(
            " The fix may lie in the submodule {}, which is another repository.",
            submodule.display()
        );
    }
    if matches!(
        ending.status,
        Status::Unverified | Status::Failed | Status::Declined
    ) {
        run.forget_plans();
    }
    let clean = |text: &str| run.settings.redactor.clean(text);
    let has_report = state.evidence.is_some() || state.cycle > 0;
    let report = has_report.then(|| {
        clean(&pull_request::report(
            state,
            &run.journal.run_id,
            &ending.reason,
        ))
    });
    let outcome = Outcome {
        run_id: Some(run.journal.run_id.clone()),
        reason: clean(&ending.reason),
        hint: ending.hint.or(state.withheld.clone()),
        pr_url: state.pr_url.clone(),
        branch: state.branch.clone(),
        patch: state.patch.clone(),
        report: report.and_then(|report| run.journal.keep("report.md", report.as_bytes()).ok()?),
        files: state.files.clone(),
        plan: Some(state.plan.clone()).filter(|plan| !plan.steps.is_empty()),
        evidence: state.evidence.clone(),
        usage: state.usage,
        attempts: state.attempts.clone(),
        resumable,
        unconfirmed: state.unconfirmed,
        ..ending
    };
    run.emit(Event::Finished { outcome: &outcome });
    traces::export(run);
    outcome
}
