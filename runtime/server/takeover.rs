//! Keeps the row of one of the server's runs true after the command line has resumed or published it.

use anyhow::Result;

use crate::dispatch::entry_from_history;
use crate::run::{History, HistoryStatus};
use crate::store::ledger::{Ledger, QueueState};

/// Returns whether the command line is working on the run now.
pub fn is_held_by_command_line(history: &History) -> bool {
    history.status == HistoryStatus::Running && history.worked_on_by_command_line_at().is_some()
}

/// Copies to the ledger what the command line has done with a run. Once it has ended, this changes
/// nothing more, so a later decision on the server stands.
pub fn record_takeover(ledger: &Ledger, history: &History) -> Result<()> {
    let Some(last_time) = history.worked_on_by_command_line_at() else {
        return Ok(());
    };

    let entry = entry_from_history(history);
    let is_unconfirmed = history.outcome().is_some_and(|outcome| outcome.unconfirmed);
    let state = if is_unconfirmed {
        QueueState::AwaitingApproval
    } else {
        entry.state
    };
    // Each new event counts as a later turn. So does the end of a process that was killed, which
    // writes no event.
    let has_ended = state != QueueState::Running;
    let turn = last_time.as_microsecond() + i64::from(has_ended);
    ledger.record_takeover(&history.run_id, turn, state, &entry.summary)
}
