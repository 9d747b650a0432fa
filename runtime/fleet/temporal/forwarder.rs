//! Forwards the ledger's pending commands to Temporal: to start, approve or cancel a run.
//!
//! A command is stored in the ledger first. So a server can take requests while Temporal is down,
//! and any server can forward another's commands. Forwarding a command twice does no harm.

use std::time::{Duration, Instant};

use anyhow::Result;
use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{
    Client, NamespacedClient, WorkflowExecutionInfo, WorkflowExecutionStatus, WorkflowHandle,
    WorkflowStartOptions,
};

use super::client::wait_for_answer;
use super::payloads::Job;
use super::workflow::PatchproofIssue;
use crate::config::FleetSettings;
use crate::dispatch::{QueueSignal, RunExecutor};
use crate::network::Network;
use crate::store::ledger::{Ledger, LedgerEntry, PendingCommand, SpendingLimits};

/// Pending commands are forwarded in this order.
const COMMAND_ORDER: [PendingCommand; 3] = [
    PendingCommand::Cancel,
    PendingCommand::Approve,
    PendingCommand::Start,
];

/// Keeps Temporal in step with the ledger, until the network's interrupt is raised.
pub fn forward_commands(
    client: &Client,
    executor: &RunExecutor,
    limits: SpendingLimits,
    queue_signal: &QueueSignal,
) {
    let mut forwarder = Forwarder {
        client,
        network: &executor.network,
        ledger: &executor.ledger,
        settings: &executor.settings.fleet,
        limits,
        has_stored_limits: false,
        last_orphan_check: Instant::now(),
    };
    let interrupt = &executor.network.interrupt;
    while !interrupt.is_raised() {
        // An interrupt makes the call in progress fail, which deserves no warning.
        if let Err(error) = forwarder.synchronize()
            && !interrupt.is_raised()
        {
            tracing::warn!("queued runs have to wait: {error:#}");
        }
        queue_signal.wait();
    }
}

struct Forwarder<'a> {
    client: &'a Client,
    network: &'a Network,
    ledger: &'a Ledger,
    settings: &'a FleetSettings,
    limits: SpendingLimits,
    /// Whether the ledger has `limits` yet, for the workers to read.
    has_stored_limits: bool,
    last_orphan_check: Instant,
}

