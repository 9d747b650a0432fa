//! `patchproof locate`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::arguments::Locate;
use super::process::Process;
use super::progress::Watcher;
use super::terminal::{Terminal, Tone};
use super::{result, run};
use crate::commands::{self, LocateRequest, LocatedFile};
use crate::config::Flags;
use crate::run::Session;

pub fn run(
    arguments: Locate,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let (subject, settings) = run::subject(arguments.issue, Flags::default(), process, terminal)?;
    let location = process.location(arguments.path.as_deref());
    let search = LocateRequest {
        subject,
        location,
        revision: arguments.rev,
        top: arguments.top.get(),
    };
    let watcher = Watcher::new(terminal, &process.network.interrupt);
    let mut files = commands::locate(Session::new(&settings, &process.network, &watcher), search)?;
    if !arguments.explain {
        files.iter_mut().for_each(|file| file.signals.clear());
    }

    terminal.end_status();
    if json {
        result::print_json(&json!({"files": files}), &terminal.redactor);
    } else if files.is_empty() {
        terminal.say(
            Tone::Notice,
            "No file has anything in common with the issue.",
        );
    } else {
        files.iter().for_each(|file| print(file, terminal));
    }
    Ok(ExitCode::SUCCESS)
}

fn print(file: &LocatedFile, terminal: &Terminal) {
    terminal.print(Tone::Heading, &format!("{:5.1}  {}", file.score, file.path));
    for symbol in &file.symbols {
        terminal.print(
            Tone::Plain,
            &format!("       {:>5}  {}", symbol.line, symbol.full_name()),
        );
    }
    let signals = file.signals.iter().filter(|(_, value)| **value != 0.0);
    let signals: Vec<_> = signals
        .map(|(name, value)| format!("{name} {value:.2}"))
        .collect();
    if !signals.is_empty() {
        terminal.print(Tone::Quiet, &format!("       {}", signals.join(", ")));
    }
}
