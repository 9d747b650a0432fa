//! `patchproof hook`: keeps a coding agent from stopping, or git from committing, while the working
//! tree is worse than its base.

mod agent;
mod check;
mod install;
mod send_backs;
mod stop;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use self::agent::Agent;
use self::check::{find_harm, not_checked_warning};
use super::flag_groups::{Scope, TestingFlags};
use super::process::Process;
use super::terminal::{Terminal, Tone};
use crate::config::Flags;

#[derive(Args)]
pub struct HookArguments {
    #[command(subcommand)]
    command: HookCommand,
}

#[derive(Subcommand)]
enum HookCommand {
    /// Answer an agent's stop event on stdin, and send it back if it has broken or lost a test
    Stop {
        /// The agent whose event this is
        #[arg(long, value_enum, ignore_case = true, default_value = "claude")]
        agent: Agent,
        #[command(flatten)]
        flags: HookFlags,
    },
    /// Add the stop hook to an agent's settings in this repository
    Install {
        #[arg(value_enum, ignore_case = true)]
        agent: Agent,
        /// Have the hook run all tests, or only those that are related to the change
        #[arg(long, value_enum, default_value = "all")]
        scope: Scope,
        /// Let the hook install dependencies that the agent names, with the network
        #[arg(long)]
        allow_new_deps: bool,
        /// Your clone [default: the current repository]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Exit with 1 if the uncommitted work breaks or loses a test
    PreCommit(HookFlags),
}

#[derive(Args)]
struct HookFlags {
    /// Compare with the merge base of this [default: the default branch; for pre-commit, HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Run all tests, or only those that are related to the change
    #[arg(long, value_enum, default_value = "all")]
    scope: Scope,
    /// Run set-up again, with the network, when the change touches a manifest
    #[arg(long)]
    allow_new_deps: bool,
    #[command(flatten)]
    testing: TestingFlags,
}

impl From<HookFlags> for Flags {
    fn from(flags: HookFlags) -> Self {
        Self {
            base: flags.base,
            allow_new_deps: flags.allow_new_deps,
            only_related_tests: flags.scope == Scope::Related,
            ..flags.testing.into()
        }
    }
}

/// Lets the agent stop, and tells its user that the hook's command is wrong.
pub fn answer_to_wrong_usage(problem: &str) -> serde_json::Value {
    let notice = format!("Patchproof checked nothing, as its hook's command is wrong: {problem}");
    Agent::Claude.allow_stop(Some(&notice))
}

pub fn run(
    arguments: HookArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    match arguments.command {
        HookCommand::Stop { agent, flags } => {
            let path = flags.testing.path.clone();
            stop::run(agent, flags.into(), path, process, terminal);
            Ok(ExitCode::SUCCESS)
        }
        HookCommand::Install {
            agent,
            scope,
            allow_new_deps,
            path,
        } => {
            let mut flags = Vec::new();
            flags.extend((scope == Scope::Related).then_some("--scope=related"));
            flags.extend(allow_new_deps.then_some("--allow-new-deps"));
            install::run(
                agent,
                &flags,
                &process.location(path.as_deref()),
                process,
                terminal,
            )?;
            Ok(ExitCode::SUCCESS)
        }
        HookCommand::PreCommit(flags) => Ok(pre_commit(flags, process, terminal)),
    }
}

/// A failure of our own lets the commit through, with a warning.
fn pre_commit(mut flags: HookFlags, process: &Process, terminal: &mut Terminal) -> ExitCode {
    flags.base.get_or_insert("HEAD".into());
    let path = flags.testing.path.clone();
    let result = process
        .load_settings(flags.into(), terminal)
        .and_then(|settings| find_harm(&settings, path.as_deref(), process, terminal));

    match result {
        Ok(None) => {}
        Ok(Some(harm)) => {
            terminal.print(Tone::Bad, "The uncommitted work makes the tests worse:");
            terminal.print(Tone::Plain, &harm.lines.join("\n"));
            return ExitCode::FAILURE;
        }
        Err(error) => terminal.warn(not_checked_warning(&error)),
    }
    ExitCode::SUCCESS
}