impl Forwarder<'_> {
    /// Forwards every pending command, and from time to time closes runs whose workflow is gone.
    fn synchronize(&mut self) -> Result<()> {
        if !self.has_stored_limits {
            self.ledger.hand_to_fleet(self.limits)?;
            self.has_stored_limits = true;
        }

        // A command that cannot be forwarded must not hold up the others.
        let mut first_error = None;
        for command in COMMAND_ORDER {
            for entry in self.ledger.runs_with_command(command)? {
                if let Err(error) = self.forward(command, &entry) {
                    first_error.get_or_insert(error);
                }
            }
        }

        let heartbeat_timeout = Duration::from_secs(self.settings.heartbeat_seconds.get().into());
        if self.last_orphan_check.elapsed() >= heartbeat_timeout * 2 {
            self.last_orphan_check = Instant::now();
            for entry in self.ledger.runs_with_execution()? {
                self.close_if_orphaned(&entry)?;
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Carries a command out in Temporal, and then clears it in the ledger.
    fn forward(&self, command: PendingCommand, entry: &LedgerEntry) -> Result<()> {
        match command {
            PendingCommand::Start => self.start_workflow(command, entry),
            PendingCommand::Cancel => {
                self.cancel_workflow(entry)?;
                self.ledger.acknowledge(&entry.run_id, command, None)
            }
            PendingCommand::Approve => {
                let was_delivered = self.signal_approval(entry)?;
                if was_delivered {
                    self.ledger.acknowledge(&entry.run_id, command, None)
                } else {
                    // An approved run whose workflow is gone gets a new one.
                    self.start_workflow(command, entry)
                }
            }
        }
    }

    /// Starts a workflow for the run. If that succeeds, it clears `command` in the ledger.
    fn start_workflow(&self, command: PendingCommand, entry: &LedgerEntry) -> Result<()> {
        let job = Job {
            version: Job::VERSION,
            run_id: entry.run_id.clone(),
            heartbeat_seconds: self.settings.heartbeat_seconds.get(),
        };
        let task_queue = self.settings.queue_for(&entry.repo);
        let options = WorkflowStartOptions::new(task_queue, workflow_id(entry)).build();
        let call = self
            .client
            .start_workflow(PatchproofIssue::run, job, options);

        match wait_for_answer(self.network, call)? {
            Ok(handle) => {
                let execution = handle.run_id();
                self.ledger.acknowledge(&entry.run_id, command, execution)
            }
            // The issue has an open workflow. If it is this run's, its worker clears the command.
            // If it is another run's, the command stays pending until that workflow has ended.
            Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Ends the run's workflow, if it has an open one.
    fn cancel_workflow(&self, entry: &LedgerEntry) -> Result<()> {
        let Some(handle) = self.workflow_handle(entry) else {
            return Ok(());
        };
        let has_started = entry.turn != 0;
        if has_started {
            self.call_workflow(handle.cancel(Default::default()))?;
        } else {
            // A cancelled workflow needs a worker to end it, and this run's queue may have none.
            self.call_workflow(handle.terminate(Default::default()))?;
        }
        Ok(())
    }

    /// Sends the `approve` signal, and returns whether the run had an open workflow to receive it.
    fn signal_approval(&self, entry: &LedgerEntry) -> Result<bool> {
        let Some(handle) = self.workflow_handle(entry) else {
            return Ok(false);
        };
        let call = handle.signal(PatchproofIssue::approve, (), Default::default());
        Ok(self.call_workflow(call)?.is_some())
    }

    /// Closes a run whose workflow is no longer open. A workflow that was terminated, or that
    /// Temporal has lost, gets no chance to close its run.
    fn close_if_orphaned(&self, entry: &LedgerEntry) -> Result<()> {
        let Some(handle) = self.workflow_handle(entry) else {
            return Ok(());
        };
        let description = self.call_workflow(handle.describe(Default::default()))?;
        let is_open = description
            .is_some_and(|description| description.status() == WorkflowExecutionStatus::Running);
        if is_open {
            return Ok(());
        }
        self.ledger.close_orphaned(
            &entry.run_id,
            entry.execution.as_deref(),
            "error",
            "its workflow in Temporal is gone",
        )
    }

    /// Returns a handle on the workflow execution that the ledger has for the run, if it has one.
    fn workflow_handle(
        &self,
        entry: &LedgerEntry,
    ) -> Option<WorkflowHandle<Client, PatchproofIssue>> {
        // What Temporal calls a run id is the id of an execution, and not that of our run.
        let execution = WorkflowExecutionInfo::builder()
            .namespace(self.client.namespace())
            .workflow_id(workflow_id(entry))
            .run_id(entry.execution.clone()?)
            .build();
        Some(WorkflowHandle::new(self.client.clone(), execution))
    }

    /// Waits for the answer to a call on a workflow execution. Returns `None` if Temporal answers
    /// "not found", which means that the execution has ended or is unknown.
    fn call_workflow<T>(
        &self,
        call: impl Future<Output = Result<T, WorkflowInteractionError>>,
    ) -> Result<Option<T>> {
        match wait_for_answer(self.network, call)? {
            Ok(answer) => Ok(Some(answer)),
            Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// The id names the issue, so Temporal never has two open workflows for the same issue.
fn workflow_id(entry: &LedgerEntry) -> String {
    let repo = entry.repo.to_lowercase();
    let issue_number = entry.issue.unwrap_or(0);
    format!("patchproof/{repo}#{issue_number}")
}
