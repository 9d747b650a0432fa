//! `patchproof runs`.

mod clean;
mod show;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::arguments::Spending;
use super::process::Process;
use super::progress::Watcher;
use super::result;
use super::terminal::Terminal;
use crate::config::Flags;
use crate::failure::FailureKind;
use crate::graph;
use crate::run::{History, HistoryStatus, Session, StoppedRun, Subject};
use crate::store::{RunFolders, StoredRun};

#[derive(Args)]
pub struct Runs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Args)]
struct Which {
    /// A run's id, or enough of its start or its end [default: the newest run]
    #[arg(value_name = "RUN")]
    id: Option<String>,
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
    Show(Which),
    /// Go on with a run from where it stopped. A limit or a model given here replaces the run's own
    Resume {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        spending: Spending,
        /// Go on although the issue is closed or has a pull request by now
        #[arg(long)]
        force: bool,
    },
    /// Open the pull request for a run that ended without one
    Publish {
        #[command(flatten)]
        which: Which,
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
    Clean(clean::Clean),
}

pub fn run(
    arguments: Runs,
    json: bool,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let settings = process.settings(Flags::default(), terminal)?;
    let runs = &RunFolders(settings.places.runs.clone());
    let open = |which: Which| {
        StoppedRun::open(
            &settings.runs,
            &find(runs, which.id.as_deref())?.run_id,
            &settings.redactor,
        )
    };
    let (mut stopped, force) = match arguments.action {
        Action::List { limit } => return Ok(show::list(runs, limit, json, terminal)),
        Action::Show(which) => {
            return show::show(&find(runs, which.id.as_deref())?, json, terminal);
        }
        Action::Clean(arguments) => {
            return clean::run(&arguments, &settings.places, json, terminal);
        }
        Action::Resume {
            which,
            spending,
            force,
        } => {
            let mut stopped = open(which)?;
            stopped.flags = spending.onto(stopped.flags);
            (stopped, force)
        }
        Action::Publish {
            which,
            base,
            confirm,
            force,
        } => {
            let mut stopped = open(which)?;
            stopped.flags.base = base.or(stopped.flags.base);
            graph::reopen_for_publishing(&mut stopped, confirm)?;
            (stopped, force)
        }
    };
    stopped.request.force |= force;
    let mut settings = process.settings(stopped.flags.clone(), terminal)?;
    if stopped.request.goal.publishes() || !matches!(stopped.request.subject, Subject::Given(_)) {
        process.find_github_token(&mut settings, terminal);
    }
    let outcome = graph::resume(
        Session::new(
            &settings,
            &process.network,
            &Watcher::new(terminal, &process.network.interrupt),
        ),
        stopped,
    )?;
    Ok(result::conclude(&outcome, json, terminal))
}

/// One of a run's attempts is named only in full.
fn find(runs: &RunFolders, id: Option<&str>) -> Result<StoredRun> {
    let mut all = runs.list();
    if let Some(at) = all.iter().position(|run| Some(run.run_id.as_str()) == id) {
        return Ok(all.swap_remove(at));
    }
    all.retain(|run| {
        !run.is_attempt()
            && id.is_none_or(|id| run.run_id.starts_with(id) || run.run_id.ends_with(id))
    });
    let problem = match (id, all.len()) {
        // A mistyped command is not the run that the user means.
        (None, 1..) => return Ok(all.swap_remove(all.iter().position(got_going).unwrap_or(0))),
        (Some(_), 1) => return Ok(all.swap_remove(0)),
        (None, _) => "there are no runs".to_owned(),
        (Some(id), 0) => format!("there is no run {id}"),
        (Some(id), count) => format!("{id} could be any of {count} runs"),
    };
    Err(FailureKind::Usage.error(problem, "See `patchproof runs list`."))
}

fn got_going(run: &StoredRun) -> bool {
    History::read(run).map_or(true, |history| {
        history.repo.is_some() || history.status == HistoryStatus::Running
    })
}
