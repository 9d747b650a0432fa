//! Commands and flags.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::config::{Flags, Limits};
use crate::github::RepoName;
use crate::sandbox;

const EXIT_STATUS: &str = "Exit status: 0 verified or planned, 1 failed or declined, 2 wrong usage, 3 unverified, 4 error.";

/// Turns a GitHub issue into a pull request that carries its own test evidence.
#[derive(Parser)]
#[command(name = "patchproof", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result on stdout as one JSON object, also on failure
    #[arg(long, global = true)]
    pub json: bool,
    /// Also show tool output, the commands that run, and plugins' logs
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// With json, each line on stderr is a JSON object
    #[arg(long, global = true, value_name = "FORMAT", value_parser = ["text", "json"], default_value = "text")]
    pub log_format: String,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fix an issue and open a pull request with the evidence
    #[command(after_help = EXIT_STATUS)]
    Run(Box<Run>),
    /// Take the evidence for anyone's change, with no model [default: the working tree]
    #[command(after_help = EXIT_STATUS)]
    Verify(Verify),
    /// Detect, set up and run the project's tests in the sandbox
    Test(Test),
    /// Rank the files and symbols that an issue is about, with no model
    Locate(Locate),
    /// Answer a pull request's review comments and failing checks with a verified commit
    #[command(after_help = EXIT_STATUS)]
    FollowUp(Box<FollowUp>),
    /// List, show, resume, publish and clean up runs
    Runs(Box<super::runs::Runs>),
    /// Serve the dashboard, the REST API and GitHub's webhooks
    Serve(Box<super::serve::Serve>),
    /// Do a fleet's runs on this machine
    Worker(super::worker::Worker),
    /// How the server starts a run. It is not for other programs
    #[command(hide = true)]
    TakeOrder,
    /// Find, install, write and check skills and plugins
    Skills(super::skills::Skills),
    /// Check credentials, services, the sandbox and toolchains
    Doctor(Doctor),
    /// Fix a bug in a small example project, with recorded model replies unless --model is given
    Demo(Demo),
    /// Run instances in SWE-bench's format, write predictions, and judge them with their own tests
    Eval(Box<super::eval::Eval>),
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Issue {
    /// A URL, `owner/repo#42`, `owner/repo 42`, or `42` inside a clone
    #[arg(value_name = "ISSUE", num_args = 0..=2)]
    pub words: Vec<String>,
    /// The repository, as owner/repo
    #[arg(long)]
    pub repo: Option<RepoName>,
    /// The issue's number or URL
    #[arg(long, conflicts_with = "words")]
    pub issue: Option<String>,
    /// Read the issue from a file whose first line is the title. Needs no GitHub, so nothing is published
    #[arg(long, value_name = "FILE", conflicts_with_all = ["words", "issue"])]
    pub issue_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Locate {
    #[command(flatten)]
    pub issue: Issue,
    /// Your clone, which may be bare [default: the current repository; for GitHub, a cached clone if that is another]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// The commit to look in [default: HEAD; without a clone, the default branch]
    #[arg(long, value_name = "REF")]
    pub rev: Option<String>,
    /// How many files to list
    #[arg(long, value_name = "K", default_value = "10")]
    pub top: NonZeroUsize,
    /// Show the signals behind each score
    #[arg(long)]
    pub explain: bool,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub issue: Issue,
    /// The branch to start from [default: the repository's default branch; HEAD with --issue-file]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub spending: Spending,
    #[command(flatten)]
    pub reach: Reach,
    /// Go on although the issue is closed or already has a pull request
    #[arg(long)]
    pub force: bool,
    /// Make this many attempts in parallel, within the one budget, and take the best
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=16))]
    pub attempts: u32,
    /// If the model declines or fails, say why in one comment on the issue
    #[arg(long, conflicts_with_all = ["issue_file", "dry_run"])]
    pub comment: bool,
    /// The GitHub event that asks for this run. Its sender needs write access, the issue is taken as it has it, and one comment shows progress
    #[arg(long, value_name = "FILE", conflicts_with = "issue_file")]
    pub event: Option<PathBuf>,
}

#[derive(Args)]
pub struct FollowUp {
    /// Its URL, `owner/repo#43`, or `43` inside a clone
    #[arg(id = "PR", num_args = 1..=2, required = true)]
    pub words: Vec<String>,
    /// The pull request's repository, as owner/repo
    #[arg(long)]
    pub repo: Option<RepoName>,
    /// Stop once the pull request has this many follow-up commits
    #[arg(long, value_name = "N", default_value = "3")]
    pub max_rounds: u32,
    /// Also take the feedback that an earlier round failed at
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub spending: Spending,
    #[command(flatten)]
    pub reach: Reach,
}

