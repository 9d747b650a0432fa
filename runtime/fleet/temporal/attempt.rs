//! Makes one attempt at the `work` activity: it claims the run in the ledger, and executes it.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use temporalio_sdk::activities::ActivityContext;

use super::payloads::{Job, WorkResult};
use crate::dispatch::{MAX_STARTS, ProcessOutcome, RunExecutor};
use crate::network::Interrupt;
use crate::store::ledger::{Ledger, LedgerEntry, QueueState};

const CLAIM_RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// A run waits in its slot while other runs have reserved the rest of the day's money, because that
/// keeps the queue's order. The wait is limited, because one of those runs may need the slot.
const MAX_WAIT_IN_SLOT: Duration = Duration::from_secs(60);
const SECONDS_POSTPONED_TO_FREE_SLOT: u32 = 1;
const SECONDS_POSTPONED_WITHOUT_MONEY: u32 = 300;
const PROCESS_DIED: &str = "its process died";

/// What came of trying to claim a run.
enum Claim {
    /// The run has left the queue, either through this claim or before it.
    NotQueued(Box<LedgerEntry>),
    /// The run is still queued, because there is no money to start it.
    Postponed { seconds: u32 },
}

/// Claims the job's run and executes it, blocking until it ends or `stop` is raised.
///
/// An error makes Temporal try again, on any worker. The run then goes on from its checkpoint.
pub fn attempt_run(
    executor: &RunExecutor,
    context: &ActivityContext,
    job: &Job,
    stop: &Interrupt,
) -> Result<WorkResult> {
    ensure!(
        job.version == Job::VERSION,
        "the job has version {}; upgrade this worker",
        job.version
    );
    let task = context.info();
    // The turn comes from Temporal's clock, so it grows with each start even if the workers' clocks
    // disagree.
    let started_time = task.started_time.context("the task has no time")?;
    let turn = Timestamp::try_from(started_time)?.as_microsecond();
    let execution = task.workflow_run_id.as_deref().unwrap_or_default();

    let entry = match claim_run(&executor.ledger, &job.run_id, execution, turn, stop)? {
        Claim::NotQueued(entry) => entry,
        Claim::Postponed { seconds } => return Ok(WorkResult::Postponed { seconds }),
    };

    let is_claimed = entry.state == QueueState::Running && entry.turn == turn;
    let state = if is_claimed {
        let may_retry = (task.attempt as usize) < MAX_STARTS;
        execute_and_record(executor, &entry, may_retry, stop)?
    } else {
        entry.state
    };
    match state {
        QueueState::Done => Ok(WorkResult::Done),
        QueueState::AwaitingApproval => Ok(WorkResult::AwaitingApproval),
        QueueState::Queued | QueueState::Running => bail!("another worker has the run"),
    }
}

/// Tries to start the run in the ledger, and keeps trying for a while if money may become free.
fn claim_run(
    ledger: &Ledger,
    run_id: &str,
    execution: &str,
    turn: i64,
    stop: &Interrupt,
) -> Result<Claim> {
    let waiting_since = Instant::now();
    loop {
        let limits = ledger.fleet_limits()?;
        let entry = ledger
            .claim_for_execution(run_id, execution, turn, limits)?
            .context("this worker's database lacks the run; is DATABASE_URL the server's?")?;

        if entry.state != QueueState::Queued {
            return Ok(Claim::NotQueued(Box::new(entry)));
        }
        if limits.is_used_up(ledger.spent_today()?) {
            return Ok(Claim::Postponed {
                seconds: SECONDS_POSTPONED_WITHOUT_MONEY,
            });
        }
        if stop.is_raised() || waiting_since.elapsed() > MAX_WAIT_IN_SLOT {
            return Ok(Claim::Postponed {
                seconds: SECONDS_POSTPONED_TO_FREE_SLOT,
            });
        }
        thread::sleep(CLAIM_RETRY_INTERVAL);
    }
}

/// Executes a claimed run, records its outcome, and returns its new state. If the run should be
/// tried again, this records no outcome and returns an error.
fn execute_and_record(
    executor: &RunExecutor,
    entry: &LedgerEntry,
    may_retry: bool,
    stop: &Interrupt,
) -> Result<QueueState> {
    let outcome = match executor.execute(entry, stop)? {
        None if stop.is_raised() => bail!("its worker was stopped"),
        None if may_retry => bail!(PROCESS_DIED),
        None => ProcessOutcome::error(PROCESS_DIED),
        Some(outcome) if outcome.is_error() && may_retry => {
            bail!("it ended in an error; see its journal")
        }
        Some(outcome) => outcome,
    };
    executor.record_outcome(entry, &outcome)
}
