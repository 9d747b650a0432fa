//! `patchproof run`: fixes an issue, and opens a pull request with the evidence.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::Value;

use super::flag_groups::{IssueFlags, ModelFlags, ScopeFlags, TestingFlags};
use super::outcome;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::subject::load_issue_and_settings;
use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::FailureKind;
use crate::github::Trigger;
use crate::run::{Request, Session, Subject};
use crate::store::Journal;
use crate::{graph, input};

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    issue: IssueFlags,
    /// The branch to start from [default: the repository's default branch; HEAD with --issue-file]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    testing: TestingFlags,
    #[command(flatten)]
    model_flags: ModelFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    /// Go on although the issue is closed or already has a pull request
    #[arg(long)]
    force: bool,
    /// Make this many attempts in parallel, within the one budget, and take the best
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=16))]
    attempts: u32,
    /// Have a separate conversation write tests from the issue alone, and try the patch against them
    #[arg(long)]
    challenge: bool,
    /// If the model declines or fails, say why in one comment on the issue
    #[arg(long, conflicts_with_all = ["issue_file", "dry_run"])]
    comment: bool,
    /// The GitHub event that asks for this run. Its sender needs write access, the issue is taken as it has it, and one comment shows progress
    #[arg(long, value_name = "FILE", conflicts_with = "issue_file")]
    event: Option<PathBuf>,
}

pub fn run(
    arguments: RunArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = arguments.model_flags.apply_to(Flags {
        base: arguments.base,
        allow_new_deps: arguments.scope.allow_new_deps,
        ..arguments.testing.into()
    });
    let (subject, settings) = load_issue_and_settings(arguments.issue, flags, process, terminal)?;
    if arguments.comment && settings.github.is_anonymous() {
        return Err(FailureKind::Usage.error(
            "--comment needs a GitHub token",
            "Set GITHUB_TOKEN, or run `gh auth login`.",
        ));
    }

    // Attempts are compared by their evidence, and a plan alone has none.
    let attempts = if arguments.scope.dry_run {
        1
    } else {
        arguments.attempts
    };
    let trigger = match &arguments.event {
        Some(file) => Some(read_event_file(file, &subject)?),
        None => None,
    };
    let request = Request {
        force: arguments.force,
        comment: arguments.comment,
        attempts,
        challenge: arguments.challenge && !arguments.scope.dry_run,
        trigger,
        ..arguments.scope.request(subject, location)
    };
    run_and_report(request, &settings, process, terminal)
}

/// Starts a new run, shows its progress, and prints how it ended.
pub fn run_and_report(
    request: Request,
    settings: &Settings,
    process: &Process,
    terminal: &Terminal,
) -> Result<ExitCode> {
    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(settings, &process.network, &progress);
    let outcome = graph::run(session, &Journal::new_run_id(), request)?;
    Ok(outcome::report(&outcome, terminal))
}

/// Reads the payload of the GitHub event that asks for the run. It must be about `subject`.
fn read_event_file(path: &Path, subject: &Subject) -> Result<Trigger> {
    let unusable = |problem: String| {
        FailureKind::Usage.error(
            format!("cannot use {}: {problem}", path.display()),
            "Give the payload of an `issues` or `issue_comment` event for this issue, \
             such as $GITHUB_EVENT_PATH.",
        )
    };
    let text = input::read_text(path).map_err(unusable)?;
    let payload: Value =
        serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;

    let issue = &payload["issue"];
    match subject {
        Subject::OnGitHub { number, .. } if issue["number"] == *number => {
            Ok(Trigger::from_event(&payload, issue))
        }
        _ => Err(unusable("it is not about that issue".into())),
    }
}
