//! What `serve` and `worker` have in common: both stay up, and start a process for each run.

use anyhow::Result;

use super::terminal::Terminal;
use crate::config::Settings;
use crate::dispatch::Launcher;
use crate::sandbox;

/// Logs what is wrong with the settings, so that it shows before the first run fails.
pub fn warn_about_settings(settings: &Settings, needs_model: bool) {
    for warning in &settings.warnings {
        tracing::warn!("{warning}");
    }
    if needs_model && let Err(failure) = &settings.model {
        tracing::warn!("Runs will fail, as {failure}.");
    }
    if settings.github.is_anonymous() {
        tracing::warn!("Runs will fail, as there is no GitHub token.");
    }
}

/// Makes the launcher that starts `patchproof take-order` with this process's log format.
pub fn launcher(terminal: &Terminal) -> Result<Launcher> {
    let log_format = if terminal.options.logs_json {
        "json"
    } else {
        "text"
    };
    let arguments = ["take-order", "--log-format", log_format];
    Ok(Launcher {
        program: sandbox::current_executable()?,
        arguments: arguments.map(String::from).into(),
    })
}
