//! Starts queued runs on this machine, as far as the limits on workers and on spending allow.

use std::collections::HashMap;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::takeover::record_takeover;
use crate::dispatch::{MAX_STARTS, ProcessOutcome, QueueSignal, RunExecutor};
use crate::network::Interrupt;
use crate::run::History;
use crate::store::StoredRun;
use crate::store::ledger::{LedgerEntry, PendingCommand, QueueState, SpendingLimits};

const PROCESS_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Starts and cancels runs until the server is interrupted, and then waits for them to stop. Runs
/// that are stopped in this way continue when the server next starts.
pub fn dispatch(
    executor: &RunExecutor,
    limits: SpendingLimits,
    queue_signal: &QueueSignal,
    max_workers: usize,
) {
    std::thread::scope(|scope| {
        let mut pool = WorkerPool {
            scope,
            executor,
            queue_signal,
            limits,
            max_workers,
            is_leader: false,
            workers: HashMap::new(),
        };
        while !executor.network.interrupt.is_raised() {
            if let Err(error) = pool.follow_queue() {
                tracing::error!("cannot read the queue: {error:#}");
            }
            queue_signal.wait();
        }
    });
}

/// A thread that supervises the process of one run.
struct Worker<'scope> {
    /// Raising this stops the run.
    stop: Interrupt,
    /// The thread raises this before it wakes the pool, which could otherwise find it still alive.
    finished: Interrupt,
    thread: ScopedJoinHandle<'scope, ()>,
}

impl Worker<'_> {
    fn has_finished(&self) -> bool {
        // A thread that panics ends without raising `finished`.
        self.finished.is_raised() || self.thread.is_finished()
    }
}

struct WorkerPool<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    executor: &'env RunExecutor,
    queue_signal: &'env QueueSignal,
    limits: SpendingLimits,
    max_workers: usize,
    /// Of the servers that share a ledger, only the leader starts runs.
    is_leader: bool,
    /// The keys are the ids of the runs.
    workers: HashMap<String, Worker<'scope>>,
}

impl WorkerPool<'_, '_> {
    /// Does whatever the present state of the queue calls for.
    fn follow_queue(&mut self) -> Result<()> {
        self.workers.retain(|_, worker| !worker.has_finished());
        self.update_leadership()?;
        if self.is_leader {
            self.stop_cancelled_runs()?;
            self.start_queued_runs()?;
        }
        Ok(())
    }

    fn update_leadership(&mut self) -> Result<()> {
        let ledger = &self.executor.ledger;
        if !ledger.is_leader()? {
            for worker in self.workers.values() {
                worker.stop.raise();
            }
            self.is_leader = false;
            return Ok(());
        }

        // Workers from an earlier time as the leader must stop before their runs are queued again.
        if !self.is_leader && self.workers.is_empty() {
            let resumed = ledger.requeue_running()?;
            tracing::info!(resumed, "this server starts the runs");
            self.is_leader = true;
        }
        Ok(())
    }

    /// A cancellation stays pending until the run's worker has finished.
    fn stop_cancelled_runs(&self) -> Result<()> {
        let ledger = &self.executor.ledger;
        for entry in ledger.runs_with_command(PendingCommand::Cancel)? {
            match self.workers.get(&entry.run_id) {
                Some(worker) => worker.stop.raise(),
                None => ledger.acknowledge(&entry.run_id, PendingCommand::Cancel, None)?,
            }
        }
        Ok(())
    }

    fn start_queued_runs(&mut self) -> Result<()> {
        while self.workers.len() < self.max_workers
            && let Some(entry) = self.executor.ledger.claim(self.limits)?
        {
            self.start_worker(entry);
        }
        Ok(())
    }

    fn start_worker(&mut self, entry: LedgerEntry) {
        let executor = self.executor;
        let queue_signal = self.queue_signal;
        let run_id = entry.run_id.clone();
        let stop = executor.network.interrupt.child();
        let finished = Interrupt::default();

        let thread = self.scope.spawn({
            let stop = stop.clone();
            let finished = finished.clone();
            move || {
                if let Err(error) = supervise_run(executor, &entry, &stop) {
                    close_with_error(executor, &entry.run_id, &error);
                }
                finished.raise();
                queue_signal.notify();
            }
        });
        let worker = Worker {
            stop,
            finished,
            thread,
        };
        self.workers.insert(run_id, worker);
    }
}

/// Carries out a run and records its outcome. A process that dies is started again a few times.
fn supervise_run(executor: &RunExecutor, entry: &LedgerEntry, stop: &Interrupt) -> Result<()> {
    let stored = StoredRun::new(&executor.settings.runs, &entry.run_id);
    for _ in 0..MAX_STARTS {
        // The process that the previous server started for this run may still be stopping.
        while stored.is_running() && !stop.is_raised() {
            std::thread::sleep(PROCESS_POLL_INTERVAL);
        }
        if stop.is_raised() || was_taken_over(executor, entry, &stored)? {
            return Ok(());
        }
        if let Some(outcome) = executor.execute(entry, stop)? {
            executor.record_outcome(entry, &outcome)?;
            return Ok(());
        }
    }

    if !stop.is_raised() {
        let reason = format!("its process died {MAX_STARTS} times");
        executor.record_outcome(entry, &ProcessOutcome::error(reason))?;
    }
    Ok(())
}

/// Returns whether the command line has worked on the run since it was claimed. Its end then stands.
fn was_taken_over(executor: &RunExecutor, entry: &LedgerEntry, stored: &StoredRun) -> Result<bool> {
    if let Ok(history) = History::read(stored) {
        record_takeover(&executor.ledger, &history)?;
    }
    let current = executor.ledger.get(&entry.run_id)?;
    Ok(current.is_some_and(|current| current.turn != entry.turn))
}

fn close_with_error(executor: &RunExecutor, run_id: &str, error: &anyhow::Error) {
    let reason = format!("{error:#}");
    tracing::error!(run_id, "{reason}");
    // The ledger may be the very thing that failed, and the error is in the log already.
    let _ = executor
        .ledger
        .close(run_id, &[QueueState::Running], "error", &reason);
}
