//! Patchproof turns a GitHub issue into a pull request that carries its own test evidence.
//!
//! The stable interfaces are the command line and the plugin contract in `wit/`.
//! `docs/architecture.md` maps the modules.

mod agent;
mod cli;
mod commands;
mod config;
mod context;
mod digest;
mod dispatch;
mod evidence;
mod failure;
#[cfg_attr(not(feature = "fleet"), path = "fleet/absent.rs")]
mod fleet;
mod github;
mod graph;
mod input;
mod model;
mod network;
mod plugin;
mod prepare;
mod publishing;
mod run;
mod sandbox;
mod secret;
mod server;
mod skills;
mod store;
mod telemetry;
mod testbed;
mod text;
mod toolchains;
mod tools;
mod workspace;

/// Runs the command line on this process's arguments and gives its exit status.
///
/// Call it first in `main`: the sandbox starts the same executable again to supervise commands.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
