//! `patchproof take-order`: the hidden command in which the server or a worker has one run done.
//!
//! It reads what to do as one line of stdin, and prints the outcome as JSON on stdout. It stops
//! when stdin closes. `dispatch` holds the other side of this exchange.

use std::io::{self, BufRead};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::outcome;
use super::process::Process;
use super::terminal::Terminal;
use crate::dispatch::QueuedRequest;
use crate::failure::FailureKind;
use crate::network::Interrupt;
use crate::run::{Event, Observer, Outcome, Session, StoppedRun, has_checkpoint};
use crate::store::StoredRun;
use crate::{fleet, graph};

/// The observer for a run that nobody watches. It logs only warnings, as the journal has the rest.
struct WarningLogger<'a> {
    terminal: &'a Terminal,
    run_id: &'a str,
}

impl Observer for WarningLogger<'_> {
    fn on_event(&self, event: &Event) {
        if let Event::Warning { text } = event {
            tracing::warn!(run_id = self.run_id, "{}", self.terminal.printable(text));
        }
    }

    fn confirm(&self, _title: &str, _diff: &str) -> bool {
        false
    }
}

pub fn run(process: &Process, terminal: &mut Terminal) -> ExitCode {
    let outcome =
        start_or_resume(process, terminal).unwrap_or_else(|error| outcome::of_error(&error));
    terminal.print_json(&outcome);
    outcome::exit_code(&outcome)
}

fn start_or_resume(process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let order = read_order()?;
    interrupt_when_stdin_closes(process.network.interrupt.clone());

    let mut settings = process.load_settings(order.flags, terminal)?;
    fleet::attach_database(&mut settings, &process.network, order.turn)?;

    let mut stopped_run = None;
    if has_checkpoint(&StoredRun::new(&settings.runs, &order.run_id))? {
        let mut stopped = StoppedRun::open(&settings.runs, &order.run_id, &settings.redactor)?;
        // A resumed run keeps the flags that it was started with, apart from its limits.
        stopped.flags.limits = settings.flags.limits;
        settings = process.load_settings(stopped.flags.clone(), terminal)?;
        fleet::attach_database(&mut settings, &process.network, order.turn)?;
        if order.approved {
            let asks_first = false;
            graph::reopen_for_publishing(&mut stopped, asks_first)?;
            stopped.request.is_approved = true;
        } else {
            // A `runs publish` that did not finish must not stand in for an approval.
            stopped.request.goal = order.request.goal;
        }
        stopped_run = Some(stopped);
    } else if order.approved || order.has_spent {
        // A new start would pay for the model again, and could publish a patch that nobody has seen.
        return Err(FailureKind::External.error(
            "the run's files have been removed, so nothing was published",
            "Start a new run.",
        ));
    }
    process.find_github_token(&mut settings, terminal);

    let logger = WarningLogger {
        terminal,
        run_id: &order.run_id,
    };
    let session = Session::new(&settings, &process.network, &logger);
    match stopped_run {
        Some(stopped) => graph::resume(session, stopped),
        None => graph::run(session, &order.run_id, order.request),
    }
}

fn read_order() -> Result<QueuedRequest> {
    let first_line = io::stdin().lock().lines().next();
    QueuedRequest::parse(&first_line.context("no order came")??)
}

/// The parent closes stdin to cancel the run. It is also closed if the parent is killed.
fn interrupt_when_stdin_closes(interrupt: Interrupt) {
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        interrupt.raise();
    });
}
