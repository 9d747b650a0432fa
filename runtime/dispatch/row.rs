//! What the ledger lists of a journal.

use crate::graph::History;
use crate::store::Stored;
use crate::store::ledger::{Entry, State, Summary};

/// A run's row as its journal alone gives it.
pub fn entry_of(stored: &Stored) -> Option<Entry> {
    Some(describe(
        &History::read(stored)
            .ok()
            .filter(|history| !history.events.is_empty())?,
    ))
}

pub fn describe(history: &History) -> Entry {
    let is_running = history.status == "running";
    let has_no_model = history
        .events
        .iter()
        .any(|event| event["event"] == "ready" && event["model"].is_null());
    let follows_up = history
        .events
        .iter()
        .any(|event| event["follows_up"].is_number());
    let kind = if has_no_model {
        "verify"
    } else if follows_up {
        "follow_up"
    } else {
        "run"
    };
    let summary = Summary {
        title: history.title.clone(),
        result: Some(history.status.clone()).filter(|_| !is_running),
        reason: history
            .outcome()
            .and_then(|outcome| outcome["reason"].as_str())
            .map(String::from),
        pr_url: history.pr_url.clone(),
        cost_usd: history.known_cost(),
        tokens: history
            .usage
            .input_tokens
            .saturating_add(history.usage.output_tokens),
        seconds: history.seconds,
    };
    Entry {
        run_id: history.run_id.clone(),
        created: history.started.map_or(0, |time| time.as_microsecond()),
        origin: "cli".into(),
        kind: kind.into(),
        repo: history.repo.clone().unwrap_or_default(),
        issue: history.issue,
        state: if is_running {
            State::Running
        } else {
            State::Done
        },
        summary,
        ..Entry::default()
    }
}
