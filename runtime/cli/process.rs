//! This process's surroundings: its variables, its folder, its signals and the GitHub CLI's login.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::runtime::Runtime;

use super::signals;
use super::terminal::{OutputOptions, Terminal};
use crate::config::{Flags, Settings};
use crate::failure::Hint;
use crate::fleet;
use crate::network::Network;
use crate::run::Location;
use crate::secret::Secret;
use crate::skills::HostEnvironment;

/// What the operating system gives this process. It is read once, and then passed on as values.
#[derive(Clone)]
pub struct Process {
    environment: HostEnvironment,
    pub current_folder: PathBuf,
    pub network: Network,
}

impl Process {
    /// Reads the environment, and starts to listen for signals. [`signals::listen`] explains
    /// `report_options`.
    ///
    /// The network and the signal handlers work for as long as `runtime` exists.
    pub fn start(runtime: &Runtime, report_options: Option<OutputOptions>) -> Result<Self> {
        let network = Network::new(runtime.handle().clone());
        signals::listen(runtime, &network.interrupt, report_options)?;
        let current_folder = std::env::current_dir()
            .context("the current folder is gone")
            .hint("Change to one that exists.")?;
        Ok(Self {
            environment: read_environment(),
            current_folder,
            network,
        })
    }

    /// Returns a copy for one piece of work, which can be interrupted while the others go on.
    pub fn with_own_interrupt(&self) -> Self {
        let mut process = self.clone();
        process.network.interrupt = self.network.interrupt.child();
        process
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.environment.find_program(name)
    }

    /// Loads the settings, and tells `terminal` which credentials to mask.
    pub fn load_settings(&self, flags: Flags, terminal: &mut Terminal) -> Result<Settings> {
        let settings = self.load_settings_without_terminal(flags)?;
        terminal.redactor = settings.redactor.clone();
        Ok(settings)
    }

    /// Loads the settings again with other flags, once the terminal knows the credentials.
    pub fn load_settings_without_terminal(&self, flags: Flags) -> Result<Settings> {
        let mut settings = Settings::load(flags, self.environment.clone(), &self.current_folder)?;
        fleet::attach_cache(&mut settings);
        fleet::attach_vectors(&mut settings, &self.network);
        Ok(settings)
    }

    /// Says where to look for the user's clone. `path` is the value of `--path`.
    pub fn location(&self, path: Option<&Path>) -> Location {
        Location {
            path: path.map(|path| self.current_folder.join(path)),
            current_folder: self.current_folder.clone(),
        }
    }

    /// Gives the settings the GitHub CLI's token, if they have none and it is logged in.
    pub fn find_github_token(&self, settings: &mut Settings, terminal: &mut Terminal) {
        if settings.github.is_anonymous()
            && let Some(token) = self.github_cli_token(&settings.github.host())
        {
            settings.use_github_token(token);
            terminal.redactor = settings.redactor.clone();
        }
    }

    fn github_cli_token(&self, host: &str) -> Option<Secret> {
        #[expect(
            clippy::disallowed_methods,
            reason = "this is the user's program, not a repository's"
        )]
        let mut command = std::process::Command::new(self.find_program("gh")?);
        let output = command
            .args(["auth", "token", "--hostname", host])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let token = String::from_utf8(output.stdout).ok()?;
        let has_token = output.status.success() && !token.trim().is_empty();
        has_token.then(|| Secret::new(&token))
    }
}

/// Reads the environment variables, apart from those that are not valid Unicode.
fn read_environment() -> HostEnvironment {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    HostEnvironment(variables.collect())
}
