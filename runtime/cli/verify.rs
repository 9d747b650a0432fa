//! `patchproof verify`: measures the evidence for an existing change, with no model.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::ci_reports::ReportFlags;
use super::flag_groups::{Scope, TestingFlags};
use super::outcome;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::subject::{parse_reference, prepare_github_access};
use super::terminal::Terminal;
use crate::commands::{self, Change, Posts, VerifyRequest};
use crate::config::{ChangeDescription, Flags};
use crate::evidence::Requirement;
use crate::github::RepoName;
use crate::run::Session;

#[derive(Args)]
pub struct VerifyArguments {
    /// A pull request: its URL, `owner/repo#43`, or `43` inside a clone
    #[arg(id = "PR", num_args = 0..=2)]
    words: Vec<String>,
    /// The pull request's repository, as owner/repo
    #[arg(long, requires = "PR")]
    repo: Option<RepoName>,
    /// Compare with the merge base of this [default: the default branch; with --patch, HEAD itself]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Verify this revision
    #[arg(long, value_name = "REF", conflicts_with_all = ["PR", "patch"])]
    head: Option<String>,
    /// Verify this patch, as `git diff` or `git format-patch` writes it; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "PR")]
    patch: Option<PathBuf>,
    /// Post the evidence on the pull request, and keep that one comment current
    #[arg(long, requires = "PR")]
    comment: bool,
    /// Make a check run on the pull request, with annotations
    #[arg(long, requires = "PR")]
    check: bool,
    /// What the change must show for the exit status 0 [default: the base's setting, or fixed]
    #[arg(long, value_enum)]
    require: Option<RequirementFlag>,
    /// The change's title, for `require_fixed` in patchproof.toml
    #[arg(long, conflicts_with = "PR")]
    title: Option<String>,
    /// The change's labels, separated by commas, for `require_fixed` in patchproof.toml
    #[arg(long, value_delimiter = ',', conflicts_with = "PR")]
    labels: Vec<String>,
    #[command(flatten)]
    reports: ReportFlags,
    /// Run all tests, or only those that are related to the change
    #[arg(long, value_enum, default_value = "all")]
    scope: Scope,
    /// Run every test again, even if an earlier run has its result
    #[arg(long)]
    fresh: bool,
    /// Revert each hunk of the fix in turn, and list those that no test notices
    #[arg(long)]
    hunks: bool,
    /// Alter the fix's lines one at a time, and list the changes that no test notices
    #[arg(long)]
    mutants: bool,
    /// Run set-up again, with the network, when the change touches a manifest
    #[arg(long)]
    allow_new_deps: bool,
    #[command(flatten)]
    testing: TestingFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum RequirementFlag {
    /// A test fails without the change and passes with it, and nothing gets worse
    Fixed,
    /// No test is broken or lost
    NoWorse,
}

impl From<RequirementFlag> for Requirement {
    fn from(flag: RequirementFlag) -> Self {
        match flag {
            RequirementFlag::Fixed => Self::Fixed,
            RequirementFlag::NoWorse => Self::NoWorse,
        }
    }
}

pub fn run(
    arguments: VerifyArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = Flags {
        base: arguments.base,
        allow_new_deps: arguments.allow_new_deps,
        only_related_tests: arguments.scope == Scope::Related,
        fresh_results: arguments.fresh,
        ..arguments.testing.into()
    };
    let mut settings = process.load_settings(flags, terminal)?;

    let change = if let Some(revision) = arguments.head {
        Change::Revision(revision)
    } else if let Some(file) = arguments.patch {
        Change::Patch(file)
    } else if arguments.words.is_empty() {
        Change::WorkingTree
    } else {
        let reference = parse_reference(&arguments.words, arguments.repo.as_ref())?;
        prepare_github_access(&reference, &mut settings, process, terminal)?;
        Change::PullRequest {
            repo: reference.repo,
            number: reference.number,
        }
    };
    let request = VerifyRequest {
        change,
        location,
        hunks: arguments.hunks,
        mutants: arguments.mutants,
        requirement: arguments.require.map(Requirement::from),
        description: ChangeDescription {
            title: arguments.title.unwrap_or_default(),
            labels: arguments.labels,
        },
        posts: Posts {
            comment: arguments.comment,
            check: arguments.check,
        },
        report_files: arguments.reports.prepare_files(process)?,
    };

    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(&settings, &process.network, &progress);
    let verification = commands::verify(session, &request)?;

    arguments.reports.write_files(&verification, terminal);
    if arguments.check && !verification.has_check_run {
        arguments
            .reports
            .report_to_workflow(&verification, &settings.host, terminal);
    }
    Ok(outcome::report(&verification.outcome, terminal))
}
