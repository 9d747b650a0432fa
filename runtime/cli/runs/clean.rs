//! `patchproof runs clean`: removes old runs, and the working folders that no process is using.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::terminal::{Terminal, Tone};
use crate::config::StoragePaths;
use crate::store::{RunFolders, StoredRun};
use crate::text::pluralize;
use crate::workspace::clean::{UnusedFolder, abandoned_scratch, disk_usage, idle_repositories};

const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

#[derive(Args)]
pub struct CleanArguments {
    /// Remove the runs that have done nothing for this long, with their patches
    #[arg(long, value_name = "DAYS", default_value = "30")]
    older_than: u32,
    /// Remove every run that is not going on now
    #[arg(long, conflicts_with = "older_than")]
    all: bool,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

/// What was removed, or would be without `--dry-run`. This is the object that `--json` prints.
#[derive(Default, Serialize)]
struct Removed {
    /// The ids of the runs.
    runs: Vec<String>,
    folders: Vec<String>,
    bytes: u64,
}

pub fn run(
    arguments: &CleanArguments,
    places: &StoragePaths,
    terminal: &Terminal,
) -> Result<ExitCode> {
    let run_folders = RunFolders(places.runs.clone());
    let mut removed = Removed::default();

    for run_id in runs_to_remove(&run_folders, arguments) {
        removed.bytes += disk_usage(&run_folders.folder_of(&run_id));
        if !arguments.dry_run {
            run_folders.remove(&run_id)?;
        }
        removed.runs.push(run_id);
    }
    for unused in unused_folders(places) {
        removed.bytes += unused.bytes();
        removed.folders.push(unused.folder.display().to_string());
        if !arguments.dry_run {
            unused.remove()?;
        }
    }

    if terminal.options.json {
        terminal.print_json(&removed);
    } else {
        let verb = if arguments.dry_run {
            "Would free"
        } else {
            "Freed"
        };
        let mebibytes = removed.bytes as f64 / BYTES_PER_MIB;
        let runs = pluralize(removed.runs.len(), "run");
        let folders = pluralize(removed.folders.len(), "working folder");
        let line = format!("{verb} {mebibytes:.1} MiB: {runs} and {folders}.");
        terminal.print(Tone::Plain, &line);
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the ids of the runs that have expired.
fn runs_to_remove(folders: &RunFolders, arguments: &CleanArguments) -> Vec<String> {
    let runs = folders.list();
    let kept_runs: Vec<&StoredRun> = runs
        .iter()
        .filter(|run| !has_expired(run, folders, arguments))
        .collect();

    // An attempt's id starts with that of its run. It is kept too, as resuming may need it.
    let is_kept = |run: &StoredRun| {
        kept_runs
            .iter()
            .any(|kept| run.run_id.starts_with(&kept.run_id))
    };
    runs.iter()
        .filter(|run| !is_kept(run))
        .map(|run| run.run_id.clone())
        .collect()
}

fn has_expired(run: &StoredRun, folders: &RunFolders, arguments: &CleanArguments) -> bool {
    let idle_days = match folders.last_modified(&run.run_id) {
        Some(modified) => Timestamp::now().duration_since(modified).as_hours() / 24,
        None => 0,
    };
    let is_old_enough = arguments.all || idle_days >= i64::from(arguments.older_than);
    is_old_enough && !run.is_running()
}

/// Lists the private copies, cached clones and scratch folders that no process is using.
fn unused_folders(places: &StoragePaths) -> impl Iterator<Item = UnusedFolder> {
    let mut parents: Vec<PathBuf> = Vec::new();
    if let Ok(evaluations) = places.evaluation_copies().read_dir() {
        parents.extend(evaluations.flatten().map(|entry| entry.path()));
    }
    parents.push(places.repositories.clone());
    parents.push(places.cache.join("skills"));

    parents
        .into_iter()
        .flat_map(|parent| idle_repositories(&parent).collect::<Vec<_>>())
        .chain(abandoned_scratch())
}
