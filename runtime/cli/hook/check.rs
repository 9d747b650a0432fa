//! The check of the working tree that both hooks make.

use std::path::Path;

use anyhow::Result;

use crate::cli::process::Process;
use crate::cli::progress::ProgressPrinter;
use crate::cli::terminal::Terminal;
use crate::commands::{self, Harm};
use crate::config::Settings;
use crate::failure::Failure;
use crate::run::Session;

pub(super) fn find_harm(
    settings: &Settings,
    path: Option<&Path>,
    process: &Process,
    terminal: &Terminal,
) -> Result<Option<Harm>> {
    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(settings, &process.network, &progress);
    let result = commands::find_harm(session, &process.location(path));
    terminal.end_status();
    result
}

pub(super) fn not_checked_warning(error: &anyhow::Error) -> String {
    Failure::from_error(error)
        .as_warning("Patchproof cannot tell whether the working tree is worse than its base")
}
