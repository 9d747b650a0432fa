//! Sends the messages of the `tracing` macros to stderr.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::terminal::OutputOptions;

/// Sets the log up for the whole process. A service logs what it does, with the time.
pub fn start(options: OutputOptions, is_service: bool) {
    let level = if options.verbose {
        Level::DEBUG
    } else if is_service || options.logs_json {
        Level::INFO
    } else {
        Level::WARN
    };
    // The logs of dependencies are left out, because they may show the headers of requests.
    let filter = Targets::new().with_target("patchproof", level);

    let mut layer = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    if !io::stderr().is_terminal() {
        layer = layer.with_ansi(false);
    }
    let layer = if options.logs_json {
        layer.json().flatten_event(true).boxed()
    } else if is_service {
        layer.with_target(false).boxed()
    } else {
        layer.without_time().boxed()
    };
    let _ = tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .try_init();
}
