//! `patchproof follow-up`: starts a run that answers the feedback on a pull request.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::flag_groups::{ModelFlags, ScopeFlags, TestingFlags};
use super::process::Process;
use super::run::run_and_report;
use super::subject::{parse_reference, prepare_github_access};
use super::terminal::Terminal;
use crate::config::Flags;
use crate::github::RepoName;
use crate::run::{Request, Subject};

#[derive(Args)]
pub struct FollowUpArguments {
    /// Its URL, `owner/repo#43`, or `43` inside a clone
    #[arg(id = "PR", num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// The pull request's repository, as owner/repo
    #[arg(long)]
    repo: Option<RepoName>,
    /// Stop once the pull request has this many follow-up commits
    #[arg(long, value_name = "N", default_value = "3")]
    max_rounds: u32,
    /// Also take the feedback that an earlier round failed at
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    testing: TestingFlags,
    #[command(flatten)]
    model_flags: ModelFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

pub fn run(
    arguments: FollowUpArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = arguments.model_flags.apply_to(Flags {
        allow_new_deps: arguments.scope.allow_new_deps,
        ..arguments.testing.into()
    });
    let reference = parse_reference(&arguments.words, arguments.repo.as_ref())?;
    let mut settings = process.load_settings(flags, terminal)?;
    prepare_github_access(&reference, &mut settings, process, terminal)?;

    let subject = Subject::FollowUp {
        repo: reference.repo,
        number: reference.number,
        max_rounds: arguments.max_rounds,
    };
    let request = Request {
        force: arguments.force,
        ..arguments.scope.request(subject, location)
    };
    run_and_report(request, &settings, process, terminal)
}
