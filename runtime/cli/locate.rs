//! `patchproof locate`: ranks the files and symbols that an issue is about.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::flag_groups::IssueFlags;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::subject::load_issue_and_settings;
use super::terminal::{Terminal, Tone};
use crate::commands::{self, LocateRequest, LocatedFile};
use crate::config::Flags;
use crate::run::Session;

pub const NO_MATCH: &str = "No file has anything in common with the issue.";

#[derive(Args)]
pub struct LocateArguments {
    #[command(flatten)]
    issue: IssueFlags,
    /// Your clone, which may be bare [default: the current repository; for GitHub, a cached clone if that is another]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// The commit to look in [default: HEAD; without a clone, the default branch]
    #[arg(long, value_name = "REF")]
    rev: Option<String>,
    /// How many files to list
    #[arg(long, value_name = "K", default_value = "10")]
    top: NonZeroUsize,
    /// Show the signals behind each score
    #[arg(long)]
    explain: bool,
    /// With EMBEDDING_MODEL, embed every file first [default: the likeliest that are missing]
    #[arg(long)]
    embed_all: bool,
}

pub fn run(
    arguments: LocateArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let (subject, settings) =
        load_issue_and_settings(arguments.issue, Flags::default(), process, terminal)?;
    let request = LocateRequest {
        subject,
        location: process.location(arguments.path.as_deref()),
        revision: arguments.rev,
        top: arguments.top.get(),
        embeds_all: arguments.embed_all,
    };

    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(&settings, &process.network, &progress);
    let mut files = commands::locate(session, request)?;
    terminal.end_status();

    if !arguments.explain {
        for file in &mut files {
            file.signals.clear();
        }
    }
    if terminal.options.json {
        terminal.print_json(&json!({"files": files}));
    } else if files.is_empty() {
        terminal.eprint(Tone::Notice, NO_MATCH);
    } else {
        for (tone, line) in files.iter().flat_map(file_lines) {
            terminal.print(tone, &line);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns a line for the file, one for each of its symbols, and one for any signals.
pub fn file_lines(file: &LocatedFile) -> Vec<(Tone, String)> {
    let mut lines = vec![(Tone::Heading, format!("{:5.1}  {}", file.score, file.path))];
    for symbol in &file.symbols {
        let line = format!("       {:>5}  {}", symbol.line, symbol.full_name());
        lines.push((Tone::Plain, line));
    }

    let signals: Vec<String> = file
        .signals
        .iter()
        .filter(|(_, value)| **value != 0.0)
        .map(|(name, value)| format!("{name} {value:.2}"))
        .collect();
    if !signals.is_empty() {
        lines.push((Tone::Quiet, format!("       {}", signals.join(", "))));
    }
    lines
}
