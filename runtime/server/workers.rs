//! Starts queued runs on this machine, as far as the limits on workers and on spending allow.

use std::collections::HashMap;
use std::thread::{Scope, ScopedJoinHandle};

use anyhow::Result;
use serde_json::json;

use crate::dispatch::{Bell, Foreman, MOST_STARTS};
use crate::network::Interrupt;
use crate::store::StoredRun;
use crate::store::ledger::{LedgerEntry, PendingCommand, QueueState, SpendingLimits};

struct Workers<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    foreman: &'env Foreman,
    bell: &'env Bell,
    leads: bool,
    busy: HashMap<String, Busy<'scope>>,
}

struct Busy<'scope> {
    stop: Interrupt,
    ended: Interrupt,
    thread: ScopedJoinHandle<'scope, ()>,
}

/// Returns once the server is interrupted and every run has stopped. Those go on at the next start.
pub fn dispatch(foreman: &Foreman, allowance: SpendingLimits, bell: &Bell, slots: usize) {
    std::thread::scope(|scope| {
        let mut workers = Workers {
            scope,
            foreman,
            bell,
            leads: false,
            busy: HashMap::new(),
        };
        while !foreman.network.interrupt.is_raised() {
            workers
                .catch_up(allowance, slots)
                .unwrap_or_else(|error| tracing::error!("cannot read the queue: {error:#}"));
            bell.wait();
        }
    });
}

impl Workers<'_, '_> {
    fn catch_up(&mut self, allowance: SpendingLimits, slots: usize) -> Result<()> {
        let (foreman, bell, ledger) = (self.foreman, self.bell, &self.foreman.ledger);
        self.busy
            .retain(|_, busy| !busy.ended.is_raised() && !busy.thread.is_finished());
        if !ledger.is_leader()? {
            self.busy.values().for_each(|busy| busy.stop.raise());
            self.leads = false;
            return Ok(());
        } else if !self.leads {
            if !self.busy.is_empty() {
                return Ok(());
            }
            let resumed = ledger.requeue_running()?;
            tracing::info!(resumed, "this server starts the runs");
            self.leads = true;
        }
        for LedgerEntry { run_id, .. } in ledger.runs_with_command(PendingCommand::Cancel)? {
            match self.busy.get(&run_id) {
                Some(busy) => busy.stop.raise(),
                None => ledger.acknowledge(&run_id, PendingCommand::Cancel, None)?,
            }
        }
        while self.busy.len() < slots
            && let Some(entry) = ledger.claim(allowance)?
        {
            let (run_id, stop, ended) = (
                entry.run_id.clone(),
                foreman.network.interrupt.child(),
                Interrupt::default(),
            );
            let signals = (stop.clone(), ended.clone());
            let thread = self.scope.spawn(move || {
                if let Err(error) = see_through(foreman, &entry, &signals.0) {
                    tracing::error!(run_id = entry.run_id, "{error:#}");
                    let _ = ledger.close(
                        &entry.run_id,
                        &[QueueState::Running],
                        "error",
                        &format!("{error:#}"),
                    );
                }
                signals.1.raise();
                bell.ring();
            });
            self.busy.insert(
                run_id,
                Busy {
                    stop,
                    ended,
                    thread,
                },
            );
        }
        Ok(())
    }
}

fn see_through(foreman: &Foreman, entry: &LedgerEntry, stop: &Interrupt) -> Result<()> {
    let (stored, mut outcome) = (StoredRun::new(&foreman.settings.runs, &entry.run_id), None);
    for _ in 0..MOST_STARTS {
        // The last server's worker may still be winding down.
        while stored.is_running() && !stop.is_raised() {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        if stop.is_raised() {
            return Ok(());
        }
        outcome = foreman.attend(entry, stop)?;
        if outcome.is_some() {
            break;
        }
    }
    let died =
        json!({"status": "error", "reason": format!("its process died {MOST_STARTS} times")});
    outcome
        .or((!stop.is_raised()).then_some(died))
        .map_or(Ok(()), |own| foreman.conclude(entry, &own).map(drop))
}
