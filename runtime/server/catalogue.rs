//! Keeps the ledger's rows in step with the journals: those of runs under way, and the command line's.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::Service;
use crate::graph::History;
use crate::store::Stored;
use crate::store::ledger::{Entry, State, Summary};

const INTERVAL: Duration = Duration::from_secs(1);
/// So that one transaction does not keep deliveries waiting.
const ROWS_AT_ONCE: usize = 100;

/// A run's row as its journal alone gives it.
pub fn entry_of(stored: &Stored) -> Option<Entry> {
    Some(describe(&History::read(stored).ok().filter(|history| !history.events.is_empty())?))
}

pub fn describe(history: &History) -> Entry {
    let is_running = history.status == "running";
    let has_no_model = history.events.iter().any(|event| event["event"] == "ready" && event["model"].is_null());
    let summary = Summary {
        title: history.title.clone(),
        result: Some(history.status.clone()).filter(|_| !is_running),
        reason: history.outcome().and_then(|outcome| outcome["reason"].as_str()).map(String::from),
        pr_url: history.pr_url.clone(),
        cost_usd: history.usage.cost_usd,
        tokens: history.usage.input_tokens.saturating_add(history.usage.output_tokens),
        seconds: history.seconds,
    };
    Entry {
        run_id: history.run_id.clone(),
        created: history.started.map_or(0, |time| time.as_microsecond()),
        origin: "cli".into(),
        kind: if has_no_model { "verify" } else { "run" }.into(),
        repo: history.repository.clone().unwrap_or_default(),
        issue: history.issue,
        state: if is_running { State::Running } else { State::Done },
        summary,
        ..Entry::default()
    }
}

#[derive(Default)]
struct Seen {
    /// When the folder of runs last changed, as far as that has been looked into.
    folder: Option<SystemTime>,
    /// The command line's runs that were going on.
    going: Vec<String>,
}

pub fn keep_current(service: &Service) {
    let mut seen = Seen::default();
    loop {
        if let Err(error) = catch_up(service, &mut seen) {
            tracing::warn!("the list of runs is not current: {error:#}");
        }
        if service.network.sleep(INTERVAL).is_err() {
            return;
        }
    }
}

fn catch_up(service: &Service, seen: &mut Seen) -> Result<()> {
    let runs = &service.settings.places.runs;
    for entry in service.workers.busy().iter().filter_map(|run_id| entry_of(&Stored::at(runs, run_id))) {
        if entry.state == State::Running {
            service.ledger.record(&entry.run_id, State::Running, &entry.summary)?;
        }
    }

    let (changed, mut due) =
        (runs.metadata().and_then(|folder| folder.modified()).ok(), std::mem::take(&mut seen.going));
    if changed != seen.folder {
        // In this order, so that a run that begins in between is not taken for one that is gone.
        let known = service.ledger.ids()?.into_iter().map(|(run_id, origin, state)| (run_id, (origin == "cli", state)));
        let mut known: HashMap<_, _> = known.collect();
        let stored = Stored::all(runs).into_iter().filter(|run| !run.is_attempt()).map(|run| run.run_id);
        due = stored.filter(|run_id| known.remove(run_id).is_none_or(|row| row == (true, State::Running))).collect();
        known.iter().filter(|(_, (is_cli, _))| *is_cli).try_for_each(|(run_id, _)| service.ledger.forget(run_id))?;
        // A run's folder comes a moment before its journal.
        seen.folder = changed.filter(|time| time.elapsed().is_ok_and(|age| age > INTERVAL));
    }
    for batch in due.chunks(ROWS_AT_ONCE).take_while(|_| !service.network.interrupt.is_raised()) {
        let entries: Vec<Entry> = batch.iter().filter_map(|run_id| entry_of(&Stored::at(runs, run_id))).collect();
        seen.going
            .extend(entries.iter().filter(|entry| entry.state == State::Running).map(|entry| entry.run_id.clone()));
        service.ledger.mirror(&entries)?;
    }
    Ok(())
}
