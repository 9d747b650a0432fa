//! `runs clean`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde_json::json;

use crate::cli::result::print_json;
use crate::cli::terminal::{Terminal, Tone};
use crate::config::Places;
use crate::store::{RunFolders, StoredRun};
use crate::text::pluralize;
use crate::workspace::clean::{abandoned_scratch, disk_usage, idle_repositories};

#[derive(Args)]
pub struct Clean {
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

pub fn run(
    arguments: &Clean,
    places: &Places,
    json: bool,
    terminal: &Terminal,
) -> Result<ExitCode> {
    let stored = RunFolders(places.runs.clone());
    let all = stored.list();
    let is_old = |run: &StoredRun| {
        let idle_days = stored.last_modified(&run.run_id).map_or(0, |touched| {
            Timestamp::now().duration_since(touched).as_hours() / 24
        });
        !run.is_running() && (arguments.all || idle_days >= arguments.older_than.into())
    };
    let (mut runs, mut folders, mut bytes) = (Vec::new(), Vec::new(), 0);
    // An attempt stays as long as its run, which may need it to go on.
    let staying: Vec<&str> = all
        .iter()
        .filter(|run| !is_old(run))
        .map(|run| run.run_id.as_str())
        .collect();
    for run in all
        .iter()
        .filter(|run| !staying.iter().any(|id| run.run_id.starts_with(id)))
    {
        bytes += disk_usage(&stored.folder_of(&run.run_id));
        runs.push(&run.run_id);
        if !arguments.dry_run {
            stored.remove(&run.run_id)?;
        }
    }
    let evaluations = places
        .evaluation_copies()
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let repositories =
        evaluations.chain([places.repositories.clone(), places.cache.join("skills")]);
    for spare in repositories
        .flat_map(|place| idle_repositories(&place).collect::<Vec<_>>())
        .chain(abandoned_scratch())
    {
        bytes += spare.bytes();
        folders.push(spare.folder.display().to_string());
        if !arguments.dry_run {
            spare.remove()?;
        }
    }

    if json {
        print_json(
            &json!({"runs": runs, "folders": folders, "bytes": bytes}),
            &terminal.redactor,
        );
    } else {
        let verb = if arguments.dry_run {
            "Would free"
        } else {
            "Freed"
        };
        let (runs, folders) = (
            pluralize(runs.len(), "run"),
            pluralize(folders.len(), "working folder"),
        );
        terminal.print(
            Tone::Plain,
            &format!(
                "{verb} {:.1} MiB: {runs} and {folders}.",
                bytes as f64 / f64::from(1 << 20)
            ),
        );
    }
    Ok(ExitCode::SUCCESS)
}
