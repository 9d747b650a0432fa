//! `patchproof worker`.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::process::Process;
use super::serve::{launcher, warn_of_gaps};
use super::terminal::Terminal;
use crate::config::{Flags, USUAL_QUEUE};
use crate::fleet;

#[derive(Args)]
pub struct Worker {
    /// The task queue to take runs from
    #[arg(long, value_name = "NAME", default_value = USUAL_QUEUE)]
    task_queue: String,
    /// How many runs go on at once
    #[arg(long, value_name = "N", default_value = "2")]
    slots: NonZeroUsize,
}

pub fn run(arguments: &Worker, process: &Process, terminal: &mut Terminal) -> Result<ExitCode> {
    let mut settings = process.settings(Flags::default(), terminal)?;
    process.find_github_token(&mut settings, terminal);
    warn_of_gaps(&settings, true);
    fleet::work(
        settings,
        &process.network,
        launcher(terminal)?,
        &arguments.task_queue,
        arguments.slots.get(),
    )?;
    Ok(ExitCode::SUCCESS)
}
