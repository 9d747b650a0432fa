//! `patchproof skills`: finds, installs, writes and checks skills and plugins.

mod author;
mod context;
mod grant;
mod install;
mod list;
mod row;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use context::SkillsContext;
use install::InstallFlags;

use super::process::Process;
use super::terminal::Terminal;
use crate::config::Flags;

#[derive(Args)]
pub struct SkillsArguments {
    #[command(subcommand)]
    action: Action,
    /// The project [default: the current repository]
    #[arg(long, value_name = "DIR", global = true)]
    path: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// List the project's skills, yours and the built-in ones
    List,
    /// Search the skills.sh registry. The words are sent there
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        /// Only this GitHub user's or organisation's
        #[arg(long)]
        owner: Option<String>,
    },
    /// Install a skill, and pin it in the lock
    Add {
        /// owner/repo[/folder][#ref][@skill], a git URL, an archive's or a site's URL, or a path that starts with ./ or /
        source: String,
        /// Every skill that the source has
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        install_flags: InstallFlags,
    },
    /// Install what the pinned skills' sources have now
    Update {
        /// [default: all]
        names: Vec<String>,
        #[command(flatten)]
        install_flags: InstallFlags,
    },
    /// Show what a plugin asks for, and allow it that
    Grant {
        name: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Take a plugin's grants back
    Revoke { name: String },
    /// Delete skills, and their pins
    Remove {
        #[arg(required = true)]
        names: Vec<String>,
        /// From your own folder, not the project's
        #[arg(long, short)]
        global: bool,
    },
    /// Start a plugin: makes a Rust project in a new folder NAME
    New {
        name: String,
        /// What the plugin is
        #[arg(long, value_parser = ["runner", "context", "tool"], default_value = "runner")]
        kind: String,
    },
    /// Try a plugin in the real host, on the projects in its samples/ folder
    Check {
        /// A skill's folder, or a project that holds one
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Allow it what skill.toml asks for, for this check only
        #[arg(long)]
        grant: bool,
    },
}

pub fn run(
    arguments: SkillsArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let mut settings = process.load_settings(Flags::default(), terminal)?;
    for warning in &settings.warnings {
        terminal.warn(warning);
    }
    if matches!(arguments.action, Action::Add { .. } | Action::Update { .. }) {
        process.find_github_token(&mut settings, terminal);
    }
    let context = SkillsContext::new(arguments.path, &settings, process, terminal)?;

    let rows = match arguments.action {
        Action::List => list::list(&context)?,
        Action::Search { words, owner } => search::search(&context, &words, owner.as_deref())?,
        Action::Add {
            source,
            all,
            install_flags,
        } => install::add(&context, &source, all, &install_flags)?,
        Action::Update {
            names,
            install_flags,
        } => install::update(&context, &names, &install_flags)?,
        Action::Grant { name, yes } => vec![grant::grant(&context, &name, yes)?],
        Action::Revoke { name } => vec![grant::revoke(&context, &name)?],
        Action::Remove { names, global } => install::remove(&context, &names, global)?,
        Action::New { name, kind } => vec![author::new_plugin(&context, &name, &kind)?],
        Action::Check { folder, grant } => return author::check(&context, &folder, grant),
    };
    row::print_rows(&rows, terminal);
    Ok(ExitCode::SUCCESS)
}
