//! One issue's workflow. It knows nothing of the graph: one activity takes the run as far as it can go.
//!
//! Open workflows replay this code, so a change to the order of its steps needs one of Temporal's patches.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, LocalActivityOptions, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
};

use super::worker::Steps;

/// A run has its own limits, and the heartbeat finds a dead worker.
const LONGEST_RUN: Duration = Duration::from_secs(7 * 86_400);
const MOST_STARTS: u32 = 20;

/// All that enters the history. The rest of the run, and every credential, stays out of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub version: u32,
    pub run_id: String,
    pub heartbeat_seconds: u32,
}

impl Job {
    pub const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Done,
    AwaitingApproval,
    /// The day's allowance has no room for it now.
    Postponed {
        seconds: u32,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Surrender {
    pub run_id: String,
    pub is_cancelled: bool,
}

#[workflow]
#[derive(Default)]
pub struct PatchproofIssue {
    is_approved: bool,
}

#[workflow_methods]
impl PatchproofIssue {
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<()> {
        let Err(error) = see_through(context, &job).await else {
            return Ok(());
        };
        let is_cancelled = context.cancellation_token().is_cancelled();
        // Local, so that it waits for no slot, and with a token of its own, as the workflow's may be cancelled.
        let options = LocalActivityOptions::builder()
            .start_to_close_timeout(Duration::from_secs(60))
            .cancellation_token(WorkflowCancellationToken::new());
        context
            .execute_local_activity(
                Steps::give_up,
                Surrender {
                    run_id: job.run_id,
                    is_cancelled,
                },
                options.build(),
            )
            .await?;
        Err(if is_cancelled {
            WorkflowTermination::cancelled()
        } else {
            error
        })
    }

    #[signal]
    pub fn approve(&mut self, _context: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.is_approved = true;
    }
}

async fn see_through(
    context: &mut WorkflowContext<PatchproofIssue>,
    job: &Job,
) -> WorkflowResult<()> {
    while !context.cancellation_token().is_cancelled() {
        let retries = RetryPolicy::builder()
            .maximum_attempts(MOST_STARTS)
            .maximum_interval(Duration::from_secs(60));
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_RUN)
            .heartbeat_timeout(Duration::from_secs(job.heartbeat_seconds.into()))
            .retry_policy(retries.build())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted);
        match context
            .execute_activity(Steps::work, job.clone(), options.build())
            .await?
        {
            Standing::Done => return Ok(()),
            Standing::AwaitingApproval => {
                context.wait_condition(|own| own.is_approved).await?;
                context.state_mut(|own| own.is_approved = false);
            }
            Standing::Postponed { seconds } => {
                context.timer(Duration::from_secs(seconds.into())).await;
            }
        }
    }
    Err(WorkflowTermination::cancelled())
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use temporalio_common::protos::temporal::api::history::v1::History;
    use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

    #[tokio::test]
    async fn a_released_history_replays() -> anyhow::Result<()> {
        let history =
            History::decode(&include_bytes!("../../tests/released/v1/workflow-history.pb")[..])?;
        let options = WorkflowReplayerOptions::new()
            .register_workflow::<super::PatchproofIssue>()?
            .build();
        Ok(WorkflowReplayer::new(options)?
            .replay_workflow(history.into())
            .await?)
    }
}
