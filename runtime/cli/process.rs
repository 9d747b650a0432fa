//! This process's surroundings: its variables, its folder, its signals, and the GitHub CLI's login.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::Hint;
use crate::fleet;
use crate::network::Network;
use crate::run::Location;
use crate::secret::Secret;
use crate::skills::HostEnvironment;

const INTERRUPTED: i32 = 130;

pub struct Process {
    host: HostEnvironment,
    pub folder: PathBuf,
    pub network: Network,
    _runtime: Runtime,
}

impl Process {
    pub fn start() -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let network = Network::new(runtime.handle().clone());
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (mut signals, interrupt) = (
                runtime.block_on(async { signal(kind) })?,
                network.interrupt.clone(),
            );
            runtime.spawn(async move {
                signals.recv().await;
                interrupt.raise();
                // The patch is on disk already, so a second signal may end things at once.
                if signals.recv().await.is_some() {
                    std::process::exit(INTERRUPTED);
                }
            });
        }
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let folder = std::env::current_dir()
            .context("the current folder is gone")
            .hint("Change to one that exists.")?;
        Ok(Self {
            host: HostEnvironment(std::env::vars_os().filter_map(text).collect()),
            folder,
            network,
            _runtime: runtime,
        })
    }

    /// Also teaches `terminal` which credentials to mask.
    pub fn settings(&self, flags: Flags, terminal: &mut Terminal) -> Result<Settings> {
        self.load_settings(flags)
            .inspect(|settings| terminal.redactor = settings.redactor.clone())
    }

    pub fn load_settings(&self, flags: Flags) -> Result<Settings> {
        let mut settings = Settings::load(flags, self.host.clone(), &self.folder)?;
        fleet::attach_cache(&mut settings);
        Ok(settings)
    }

    pub fn location(&self, path: Option<&Path>) -> Location {
        Location {
            path: path.map(|path| self.folder.join(path)),
            current_folder: self.folder.clone(),
        }
    }

    /// Asks the GitHub CLI, unless the settings have a token.
    pub fn find_github_token(&self, settings: &mut Settings, terminal: &mut Terminal) {
        let server = settings.github.host();
        if let Some(token) = settings
            .github
            .is_anonymous()
            .then(|| self.github_cli_token(&server))
            .flatten()
        {
            settings.use_github_token(token);
            terminal.redactor = settings.redactor.clone();
        }
    }

    fn github_cli_token(&self, host: &str) -> Option<Secret> {
        #[expect(
            clippy::disallowed_methods,
            reason = "this is the user's own program, not a repository's"
        )]
        let mut command = std::process::Command::new(self.host.find_program("gh")?);
        let output = command
            .args(["auth", "token", "--hostname", host])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let token = String::from_utf8(output.stdout).ok()?;
        (output.status.success() && !token.trim().is_empty()).then(|| Secret::new(&token))
    }
}
