//! Defines the workflow that drives one run. It knows nothing of the run's stages, because a single
//! activity takes the run as far as it can go.
//!
//! Temporal replays this code against the history of every open workflow. So a change to the order
//! of its activities and timers needs Temporal's patching API.

use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, LocalActivityOptions, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
};

use super::activities::RunActivities;
use super::payloads::{GiveUpRequest, Job, WorkResult};

/// This can be long, because a run enforces its limits and the heartbeat finds a dead worker.
const WORK_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// This counts every attempt at the `work` activity, including those whose worker was lost.
const MAX_WORK_ATTEMPTS: u32 = 20;
const MAX_RETRY_INTERVAL: Duration = Duration::from_secs(60);
const GIVE_UP_TIMEOUT: Duration = Duration::from_secs(60);

/// The workflow of one run on one issue.
///
/// Histories store the name of this type and that of its signal method, so neither may be renamed.
#[workflow]
#[derive(Default)]
pub struct PatchproofIssue {
    /// Whether an approval has arrived that the workflow has not acted on yet.
    is_approved: bool,
}

#[workflow_methods]
impl PatchproofIssue {
    /// Drives the run to its end. If that fails or is cancelled, it closes the run in the ledger.
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<()> {
        let Err(error) = work_until_done(context, &job).await else {
            return Ok(());
        };

        let is_cancelled = context.cancellation_token().is_cancelled();
        let request = GiveUpRequest {
            run_id: job.run_id,
            is_cancelled,
        };
        // The activity is a local one, so that it does not wait for a slot that runs may occupy.
        context
            .execute_local_activity(RunActivities::give_up, request, give_up_options())
            .await?;

        if is_cancelled {
            Err(WorkflowTermination::cancelled())
        } else {
            Err(error)
        }
    }

    /// Tells the workflow that a person has approved publishing the patch.
    #[signal]
    pub fn approve(&mut self, _context: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.is_approved = true;
    }
}

/// Repeats the `work` activity until the run is done, and waits in between as its result says.
async fn work_until_done(
    context: &mut WorkflowContext<PatchproofIssue>,
    job: &Job,
) -> WorkflowResult<()> {
    while !context.cancellation_token().is_cancelled() {
        let result = context
            .execute_activity(RunActivities::work, job.clone(), work_options(job))
            .await?;
        match result {
            WorkResult::Done => return Ok(()),
            WorkResult::AwaitingApproval => {
                context.wait_condition(|state| state.is_approved).await?;
                context.state_mut(|state| state.is_approved = false);
            }
            WorkResult::Postponed { seconds } => {
                context.timer(Duration::from_secs(seconds.into())).await;
            }
        }
    }
    Err(WorkflowTermination::cancelled())
}

fn work_options(job: &Job) -> ActivityOptions {
    let retry_policy = RetryPolicy::builder()
        .maximum_attempts(MAX_WORK_ATTEMPTS)
        .maximum_interval(MAX_RETRY_INTERVAL)
        .build();
    ActivityOptions::with_start_to_close_timeout(WORK_TIMEOUT)
        .heartbeat_timeout(Duration::from_secs(job.heartbeat_seconds.into()))
        .retry_policy(retry_policy)
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .build()
}

fn give_up_options() -> LocalActivityOptions {
    // The activity needs a new cancellation token, because the workflow's may be cancelled already.
    LocalActivityOptions::builder()
        .start_to_close_timeout(GIVE_UP_TIMEOUT)
        .cancellation_token(WorkflowCancellationToken::new())
        .build()
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use temporalio_common::protos::temporal::api::history::v1::History;
    use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

    use super::PatchproofIssue;

    const RELEASED_HISTORY: &[u8] =
        include_bytes!("../../../tests/released/v1/workflow-history.pb");

    #[tokio::test]
    async fn a_released_history_replays() -> anyhow::Result<()> {
        let history = History::decode(RELEASED_HISTORY)?;
        let options = WorkflowReplayerOptions::new()
            .register_workflow::<PatchproofIssue>()?
            .build();

        WorkflowReplayer::new(options)?
            .replay_workflow(history.into())
            .await?;
        Ok(())
    }
}
