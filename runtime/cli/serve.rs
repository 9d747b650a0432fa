//! `patchproof serve`, and the process in which it has each run done.

use std::io::{self, BufRead};
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;

use super::arguments::{Confinement, Spending};
use super::process::Process;
use super::result;
use super::terminal::{Terminal, Tone};
use crate::config::Settings;
use crate::dispatch::{Launcher, Order};
use crate::failure::Failure;
use crate::graph;
use crate::run::{Event, Observer, Outcome, Session, StoppedRun, has_checkpoint};
use crate::server::{self, Setup};
use crate::store::StoredRun;
use crate::{fleet, sandbox};

#[derive(Args)]
pub struct Serve {
    /// With 0, any free port
    #[arg(long, default_value = "8000")]
    port: u16,
    /// The address to listen on. Any but loopback needs a token or a login
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// How many runs go on at once [default: 2]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroU32>,
    /// How many runs may wait [default: 1000]
    #[arg(long, value_name = "N")]
    max_queued: Option<NonZeroU32>,
    /// What all runs together may spend in a day [default: 50]
    #[arg(long, value_name = "USD")]
    daily_spend: Option<f64>,
    /// The label that starts a run [default: generate-pr]
    #[arg(long)]
    label: Option<String>,
    /// Let every run wait for approval before it publishes
    #[arg(long)]
    approval: bool,
    /// A folder under which a request's `path` may lie
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Who may log in: GitHub logins, Google addresses, or @domain
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    allow: Vec<String>,
    /// The address at which others reach the server, for links and logins
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    #[command(flatten)]
    confinement: Confinement,
    #[command(flatten)]
    spending: Spending,
}

pub fn serve(arguments: Serve, process: &Process, terminal: &mut Terminal) -> Result<ExitCode> {
    let mut settings = process.settings(
        arguments.spending.onto(arguments.confinement.into()),
        terminal,
    )?;
    process.find_github_token(&mut settings, terminal);
    let mut own = settings.server.clone()?;
    own.workers = arguments.workers.unwrap_or(own.workers);
    own.max_queued = arguments.max_queued.unwrap_or(own.max_queued);
    own.daily_spend = arguments.daily_spend.unwrap_or(own.daily_spend);
    own.label = arguments.label.unwrap_or(own.label);
    own.public_url = arguments.public_url.or(own.public_url);
    own.approval |= arguments.approval;
    own.roots.extend(arguments.root);
    own.allow.extend(arguments.allow);

    let dispatcher = fleet::dispatcher(&settings, &process.network)?;
    let shared_ledger = fleet::attach_database(&mut settings, &process.network, 0)?;
    // Past runs can be looked at without a model or a token, and in a fleet the workers have the model.
    warn_of_gaps(&settings, dispatcher.is_none());
    if dispatcher.is_some() && !std::mem::take(&mut own.roots).is_empty() {
        tracing::warn!(
            "The roots are ignored, as a fleet's workers cannot reach this machine's folders."
        );
    }
    let address = SocketAddr::new(arguments.host, arguments.port);
    let setup = Setup {
        address,
        own,
        folder: process.folder.clone(),
        launcher: launcher(terminal)?,
        shared_ledger,
        dispatcher,
    };
    server::serve(settings, setup, &process.network, |address| {
        terminal.print(Tone::Plain, &format!("http://{address}"))
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn warn_of_gaps(settings: &Settings, needs_model: bool) {
    let no_model = settings
        .model
        .as_ref()
        .err()
        .filter(|_| needs_model)
        .map(|own| format!("Runs will fail, as {own}."));
    let no_token = settings
        .github
        .is_anonymous()
        .then(|| "Runs will fail, as there is no GitHub token.".to_owned());
    settings
        .warnings
        .iter()
        .chain(&no_model)
        .chain(&no_token)
        .for_each(|warning| tracing::warn!("{warning}"));
}

pub fn launcher(terminal: &Terminal) -> Result<Launcher> {
    let program = sandbox::current_executable()?;
    let format = if terminal.logs_json { "json" } else { "text" };
    Ok(Launcher {
        program,
        arguments: ["take-order", "--log-format", format]
            .map(String::from)
            .into(),
    })
}

/// The journal has all of a run's progress, so only warnings go to the server's log.
struct Unattended<'a>(&'a Terminal, &'a str);

impl Observer for Unattended<'_> {
    fn on_event(&self, event: &Event) {
        if let Event::Warning { text } = event {
            tracing::warn!(run_id = self.1, "{}", self.0.printable(text));
        }
    }

    fn confirm(&self, _: &str, _: &str) -> bool {
        false
    }
}

pub fn take_order(process: &Process, terminal: &mut Terminal) -> ExitCode {
    let outcome = carry_out(process, terminal)
        .unwrap_or_else(|error| Outcome::of_failure(Failure::from_error(&error)));
    result::print_json(&outcome, &terminal.redactor);
    result::exit_status(&outcome)
}

fn carry_out(process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let line = io::stdin()
        .lock()
        .lines()
        .next()
        .context("no order came")??;
    let Order {
        run_id,
        request,
        flags,
        approved,
        turn,
        ..
    } = Order::parse(&line)?;
    let interrupt = process.network.interrupt.clone();
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        interrupt.raise();
    });

    let mut settings = process.settings(flags, terminal)?;
    fleet::attach_database(&mut settings, &process.network, turn)?;
    let mut stopped = None;
    if has_checkpoint(&StoredRun::new(&settings.runs, &run_id))? {
        let stopped = stopped.insert(StoppedRun::open(
            &settings.runs,
            &run_id,
            &settings.redactor,
        )?);
        stopped.flags.limits = settings.flags.limits;
        settings = process.settings(stopped.flags.clone(), terminal)?;
        fleet::attach_database(&mut settings, &process.network, turn)?;
        if approved {
            graph::reopen_for_publishing(stopped, false)?;
        }
    }
    process.find_github_token(&mut settings, terminal);
    let observer = &Unattended(terminal, &run_id);
    match stopped {
        Some(stopped) => {
            graph::resume(Session::new(&settings, &process.network, observer), stopped)
        }
        None => graph::run(
            Session::new(&settings, &process.network, observer),
            &run_id,
            request,
        ),
    }
}