/// How far a run goes, and what it may change.
#[derive(Args)]
pub struct Reach {
    /// Only plan
    #[arg(long)]
    pub dry_run: bool,
    /// Keep the patch and the report, and publish nothing
    #[arg(long)]
    pub no_pr: bool,
    /// Show the diff and ask before publishing
    #[arg(long)]
    pub confirm: bool,
    /// Run set-up again, with the network, when the patch changes a manifest
    #[arg(long)]
    pub allow_new_deps: bool,
    /// Let the patch change CI workflows and Patchproof's own settings
    #[arg(long)]
    pub allow_protected_paths: bool,
}

#[derive(Args)]
pub struct Demo {
    /// A copy of examples/demo to use [default: examples/demo if it is here, else the built-in one]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub confinement: Confinement,
    #[command(flatten)]
    pub spending: Spending,
}

#[derive(Args)]
pub struct Verify {
    /// A pull request: its URL, `owner/repo#43`, or `43` inside a clone
    #[arg(id = "PR", num_args = 0..=2)]
    pub words: Vec<String>,
    /// The pull request's repository, as owner/repo
    #[arg(long, requires = "PR")]
    pub repo: Option<RepoName>,
    /// Compare with the merge base of this [default: the default branch; with --patch, HEAD itself]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Verify this revision
    #[arg(long, value_name = "REF", conflicts_with_all = ["PR", "patch"])]
    pub head: Option<String>,
    /// Verify this patch, as `git diff` writes it
    #[arg(long, value_name = "FILE", conflicts_with = "PR")]
    pub patch: Option<PathBuf>,
    /// Post the evidence on the pull request, and keep that one comment current
    #[arg(long, requires = "PR")]
    pub comment: bool,
    /// Revert each hunk of the fix in turn, and list those that no test notices
    #[arg(long)]
    pub hunks: bool,
    /// Run set-up again, with the network, when the change touches a manifest
    #[arg(long)]
    pub allow_new_deps: bool,
    #[command(flatten)]
    pub testing: Testing,
}

#[derive(Args)]
pub struct Test {
    /// Test files or folders [default: all tests]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub testing: Testing,
}

#[derive(Args)]
pub struct Doctor {
    /// Run only these checks. A toolchain named here must be there
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub only: Vec<String>,
    /// List the checks
    #[arg(long)]
    pub list: bool,
    /// The model to check [default: the one that a run would use]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    #[command(flatten)]
    pub confinement: Confinement,
}

#[derive(Args)]
pub struct Testing {
    /// Your clone [default: the current repository; for GitHub, a cached clone if that is another]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// The skill that runs the tests [default: detected]
    #[arg(long, value_name = "SKILL")]
    pub runner: Option<String>,
    #[command(flatten)]
    pub confinement: Confinement,
    /// Under Landlock, let tests open TCP connections, to any host. The evidence records it
    #[arg(long)]
    pub allow_tcp: bool,
}

#[derive(Args)]
pub struct Spending {
    /// Such as anthropic/claude-sonnet-5-5, ollama/NAME or local/NAME
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// The model that reviews [default: the same]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub review_model: Option<String>,
    /// The most cycles of plan, execute, test and review [default: 3]
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// Stop before a model call that is expected to pass this sum [default: 5]
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<f64>,
    /// Stop once this many tokens have gone in and out [default: 5000000 where the price is unknown]
    #[arg(long, value_name = "N")]
    pub max_total_tokens: Option<NonZeroU64>,
    /// Stop after this many model calls [default: 200]
    #[arg(long, value_name = "N")]
    pub max_turns: Option<NonZeroU32>,
    /// Make no model call after this long [default: 120]
    #[arg(long, value_name = "N")]
    pub max_minutes: Option<f64>,
    /// Whose cached context and plans to use, where a fleet shares them
    #[arg(long, value_name = "ID")]
    pub user: Option<String>,
}

#[derive(Args)]
pub struct Confinement {
    /// How to confine the repository's commands [default: auto]
    #[arg(long)]
    sandbox: Option<sandbox::BackendChoice>,
    /// The image for `--sandbox container`, which it implies [default: the one that the runner suggests]
    #[arg(long)]
    image: Option<String>,
}

impl From<Confinement> for Flags {
    fn from(Confinement { sandbox, image }: Confinement) -> Self {
        Self {
            sandbox,
            image,
            ..Self::default()
        }
    }
}

impl From<Testing> for Flags {
    fn from(
        Testing {
            runner,
            confinement,
            allow_tcp,
            ..
        }: Testing,
    ) -> Self {
        Self {
            runner,
            allow_tcp,
            ..confinement.into()
        }
    }
}

impl Spending {
    pub fn onto(self, flags: Flags) -> Flags {
        let Self {
            max_cost: cost,
            max_total_tokens: total_tokens,
            max_turns: turns,
            max_minutes: minutes,
            ..
        } = self;
        Flags {
            model: self.model.or(flags.model),
            review_model: self.review_model.or(flags.review_model),
            user: self.user.or(flags.user),
            max_retries: self.max_retries.or(flags.max_retries),
            limits: Limits {
                cost,
                total_tokens,
                turns,
                minutes,
            }
            .or(flags.limits),
            ..flags
        }
    }
}
