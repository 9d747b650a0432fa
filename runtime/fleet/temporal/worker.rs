//! Runs a Temporal worker, which takes workflow tasks and activities from one task queue.

use std::time::Duration;

use anyhow::{Context, Result};
use temporalio_client::Client;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::activities::{HEARTBEAT_INTERVAL, RunActivities};
use super::workflow::PatchproofIssue;
use crate::dispatch::RunExecutor;
use crate::failure::Hint;

/// Each kind of task other than a run gets this many slots. Such tasks end quickly.
const QUICK_TASK_SLOTS: usize = 8;
/// Temporal offers a workflow's task to its previous worker first, and after this long to any.
const STICKY_QUEUE_TIMEOUT: Duration = Duration::from_secs(2);

/// Executes runs from `task_queue`, up to `slots` at once. When the network's interrupt is raised,
/// it stops its runs, leaves them to Temporal to assign again, and returns.
pub fn run_worker(
    client: Client,
    executor: RunExecutor,
    task_queue: &str,
    slots: usize,
) -> Result<()> {
    let network = executor.network.clone();
    let options = worker_options(executor, task_queue, slots)?;

    let result = network.block_on_uninterruptible(async {
        let runtime = Runtime::from_current_tokio(Default::default())?;
        let mut worker = Worker::new(&runtime, client, options)?;
        let begin_shutdown = worker.shutdown_handle();
        tracing::info!(queue = task_queue, slots, "the worker is ready");

        // This future never ends, so that `select!` keeps polling the worker while it shuts down.
        let shut_down_on_interrupt = async {
            network.interrupt.raised().await;
            begin_shutdown();
            std::future::pending().await
        };
        tokio::select! {
            result = worker.run() => anyhow::Ok(result?),
            never = shut_down_on_interrupt => never,
        }
    });

    // If the worker itself has failed, its runs must stop too.
    network.interrupt.raise();
    result
        .context("the worker stopped")
        .hint("Run `patchproof doctor`.")
}

fn worker_options(executor: RunExecutor, task_queue: &str, slots: usize) -> Result<WorkerOptions> {
    let quick_task_slots = FixedSizeSlotSupplier::new(QUICK_TASK_SLOTS);
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
        .workflow_task_slot_supplier(quick_task_slots)
        .local_activity_task_slot_supplier(quick_task_slots)
        .nexus_task_slot_supplier(quick_task_slots)
        .build();
    let options = WorkerOptions::new(task_queue)
        .register_workflow::<PatchproofIssue>()?
        .register_activities(RunActivities { executor })
        .tuner(tuner)
        .max_heartbeat_throttle_interval(HEARTBEAT_INTERVAL * 2)
        .sticky_queue_schedule_to_start_timeout(STICKY_QUEUE_TIMEOUT)
        .build();
    Ok(options)
}
