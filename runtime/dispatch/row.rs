//! What the ledger lists of a journal.

use crate::run::{Event, History, HistoryStatus};
use crate::store::StoredRun;
use crate::store::ledger::{LedgerEntry, QueueState, Summary};

/// A run's row as its journal alone gives it.
pub fn entry_of(stored: &StoredRun) -> Option<LedgerEntry> {
    Some(describe(
        &History::read(stored)
            .ok()
            .filter(|history| !history.entries.is_empty())?,
    ))
}

pub fn describe(history: &History) -> LedgerEntry {
    let is_running = history.status == HistoryStatus::Running;
    let has_no_model = history
        .events()
        .any(|event| matches!(event, Event::Ready { model: None, .. }));
    let follows_up = history.events().any(|event| {
        matches!(
            event,
            Event::IssueRead {
                follows_up: Some(_),
                ..
            }
        )
    });
    let kind = if has_no_model {
        "verify"
    } else if follows_up {
        "follow_up"
    } else {
        "run"
    };
    let summary = Summary {
        title: history.title.clone(),
        result: Some(history.status.to_string()).filter(|_| !is_running),
        reason: history.outcome().map(|outcome| outcome.reason.clone()),
        pr_url: history.pr_url.clone(),
        cost_usd: history.known_cost(),
        tokens: history
            .usage
            .input_tokens
            .saturating_add(history.usage.output_tokens),
        seconds: history.seconds,
    };
    LedgerEntry {
        run_id: history.run_id.clone(),
        created: history.started.map_or(0, |time| time.as_microsecond()),
        origin: "cli".into(),
        kind: kind.into(),
        repo: history.repo.clone().unwrap_or_default(),
        issue: history.issue,
        state: if is_running {
            QueueState::Running
        } else {
            QueueState::Done
        },
        summary,
        ..LedgerEntry::default()
    }
}
