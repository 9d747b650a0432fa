//! Keeps rows in the ledger for the runs that were started or resumed from the command line, so
//! that the server lists those too.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::takeover::record_takeover;
use crate::dispatch::{RunExecutor, entry_from_history};
use crate::run::History;
use crate::store::ledger::QueueState;
use crate::store::{ResumeNotices, RunFolders, StoredRun};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A larger transaction would keep webhook deliveries waiting.
const ROWS_PER_TRANSACTION: usize = 100;

/// Updates the rows regularly, until the server is interrupted.
pub fn keep_listed(executor: &RunExecutor) {
    let mut watcher = RunsFolderWatcher {
        executor,
        scanned_change: None,
        running_ids: Vec::new(),
    };
    loop {
        if let Err(error) = watcher.update_ledger() {
            tracing::warn!("the list of runs is not current: {error:#}");
        }
        if executor.network.sleep(POLL_INTERVAL).is_err() {
            return;
        }
    }
}

struct RunsFolderWatcher<'a> {
    executor: &'a RunExecutor,
    /// This is the modification time that the folder of runs had at the last scan.
    scanned_change: Option<SystemTime>,
    /// These runs were running at the last update.
    running_ids: Vec<String>,
}

impl RunsFolderWatcher<'_> {
    fn update_ledger(&mut self) -> Result<()> {
        let mut outdated_ids = std::mem::take(&mut self.running_ids);

        let metadata = self.executor.settings.paths.runs.metadata();
        let last_change = metadata.and_then(|metadata| metadata.modified()).ok();
        if last_change != self.scanned_change {
            outdated_ids.extend(self.scan_folder()?);
            // A run's folder appears a moment before its journal, so a recent change is scanned
            // again next time.
            self.scanned_change =
                last_change.filter(|time| time.elapsed().is_ok_and(|age| age > POLL_INTERVAL));
        }

        let server_folder = &self.executor.settings.paths.server;
        outdated_ids.extend(ResumeNotices::in_folder(server_folder).take());
        // Ids sort by time, and the newest runs should be listed first.
        outdated_ids.sort_by(|left, right| right.cmp(left));
        outdated_ids.dedup();

        for batch in outdated_ids.chunks(ROWS_PER_TRANSACTION) {
            if self.executor.network.interrupt.is_raised() {
                break;
            }
            self.refresh_rows(batch)?;
        }
        Ok(())
    }

    /// Deletes the rows of command-line runs whose folders are gone. Returns the ids of the runs
    /// that have no row yet, and of the command-line runs that are listed as running.
    fn scan_folder(&self) -> Result<Vec<String>> {
        let ledger = &self.executor.ledger;

        // The ledger is read before the folder, so that a run which begins in between is not taken
        // for one that is gone.
        let mut unmatched_rows = HashMap::new();
        for (run_id, origin, state) in ledger.origins_and_states()? {
            unmatched_rows.insert(run_id, (origin, state));
        }

        let mut outdated_ids = Vec::new();
        for run in RunFolders(self.executor.settings.paths.runs.clone()).list() {
            if run.is_attempt() {
                continue;
            }
            let is_outdated = match unmatched_rows.remove(&run.run_id) {
                Some((origin, state)) => origin == "cli" && state == QueueState::Running,
                None => true,
            };
            if is_outdated {
                outdated_ids.push(run.run_id);
            }
        }

        for (run_id, (origin, _state)) in unmatched_rows {
            if origin == "cli" {
                ledger.delete_cli_run(&run_id)?;
            }
        }
        Ok(outdated_ids)
    }

    /// Rewrites the rows of these runs from their journals.
    fn refresh_rows(&mut self, run_ids: &[String]) -> Result<()> {
        let runs = &self.executor.settings.runs;
        let ledger = &self.executor.ledger;
        let mut entries = Vec::new();
        for run_id in run_ids {
            let stored = StoredRun::new(runs, run_id);
            // A run that is being resumed is held before its journal says so.
            let was_running = stored.is_running();
            let Some(history) = History::read(&stored)
                .ok()
                .filter(|it| !it.entries.is_empty())
            else {
                continue;
            };
            let entry = entry_from_history(&history);
            if was_running || entry.state == QueueState::Running {
                self.running_ids.push(run_id.clone());
            }
            if ledger.get(run_id)?.is_some_and(|row| row.origin != "cli") {
                record_takeover(ledger, &history)?;
            } else {
                entries.push(entry);
            }
        }
        ledger.upsert_cli_runs(&entries)
    }
}
