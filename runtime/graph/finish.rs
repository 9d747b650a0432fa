//! Ends a run: works out its outcome, stores its report, and sends the last event.

use std::path::PathBuf;

use anyhow::Result;

use crate::evidence::RequirementResult;
use crate::failure::{Failure, FailureKind};
use crate::run::{Event, Outcome, Run, State, Status};
use crate::{agent, publishing, telemetry};

/// Ends `run`. `result` holds the error that stopped its stages, if one did.
pub fn conclude(run: &Run, result: Result<()>) -> Outcome {
    let state = &run.state;
    let failure = result.err().map(|error| Failure::from_error(&error));
    let resumable = is_resumable(run, failure.as_ref());
    let ending = status_and_reason(state, failure);

    if matches!(
        ending.status,
        Status::Unverified | Status::Failed | Status::Declined
    ) {
        agent::forget_cached_plans(run);
    }

    let has_plan = !state.plan.steps.is_empty();
    let outcome = Outcome {
        run_id: Some(run.id().to_owned()),
        status: ending.status,
        reason: run.settings.redactor.redact(&ending.reason),
        hint: ending.hint.or(state.withheld_reason.clone()),
        pr_url: state.pr_url.clone(),
        branch: state.branch.clone(),
        patch: state.patch_path.clone(),
        report: store_report(run, &ending.reason),
        files: state.changed_files.clone(),
        plan: has_plan.then(|| state.plan.clone()),
        evidence: state.evidence.clone(),
        requirement: ending.requirement,
        usage: state.usage,
        attempts: state.attempts.clone(),
        resumable,
        unconfirmed: state.awaits_confirmation,
        is_usage_error: ending.is_usage_error,
    };
    run.emit(Event::Finished {
        outcome: Box::new(outcome.clone()),
    });
    telemetry::export_trace(run);
    outcome
}

/// A run that was declined would only be declined again.
fn is_resumable(run: &Run, failure: Option<&Failure>) -> bool {
    let has_checkpoint = run.writes_checkpoints() && run.state.pinned_base.is_some();
    has_checkpoint && failure.is_some_and(|failure| failure.kind != FailureKind::Declined)
}

/// Returns an outcome with only the status, the reason, the hint and the requirement filled in.
fn status_and_reason(state: &State, failure: Option<Failure>) -> Outcome {
    let mut outcome = if let Some(failure) = failure {
        Outcome::of_failure(failure)
    } else if let Some(reason) = &state.decline_reason {
        Outcome::new(Status::Declined, format!("The model declined: {reason}"))
    } else if state.plan_only {
        Outcome::new(Status::Planned, state.plan.summary.clone())
    } else {
        Outcome {
            hint: state.requirement.as_ref().and_then(RequirementResult::hint),
            requirement: state.requirement.clone(),
            ..Outcome::new(state.verdict().into(), state.verdict_reason())
        }
    };

    if let Some(submodule) = &state.refused_submodule
        && outcome.status != Status::Verified
    {
        outcome.reason += &format!(
            " The fix may lie in the submodule {}, which is another repository.",
            submodule.display()
        );
    }
    outcome
}

/// Stores `report.md` and returns its path, if the run came far enough to have one.
fn store_report(run: &Run, reason: &str) -> Option<PathBuf> {
    let has_begun_work = run.state.evidence.is_some() || run.state.cycle > 0;
    if !has_begun_work {
        return None;
    }
    let report = publishing::run_report(&run.state, run.id(), reason);
    let report = run.settings.redactor.redact(&report);
    run.journal
        .write_file("report.md", report.as_bytes())
        .ok()?
}
