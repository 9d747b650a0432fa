//! Tells Temporal what the ledger has been told. As the ledger comes first, a server can take requests while
//! Temporal is down, and any server can pass on another's. Saying a thing twice does no harm.

use std::time::{Duration, Instant};

use anyhow::Result;
use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{
    Client, NamespacedClient, WorkflowExecutionInfo, WorkflowExecutionStatus, WorkflowHandle,
    WorkflowStartOptions,
};

use super::temporal::wait;
use super::workflow::{Job, PatchproofIssue};
use crate::dispatch::{Bell, Foreman};
use crate::store::ledger::{LedgerEntry, PendingCommand, SpendingLimits};

struct Forwarder<'a> {
    client: &'a Client,
    foreman: &'a Foreman,
}

fn workflow_id(entry: &LedgerEntry) -> String {
    format!(
        "patchproof/{}#{}",
        entry.repo.to_lowercase(),
        entry.issue.unwrap_or(0)
    )
}

/// `None` for an execution that has ended or that Temporal does not know.
fn if_found<T>(answer: Result<T, WorkflowInteractionError>) -> Result<Option<T>> {
    Ok(Some(answer)
        .filter(|answer| !matches!(answer, Err(WorkflowInteractionError::NotFound(_))))
        .transpose()?)
}

pub fn forward(client: &Client, foreman: &Foreman, allowance: SpendingLimits, bell: &Bell) {
    let (forwarder, interrupt) = (Forwarder { client, foreman }, &foreman.network.interrupt);
    let between_rounds = Duration::from_secs(foreman.settings.fleet.heartbeat.get().into()) * 2;
    let (mut is_handed_over, mut last_round) = (false, Instant::now());
    let mut catch_up = || {
        if !is_handed_over {
            foreman.ledger.hand_to_fleet(allowance)?;
            is_handed_over = true;
        }
        let mut failure = Ok(());
        for command in [
            PendingCommand::Cancel,
            PendingCommand::Approve,
            PendingCommand::Start,
        ] {
            for entry in foreman.ledger.runs_with_command(command)? {
                failure = failure.and(forwarder.pass_on(command, &entry));
            }
        }
        if last_round.elapsed() >= between_rounds {
            last_round = Instant::now();
            foreman
                .ledger
                .runs_with_execution()?
                .iter()
                .try_for_each(|entry| forwarder.look_after(entry))?;
        }
        failure
    };
    while !interrupt.is_raised() {
        if let Some(error) = catch_up().err().filter(|_| !interrupt.is_raised()) {
            tracing::warn!("queued runs have to wait: {error:#}");
        }
        bell.wait();
    }
}

impl Forwarder<'_> {
    fn handle(&self, entry: &LedgerEntry) -> Option<WorkflowHandle<Client, PatchproofIssue>> {
        let execution = WorkflowExecutionInfo::builder()
            .namespace(self.client.namespace())
            .workflow_id(workflow_id(entry));
        Some(WorkflowHandle::new(
            self.client.clone(),
            execution.run_id(entry.execution.clone()?).build(),
        ))
    }

    fn pass_on(&self, command: PendingCommand, entry: &LedgerEntry) -> Result<()> {
        let Foreman {
            settings,
            network,
            ledger,
            ..
        } = self.foreman;
        let heard = match (command, self.handle(entry)) {
            // Only a worker can wind a cancelled workflow up, and its queue may have none.
            (PendingCommand::Cancel, Some(handle)) if entry.turn == 0 => {
                if_found(wait(network, handle.terminate(Default::default()))?)?
            }
            (PendingCommand::Cancel, Some(handle)) => {
                if_found(wait(network, handle.cancel(Default::default()))?)?
            }
            (PendingCommand::Approve, Some(handle)) => if_found(wait(
                network,
                handle.signal(PatchproofIssue::approve, (), Default::default()),
            )?)?,
            _ => None,
        };
        // An approved run whose workflow is gone gets a new one.
        if heard.is_some() || command == PendingCommand::Cancel {
            return ledger.acknowledge(&entry.run_id, command, None);
        }
        let (run_id, heartbeat_seconds) = (entry.run_id.clone(), settings.fleet.heartbeat.get());
        let job = Job {
            version: Job::VERSION,
            run_id,
            heartbeat_seconds,
        };
        let options =
            WorkflowStartOptions::new(settings.fleet.queue_for(&entry.repo), workflow_id(entry))
                .build();
        match wait(
            network,
            self.client
                .start_workflow(PatchproofIssue::run, job, options),
        )? {
            Ok(handle) => ledger.acknowledge(&entry.run_id, command, handle.run_id()),
            // If that is this run's own, its worker will say so. Otherwise this run waits for it to end.
            Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// A workflow that was terminated, or that Temporal has lost, cannot say so itself.
    fn look_after(&self, entry: &LedgerEntry) -> Result<()> {
        let (
            Foreman {
                network, ledger, ..
            },
            Some(handle),
        ) = (self.foreman, self.handle(entry))
        else {
            return Ok(());
        };
        let found = if_found(wait(network, handle.describe(Default::default()))?)?;
        if found.is_none_or(|found| found.status() != WorkflowExecutionStatus::Running) {
            ledger.close_orphaned(
                &entry.run_id,
                entry.execution.as_deref(),
                "error",
                "its workflow in Temporal is gone",
            )?;
        }
        Ok(())
    }
}
