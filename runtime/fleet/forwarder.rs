//! Tells Temporal what the ledger has been told. As the ledger comes first, a server can take requests while
//! Temporal is down, and any server can pass on another's. Saying a thing twice does no harm.

use anyhow::Result;
use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{Client, NamespacedClient, WorkflowExecutionInfo, WorkflowHandle, WorkflowStartOptions};

use super::temporal::wait;
use super::workflow::{Job, PatchproofIssue};
use crate::dispatch::{Bell, Foreman};
use crate::store::ledger::{Allowance, Command, Entry};

const FORMAT_VERSION: u32 = 1;

pub fn forward(client: &Client, foreman: &Foreman, allowance: Allowance, bell: &Bell) {
    let catch_up = || {
        for command in [Command::Cancel, Command::Approve, Command::Start] {
            for entry in foreman.ledger.commanded(command)? {
                pass_on(client, foreman, allowance, command, &entry)?;
            }
        }
        anyhow::Ok(())
    };
    while !foreman.network.interrupt.is_raised() {
        if let Some(error) = catch_up().err().filter(|_| !foreman.network.interrupt.is_raised()) {
            tracing::warn!("queued runs have to wait: {error:#}");
        }
        bell.wait();
    }
}

fn pass_on(client: &Client, foreman: &Foreman, allowance: Allowance, command: Command, entry: &Entry) -> Result<()> {
    let Foreman { settings, network, ledger, .. } = foreman;
    let workflow_id = format!("patchproof/{}#{}", entry.repo.to_lowercase(), entry.issue.unwrap_or(0));
    if command != Command::Start {
        let execution = WorkflowExecutionInfo::builder()
            .namespace(client.namespace())
            .workflow_id(&workflow_id)
            .maybe_run_id(entry.execution.clone());
        let handle = WorkflowHandle::<_, PatchproofIssue>::new(client.clone(), execution.build());
        let told = match command {
            _ if entry.execution.is_none() => None,
            Command::Cancel => Some(wait(network, handle.cancel(Default::default()))?),
            _ => Some(wait(network, handle.signal(PatchproofIssue::approve, (), Default::default()))?),
        };
        // An approved run whose workflow is gone gets a new one.
        let has_heard = told.filter(|told| !matches!(told, Err(WorkflowInteractionError::NotFound(_)))).transpose()?;
        if has_heard.is_some() || command == Command::Cancel {
            return ledger.acknowledge(&entry.run_id, command, None);
        }
    }
    let (run_id, heartbeat_seconds) = (entry.run_id.clone(), settings.fleet.heartbeat.get());
    let job = Job { version: FORMAT_VERSION, run_id, allowance, heartbeat_seconds };
    let options = WorkflowStartOptions::new(settings.fleet.queue_for(&entry.repo), workflow_id).build();
    match wait(network, client.start_workflow(PatchproofIssue::run, job, options))? {
        Ok(handle) => ledger.acknowledge(&entry.run_id, command, handle.run_id()),
        // If that is this run's own, its worker will say so. Otherwise this run waits for it to end.
        Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
