//! Finds the stored run that the user means.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::run::{History, HistoryStatus};
use crate::store::{RunFolders, StoredRun};

/// Finds a run by its id, or by the start or the end of its id. Without `id` it takes the newest.
///
/// One of a run's attempts is found only by its full id.
pub fn find_run(folders: &RunFolders, id: Option<&str>) -> Result<StoredRun> {
    let runs = folders.list();
    match id {
        Some(id) => find_by_id(runs, id),
        None => find_newest(runs),
    }
}

/// Works like [`find_run`], but passes over verifications, which cannot go on. A hook stores one at
/// each of an agent's stops.
pub fn find_run_to_continue(folders: &RunFolders, id: Option<&str>) -> Result<StoredRun> {
    if id.is_some() {
        return find_run(folders, id);
    }
    let mut runs = folders.list();
    runs.retain(|run| !History::read(run).is_ok_and(|history| history.is_verification()));
    find_newest(runs).or_else(|_| find_run(folders, None))
}

fn find_by_id(mut runs: Vec<StoredRun>, id: &str) -> Result<StoredRun> {
    if let Some(index) = runs.iter().position(|run| run.run_id == id) {
        return Ok(runs.swap_remove(index));
    }
    runs.retain(|run| !run.is_attempt());
    runs.retain(|run| run.run_id.starts_with(id) || run.run_id.ends_with(id));
    match runs.len() {
        0 => Err(not_found(format!("there is no run {id}"))),
        1 => Ok(runs.swap_remove(0)),
        count => Err(not_found(format!("{id} could be any of {count} runs"))),
    }
}

/// `runs` has the newest first.
fn find_newest(mut runs: Vec<StoredRun>) -> Result<StoredRun> {
    runs.retain(|run| !run.is_attempt());
    if runs.is_empty() {
        return Err(not_found("there are no runs".to_owned()));
    }
    // A mistyped command leaves a run behind too, but that is not the one that the user means.
    let index = runs.iter().position(|run| !ended_before_ready(run));
    Ok(runs.swap_remove(index.unwrap_or(0)))
}

/// Whether the run ended before it had a repository and a sandbox to work with.
fn ended_before_ready(run: &StoredRun) -> bool {
    History::read(run)
        .is_ok_and(|history| history.repo.is_none() && history.status != HistoryStatus::Running)
}

fn not_found(message: String) -> anyhow::Error {
    FailureKind::Usage.error(message, "See `patchproof runs list`.")
}
