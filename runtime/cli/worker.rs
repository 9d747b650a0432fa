//! `patchproof worker`: takes runs from a fleet's queue, and does them on this machine.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::process::Process;
use super::service;
use super::terminal::Terminal;
use crate::config::{DEFAULT_QUEUE, Flags};
use crate::fleet;

#[derive(Args)]
pub struct WorkerArguments {
    /// The task queue to take runs from
    #[arg(long, value_name = "NAME", default_value = DEFAULT_QUEUE)]
    task_queue: String,
    /// How many runs go on at once
    #[arg(long, value_name = "N", default_value = "2")]
    slots: NonZeroUsize,
}

pub fn run(
    arguments: &WorkerArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let mut settings = process.load_settings(Flags::default(), terminal)?;
    process.find_github_token(&mut settings, terminal);
    let needs_model = true;
    service::warn_about_settings(&settings, needs_model);

    fleet::run_worker(
        settings,
        &process.network,
        service::launcher(terminal)?,
        &arguments.task_queue,
        arguments.slots.get(),
    )?;
    Ok(ExitCode::SUCCESS)
}
