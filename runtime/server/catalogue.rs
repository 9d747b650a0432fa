//! Lists the command line's runs in the ledger.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::dispatch::{Foreman, entry_of};
use crate::store::ledger::{LedgerEntry, QueueState};
use crate::store::{RunFolders, StoredRun};

const INTERVAL: Duration = Duration::from_secs(1);
/// So that one transaction does not keep deliveries waiting.
const ROWS_AT_ONCE: usize = 100;

#[derive(Default)]
struct Seen {
    /// When the folder of runs last changed, as far as that has been looked into.
    folder: Option<SystemTime>,
    /// The command line's runs that were going on.
    going: Vec<String>,
}

pub fn keep_current(foreman: &Foreman) {
    let mut seen = Seen::default();
    loop {
        if let Err(error) = catch_up(foreman, &mut seen) {
            tracing::warn!("the list of runs is not current: {error:#}");
        }
        if foreman.network.sleep(INTERVAL).is_err() {
            return;
        }
    }
}

fn catch_up(foreman: &Foreman, seen: &mut Seen) -> Result<()> {
    let runs = &foreman.settings.places.runs;
    let (changed, mut due) = (
        runs.metadata().and_then(|folder| folder.modified()).ok(),
        std::mem::take(&mut seen.going),
    );
    if changed != seen.folder {
        // In this order, so that a run that begins in between is not taken for one that is gone.
        let known = foreman
            .ledger
            .origins_and_states()?
            .into_iter()
            .map(|(run_id, origin, state)| (run_id, (origin == "cli", state)));
        let mut known: HashMap<_, _> = known.collect();
        let stored = RunFolders(runs.clone())
            .list()
            .into_iter()
            .filter(|run| !run.is_attempt())
            .map(|run| run.run_id);
        due = stored
            .filter(|run_id| {
                known
                    .remove(run_id)
                    .is_none_or(|row| row == (true, QueueState::Running))
            })
            .collect();
        known
            .iter()
            .filter(|(_, (is_cli, _))| *is_cli)
            .try_for_each(|(run_id, _)| foreman.ledger.delete_cli_run(run_id))?;
        // A run's folder comes a moment before its journal.
        seen.folder = changed.filter(|time| time.elapsed().is_ok_and(|age| age > INTERVAL));
    }
    for batch in due
        .chunks(ROWS_AT_ONCE)
        .take_while(|_| !foreman.network.interrupt.is_raised())
    {
        let entries: Vec<LedgerEntry> = batch
            .iter()
            .filter_map(|run_id| entry_of(&StoredRun::new(&foreman.settings.runs, run_id)))
            .collect();
        seen.going.extend(
            entries
                .iter()
                .filter(|entry| entry.state == QueueState::Running)
                .map(|entry| entry.run_id.clone()),
        );
        foreman.ledger.upsert_cli_runs(&entries)?;
    }
    Ok(())
}
