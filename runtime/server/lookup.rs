//! Finds a run by its id, and brings its row in the ledger together with its journal.

use anyhow::Result;

use super::reply::Refusal;
use super::service::Service;
use super::takeover::{is_held_by_command_line, record_takeover};
use crate::dispatch;
use crate::run::{History, HistoryStatus};
use crate::store::StoredRun;
use crate::store::ledger::{Ledger, LedgerEntry, PendingCommand, QueueState};

/// Everything that the server knows about one run.
pub struct FoundRun {
    pub entry: LedgerEntry,
    /// A run that has not started has no history.
    pub history: Option<History>,
}

impl FoundRun {
    /// Whether the server can approve, reject, cancel or resume the run at all.
    pub fn is_controlled_by_server(&self) -> bool {
        self.entry.origin != "cli" && !self.history.as_ref().is_some_and(is_held_by_command_line)
    }

    /// Whether the run has been cancelled, and its process has yet to say how far it came.
    pub fn is_stopping(&self) -> bool {
        let is_running = self
            .history
            .as_ref()
            .is_some_and(|it| it.status == HistoryStatus::Running);
        self.entry.summary.result.as_deref() == Some("cancelled")
            && (is_running || self.entry.command == Some(PendingCommand::Cancel))
    }

    /// Whether the run has ended in a way that another start can take further.
    pub fn can_resume(&self) -> bool {
        match self.entry.summary.result.as_deref() {
            Some("error" | "cancelled" | "interrupted") => true,
            // A failed run can go on only if a limit has stopped it.
            Some("failed") => {
                let outcome = self.history.as_ref().and_then(History::outcome);
                outcome.is_some_and(|outcome| outcome.resumable)
            }
            _ => false,
        }
    }
}

/// Returns the storage of a run, which need not exist. Returns `None` if `run_id` does not look
/// like an id, because it could then lead to any path.
pub fn stored_run(service: &Service, run_id: &str) -> Option<StoredRun> {
    let starts_with_digit = run_id.starts_with(|character: char| character.is_ascii_digit());
    let has_only_id_characters = run_id
        .chars()
        .all(|character| character.is_ascii_hexdigit() || matches!(character, '-' | '.'));
    (starts_with_digit && has_only_id_characters)
        .then(|| StoredRun::new(&service.run_settings().runs, run_id))
}

/// Finds a run, or refuses the request with status 404.
pub fn find_run(service: &Service, run_id: &str) -> Result<FoundRun, Refusal> {
    let no_such_run = || {
        Refusal::new(404, "there is no such run", "GET /runs lists them.").with_message(
            "There is no such run. Check the address, or find the run under All runs.",
        )
    };

    let stored = stored_run(service, run_id).ok_or_else(no_such_run)?;
    let mut from_ledger = service.ledger().get(run_id)?;
    let history = if stored.exists()? {
        Some(History::read(&stored)?)
    } else {
        None
    };
    let is_server_run = from_ledger.as_ref().is_some_and(|it| it.origin != "cli");
    if is_server_run
        && let Some(history) = &history
        && history.worked_on_by_command_line_at().is_some()
    {
        record_takeover(service.ledger(), history)?;
        from_ledger = service.ledger().get(run_id)?;
    }
    let from_journal = history.as_ref().map(dispatch::entry_from_history);

    let entry = match (from_ledger, from_journal) {
        (Some(from_ledger), Some(from_journal)) => {
            merge_entries(service.ledger(), from_ledger, from_journal)?
        }
        (Some(from_ledger), None) => from_ledger,
        // The ledger lists no attempts, and no command-line run that has only just begun.
        (None, Some(from_journal)) => from_journal,
        (None, None) => return Err(no_such_run()),
    };
    Ok(FoundRun { entry, history })
}

/// The journal decides about a command-line run, and the ledger about one of the server's.
fn merge_entries(
    ledger: &Ledger,
    mut from_ledger: LedgerEntry,
    from_journal: LedgerEntry,
) -> Result<LedgerEntry> {
    if from_ledger.origin == "cli" {
        // The run may have been resumed since it was listed.
        if from_ledger.summary.result != from_journal.summary.result {
            ledger.upsert_cli_runs(std::slice::from_ref(&from_journal))?;
        }
        return Ok(from_journal);
    }

    if from_ledger.state == QueueState::Running {
        // The journal has the latest progress, but the run has no result until the ledger says so.
        from_ledger.summary = from_journal.summary;
        from_ledger.summary.result = None;
    }
    Ok(from_ledger)
}
