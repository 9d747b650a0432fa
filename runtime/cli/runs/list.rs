//! `patchproof runs list`: prints one line for each run.

use std::process::ExitCode;

use serde_json::json;

use crate::cli::terminal::{Terminal, Tone};
use crate::run::History;
use crate::store::{RunFolders, StoredRun};
use crate::text;

const MAX_TITLE_BYTES: usize = 60;

pub fn run(folders: &RunFolders, limit: usize, terminal: &Terminal) -> ExitCode {
    let histories: Vec<History> = folders
        .list()
        .iter()
        .filter(|stored| !stored.is_attempt())
        .filter_map(|stored| read_summary(stored, terminal))
        .take(limit)
        .collect();

    if terminal.options.json {
        terminal.print_json(&json!({"runs": histories}));
    } else if histories.is_empty() {
        terminal.eprint(Tone::Plain, "No runs.");
    } else {
        for history in &histories {
            let line = format!(
                "{}  {:11}  {:>12}  {}",
                history.run_id,
                history.status,
                history.usage.cost_text(),
                issue_label(history)
            );
            terminal.print(Tone::Plain, &line);
        }
    }
    ExitCode::SUCCESS
}

/// Reads a run's history, or warns that it cannot be read.
fn read_summary(stored: &StoredRun, terminal: &Terminal) -> Option<History> {
    match History::read(stored) {
        Ok(mut history) => {
            // The journals of many runs would take a lot of memory, and the list shows none.
            history.entries = Vec::new();
            Some(history)
        }
        Err(error) => {
            terminal.warn(format!("{error:#}"));
            None
        }
    }
}

/// Names a run's issue as `owner/repo#42 Title`, without the parts that are not known.
pub fn issue_label(history: &History) -> String {
    let repo = history.repo.as_deref().unwrap_or_default();
    let number = match history.issue {
        Some(number) => format!("#{number}"),
        None => String::new(),
    };
    let title = text::first_line(
        history.title.as_deref().unwrap_or_default(),
        MAX_TITLE_BYTES,
    );
    format!("{repo}{number} {title}").trim().to_owned()
}
