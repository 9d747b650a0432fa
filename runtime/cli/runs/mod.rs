//! `patchproof runs`: works with the runs that are stored on this machine.

mod clean;
mod find;
mod list;
mod show;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use clean::CleanArguments;
use find::{find_run, find_run_to_continue};

use super::flag_groups::ModelFlags;
use super::outcome;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::terminal::Terminal;
use crate::config::Flags;
use crate::graph;
use crate::run::{Session, StoppedRun, Subject};
use crate::store::{ResumeNotices, RunFolders};

#[derive(Args)]
pub struct RunsArguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List runs, the newest first
    List {
        /// How many
        #[arg(long, value_name = "N", default_value = "20")]
        limit: usize,
    },
    /// Show a run's stages, transcript, diff and evidence. With -v nothing is cut short
    Show(RunSelector),
    /// Go on with a run from where it stopped. A limit or a model given here replaces the run's own
    Resume {
        #[command(flatten)]
        run: RunSelector,
        #[command(flatten)]
        model_flags: ModelFlags,
        /// Go on although the issue is closed or has a pull request by now
        #[arg(long)]
        force: bool,
    },
    /// Open the pull request for a run that ended without one
    Publish {
        #[command(flatten)]
        run: RunSelector,
        /// For an issue from a file, the branch to merge into [default: the run's --base, or the default branch]
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// Show the diff and ask first
        #[arg(long)]
        confirm: bool,
        /// Go on although the issue is closed or has a pull request by now
        #[arg(long)]
        force: bool,
    },
    /// Free disk space: private copies, cached clones and old runs. What is in use stays
    Clean(CleanArguments),
}

// The argument that names one run.
#[derive(Args)]
struct RunSelector {
    /// A run's id, or enough of its start or its end [default: the newest run]
    #[arg(value_name = "RUN")]
    id: Option<String>,
}

pub fn run(
    arguments: RunsArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let settings = process.load_settings(Flags::default(), terminal)?;
    let folders = RunFolders(settings.paths.runs.clone());
    let open = |run: RunSelector| {
        let stored = find_run_to_continue(&folders, run.id.as_deref())?;
        let mut stopped = StoppedRun::open(&settings.runs, &stored.run_id, &settings.redactor)?;
        stopped.by_command_line = true;
        ResumeNotices::in_folder(&settings.paths.server).add(&stored.run_id);
        anyhow::Ok(stopped)
    };

    match arguments.action {
        Action::List { limit } => Ok(list::run(&folders, limit, terminal)),
        Action::Show(run) => show::run(&find_run(&folders, run.id.as_deref())?, terminal),
        Action::Resume {
            run,
            model_flags,
            force,
        } => {
            let mut stopped = open(run)?;
            stopped.flags = model_flags.apply_to(stopped.flags);
            stopped.request.force |= force;
            resume_and_report(stopped, process, terminal)
        }
        Action::Publish {
            run,
            base,
            confirm,
            force,
        } => {
            let mut stopped = open(run)?;
            stopped.flags.base = base.or(stopped.flags.base);
            graph::reopen_for_publishing(&mut stopped, confirm)?;
            stopped.request.force |= force;
            resume_and_report(stopped, process, terminal)
        }
        Action::Clean(arguments) => clean::run(&arguments, &settings.paths, terminal),
    }
}

/// Goes on with a run under its stored flags, shows its progress, and prints how it ended.
fn resume_and_report(
    stopped: StoppedRun,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let mut settings = process.load_settings(stopped.flags.clone(), terminal)?;
    let reads_from_github = !matches!(stopped.request.subject, Subject::Given(_));
    if reads_from_github || stopped.request.goal.publishes() {
        process.find_github_token(&mut settings, terminal);
    }

    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(&settings, &process.network, &progress);
    let outcome = graph::resume(session, stopped)?;
    Ok(outcome::report(&outcome, terminal))
}
