//! Derives a run's row in the ledger from its journal.

use crate::run::{Event, History, HistoryStatus};
use crate::store::StoredRun;
use crate::store::ledger::{LedgerEntry, QueueState, Summary};

/// Reads a run's journal and derives its row. Returns `None` if the journal is empty or unreadable.
pub fn entry_from_journal(stored: &StoredRun) -> Option<LedgerEntry> {
    let history = History::read(stored).ok()?;
    if history.entries.is_empty() {
        return None;
    }
    Some(entry_from_history(&history))
}

/// Derives a run's row from its history. A history knows nothing of the queue, so the row is that
/// of a run from the command line.
pub fn entry_from_history(history: &History) -> LedgerEntry {
    let state = if history.status == HistoryStatus::Running {
        QueueState::Running
    } else {
        QueueState::Done
    };
    LedgerEntry {
        run_id: history.run_id.clone(),
        created: history.started.map_or(0, |time| time.as_microsecond()),
        origin: "cli".into(),
        kind: run_kind(history).into(),
        repo: history.repo.clone().unwrap_or_default(),
        issue: history.issue,
        state,
        summary: summarize(history),
        ..LedgerEntry::default()
    }
}

fn run_kind(history: &History) -> &'static str {
    let is_follow_up = history
        .events()
        .any(|event| matches!(event, Event::IssueRead { follows_up, .. } if follows_up.is_some()));

    if history.is_verification() {
        "verify"
    } else if is_follow_up {
        "follow_up"
    } else {
        "run"
    }
}

fn summarize(history: &History) -> Summary {
    let has_stopped = history.status != HistoryStatus::Running;
    let usage = &history.usage;
    Summary {
        title: history.title.clone(),
        result: has_stopped.then(|| history.status.to_string()),
        reason: history.outcome().map(|outcome| outcome.reason.clone()),
        pr_url: history.pr_url.clone(),
        cost_usd: history.known_cost(),
        tokens: usage.input_tokens.saturating_add(usage.output_tokens),
        seconds: history.seconds,
    }
}
