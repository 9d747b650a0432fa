//! `patchproof serve`: serves the dashboard, the REST API and GitHub's webhooks.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::flag_groups::{ModelFlags, SandboxFlags};
use super::process::Process;
use super::service;
use super::terminal::{Terminal, Tone};
use crate::config::ServerSettings;
use crate::fleet;
use crate::server::{self, Setup};

#[derive(Args)]
pub struct ServeArguments {
    /// With 0, any free port
    #[arg(long, default_value = "8000")]
    port: u16,
    /// The address to listen on. Any but loopback needs a token or a login
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    #[command(flatten)]
    server_flags: ServerFlags,
    #[command(flatten)]
    sandbox_flags: SandboxFlags,
    #[command(flatten)]
    model_flags: ModelFlags,
}

// The flags for which the user's settings can give a value too.
#[derive(Args)]
struct ServerFlags {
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
}

impl ServerFlags {
    /// Returns `settings` with these flags applied. A list is extended, and a value is replaced.
    fn apply_to(self, mut settings: ServerSettings) -> ServerSettings {
        settings.workers = self.workers.unwrap_or(settings.workers);
        settings.max_queued = self.max_queued.unwrap_or(settings.max_queued);
        settings.daily_spend = self.daily_spend.unwrap_or(settings.daily_spend);
        settings.label = self.label.unwrap_or(settings.label);
        settings.public_url = self.public_url.or(settings.public_url);
        settings.approval |= self.approval;
        settings.roots.extend(self.root);
        settings.allowed_users.extend(self.allow);
        settings
    }
}

pub fn run(
    arguments: ServeArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let flags = arguments
        .model_flags
        .apply_to(arguments.sandbox_flags.into());
    let mut settings = process.load_settings(flags, terminal)?;
    process.find_github_token(&mut settings, terminal);
    let mut server_settings = arguments.server_flags.apply_to(settings.server.clone()?);

    let dispatcher = fleet::dispatcher(&settings, &process.network)?;
    let shared_ledger = fleet::attach_database(&mut settings, &process.network, 0)?;
    fleet::start_pruning(&settings, &process.network)?;
    let has_fleet = dispatcher.is_some();

    // A missing model or token is only a warning, as past runs can be looked at without them.
    // In a fleet, it is the workers that call the model.
    let needs_model = !has_fleet;
    service::warn_about_settings(&settings, needs_model);
    if has_fleet && !server_settings.roots.is_empty() {
        server_settings.roots.clear();
        tracing::warn!(
            "The roots are ignored, as a fleet's workers cannot reach this machine's folders."
        );
    }

    let setup = Setup {
        address: SocketAddr::new(arguments.host, arguments.port),
        server_settings,
        folder: process.current_folder.clone(),
        launcher: service::launcher(terminal)?,
        shared_ledger,
        dispatcher,
    };
    let print_url = |address| terminal.print(Tone::Plain, &format!("http://{address}"));
    server::serve(settings, setup, &process.network, print_url)?;
    Ok(ExitCode::SUCCESS)
}
