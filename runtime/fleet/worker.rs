//! `worker`: takes the workflow's steps from one task queue.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use serde_json::json;
use temporalio_client::Client;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::workflow::{Job, PatchproofIssue, Standing, Surrender};
use crate::dispatch::{Foreman, MOST_STARTS};
use crate::failure::Hint;
use crate::network::Interrupt;
use crate::store::ledger::QueueState;

/// A cancellation arrives with the answer to a heartbeat.
const BEAT: Duration = Duration::from_millis(500);
/// Waiting there for what others have set aside keeps the queue's order. But one of those others may need the slot.
const LONGEST_WAIT_IN_A_SLOT: Duration = Duration::from_secs(60);
const SECONDS_WITHOUT_MONEY: u32 = 300;
const SLOTS_FOR_QUICK_TASKS: usize = 8;

pub struct Steps(Arc<Foreman>);

#[activities]
impl Steps {
    #[activity(name = "work")]
    pub async fn work(
        self: Arc<Self>,
        context: ActivityContext,
        job: Job,
    ) -> Result<Standing, ActivityError> {
        let stop = self.0.network.interrupt.child();
        let (own, own_context, own_stop) = (self.clone(), context.clone(), stop.clone());
        let mut work =
            tokio::task::spawn_blocking(move || own.take_turn(&own_context, &job, &own_stop));
        let result = loop {
            context.record_heartbeat(()).await?;
            if context.is_cancelled() {
                stop.raise();
            }
            if let Ok(result) = tokio::time::timeout(BEAT, &mut work).await {
                break result?;
            }
        };
        result.map_err(|error| {
            if context.is_cancelled() {
                ActivityError::cancelled()
            } else {
                self.for_history(&error)
            }
        })
    }

    #[activity(name = "give_up")]
    pub async fn give_up(
        self: Arc<Self>,
        context: ActivityContext,
        surrender: Surrender,
    ) -> Result<(), ActivityError> {
        let (
            own,
            Surrender {
                run_id,
                is_cancelled,
            },
        ) = (self.clone(), surrender);
        let close = move || {
            let (result, reason) = match is_cancelled {
                true => ("cancelled", "It was cancelled in Temporal."),
                false => (
                    "error",
                    "no worker could finish it; its workflow in Temporal says why",
                ),
            };
            own.0.ledger.close_orphaned(
                &run_id,
                context.info().workflow_run_id.as_deref(),
                result,
                reason,
            )
        };
        tokio::task::spawn_blocking(close)
            .await?
            .map_err(|error| self.for_history(&error))
    }
}

impl Steps {
    fn for_history(&self, error: &anyhow::Error) -> ActivityError {
        let message = self.0.settings.redactor.redact(&format!("{error:#}"));
        tracing::warn!("a run goes back to Temporal: {message}");
        anyhow!(message).into()
    }

    /// An error has Temporal try again, on any worker, from the run's checkpoint.
    fn take_turn(
        &self,
        context: &ActivityContext,
        job: &Job,
        stop: &Interrupt,
    ) -> Result<Standing> {
        ensure!(
            job.version == Job::VERSION,
            "the job has version {}; upgrade this worker",
            job.version
        );
        let (foreman, task) = (&self.0, context.info());
        // By Temporal's clock, so that it grows from one start to the next whatever the workers' clocks say.
        let turn = Timestamp::try_from(task.started_time.context("the task has no time")?)?
            .as_microsecond();
        let execution = task.workflow_run_id.as_deref().unwrap_or_default();
        let waiting_since = Instant::now();
        let entry = loop {
            let allowance = foreman.ledger.fleet_limits()?;
            let entry =
                foreman
                    .ledger
                    .claim_for_execution(&job.run_id, execution, turn, allowance)?;
            let entry = entry
                .context("this worker's database lacks the run; is DATABASE_URL the server's?")?;
            if entry.state != QueueState::Queued {
                break entry;
            } else if allowance.is_used_up(foreman.ledger.spent_today()?) {
                return Ok(Standing::Postponed {
                    seconds: SECONDS_WITHOUT_MONEY,
                });
            } else if stop.is_raised() || waiting_since.elapsed() > LONGEST_WAIT_IN_A_SLOT {
                return Ok(Standing::Postponed { seconds: 1 });
            }
            std::thread::sleep(BEAT);
        };
        let mut state = entry.state;
        if state == QueueState::Running && entry.turn == turn {
            let has_tries = (task.attempt as usize) < MOST_STARTS;
            state = match foreman.attend(&entry, stop)? {
                None if stop.is_raised() => bail!("its worker was stopped"),
                None if has_tries => bail!("its process died"),
                None => foreman.conclude(
                    &entry,
                    &json!({"status": "error", "reason": "its process died"}),
                )?,
                Some(outcome) if outcome["status"] == "error" && has_tries => {
                    bail!("it ended in an error; see its journal")
                }
                Some(outcome) => foreman.conclude(&entry, &outcome)?,
            };
        }
        match state {
            QueueState::Done => Ok(Standing::Done),
            QueueState::AwaitingApproval => Ok(Standing::AwaitingApproval),
            QueueState::Queued | QueueState::Running => bail!("another worker has the run"),
        }
    }
}

/// When interrupted, it hands its runs back and returns.
pub fn work(client: Client, foreman: Foreman, queue: &str, slots: usize) -> Result<()> {
    let (network, quick) = (
        foreman.network.clone(),
        FixedSizeSlotSupplier::new(SLOTS_FOR_QUICK_TASKS),
    );
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
        .workflow_task_slot_supplier(quick)
        .local_activity_task_slot_supplier(quick)
        .nexus_task_slot_supplier(quick);
    let options = WorkerOptions::new(queue)
        .register_workflow::<PatchproofIssue>()?
        .register_activities(Steps(Arc::new(foreman)))
        .tuner(tuner.build())
        .max_heartbeat_throttle_interval(BEAT * 2)
        .sticky_queue_schedule_to_start_timeout(Duration::from_secs(2));
    let worked = network.block_on_uninterruptible(async {
        let runtime = Runtime::from_current_tokio(Default::default())?;
        let mut worker = Worker::new(&runtime, client, options.build())?;
        let (shut_down, interrupt) = (worker.shutdown_handle(), &network.interrupt);
        tracing::info!(queue, slots, "the worker is ready");
        let watch = async {
            interrupt.raised().await;
            shut_down();
            std::future::pending().await
        };
        tokio::select! {
            result = worker.run() => anyhow::Ok(result?),
            never = watch => never,
        }
    });
    // Should the worker itself fail, its runs must stop too.
    network.interrupt.raise();
    worked
        .context("the worker stopped")
        .hint("Run `patchproof doctor`.")
}
