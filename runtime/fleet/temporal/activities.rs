//! Defines the workflow's two activities. Histories store their names, which must not change.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::attempt::attempt_run;
use super::payloads::{GiveUpRequest, Job, WorkResult};
use crate::dispatch::RunExecutor;

/// This is short, because a cancellation arrives only with the answer to a heartbeat.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

/// The activities that a worker carries out for workflows.
pub struct RunActivities {
    pub executor: RunExecutor,
}

#[activities]
impl RunActivities {
    /// Takes the run as far as it can go, and sends heartbeats meanwhile.
    #[activity(name = "work")]
    pub async fn work(
        self: Arc<Self>,
        context: ActivityContext,
        job: Job,
    ) -> Result<WorkResult, ActivityError> {
        let stop = self.executor.network.interrupt.child();
        let mut attempt = spawn_blocking({
            let activities = self.clone();
            let context = context.clone();
            let stop = stop.clone();
            move || attempt_run(&activities.executor, &context, &job, &stop)
        });

        let result = loop {
            context.record_heartbeat(()).await?;
            if context.is_cancelled() {
                stop.raise();
            }
            if let Ok(joined) = timeout(HEARTBEAT_INTERVAL, &mut attempt).await {
                break joined?;
            }
        };
        match result {
            Ok(work_result) => Ok(work_result),
            Err(_) if context.is_cancelled() => Err(ActivityError::cancelled()),
            Err(error) => Err(self.report_error(&error)),
        }
    }

    /// Closes the run in the ledger, because its workflow was cancelled or has failed.
    #[activity(name = "give_up")]
    pub async fn give_up(
        self: Arc<Self>,
        context: ActivityContext,
        request: GiveUpRequest,
    ) -> Result<(), ActivityError> {
        let (result, reason) = if request.is_cancelled {
            ("cancelled", "It was cancelled in Temporal.")
        } else {
            (
                "error",
                "no worker could finish it; its workflow in Temporal says why",
            )
        };

        let activities = self.clone();
        let closing = spawn_blocking(move || {
            let ledger = &activities.executor.ledger;
            let execution = context.info().workflow_run_id.as_deref();
            ledger.close_orphaned(&request.run_id, execution, result, reason)
        });
        closing.await?.map_err(|error| self.report_error(&error))
    }

    /// Logs an activity's error, and converts it for Temporal. Secrets are removed first, because
    /// the message is stored in the workflow's history.
    fn report_error(&self, error: &anyhow::Error) -> ActivityError {
        let redactor = &self.executor.settings.redactor;
        let message = redactor.redact(&format!("{error:#}"));
        tracing::warn!("a run goes back to Temporal: {message}");
        anyhow!(message).into()
    }
}
