//! Commands and flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::github::RepoName;
use crate::sandbox;

const EXIT_STATUS: &str =
    "Exit status: 0 verified or planned, 1 failed or declined, 2 wrong usage, 3 unverified, 4 error.";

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
}

#[derive(Subcommand)]
pub enum Command {
    /// Fix an issue and open a pull request with the evidence
    #[command(after_help = EXIT_STATUS)]
    Run(Box<Run>),
    /// Fix a bug in a small example project, with recorded model replies unless --model is given
    Demo(Demo),
}

#[derive(Args)]
pub struct Run {
    /// A URL, `owner/repo#42`, `owner/repo 42`, or `42` inside a clone
    #[arg(value_name = "ISSUE", num_args = 0..=2)]
    pub words: Vec<String>,
    /// The repository, as owner/repo
    #[arg(long)]
    pub repo: Option<RepoName>,
    /// The issue's number or URL
    #[arg(long, conflicts_with = "words")]
    pub issue: Option<String>,
    /// Read the issue from a file whose first line is the title. Needs no GitHub, and implies --no-pr
    #[arg(long, value_name = "FILE", conflicts_with_all = ["words", "issue"])]
    pub issue_file: Option<PathBuf>,
    /// Your clone, made if it is missing [default: the current repository if it matches, else a cached clone]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// The branch to start from [default: the repository's default branch; HEAD with --issue-file]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The skill that runs the tests [default: detected]
    #[arg(long, value_name = "SKILL")]
    pub runner: Option<String>,
    #[command(flatten)]
    pub shared: Shared,
    /// Only plan
    #[arg(long)]
    pub dry_run: bool,
    /// Keep the patch and the report, and publish nothing
    #[arg(long)]
    pub no_pr: bool,
    /// Show the diff and ask before publishing
    #[arg(long)]
    pub confirm: bool,
    /// Go on although the issue is closed or already has a pull request from Patchproof
    #[arg(long)]
    pub force: bool,
    /// Under Landlock, let tests open TCP connections, to any host. The evidence records it
    #[arg(long)]
    pub allow_tcp: bool,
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
    pub shared: Shared,
}

#[derive(Args)]
pub struct Shared {
    /// Such as anthropic/claude-sonnet-5-5, ollama/NAME or local/NAME
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// How to confine the repository's commands [default: auto]
    #[arg(long)]
    pub sandbox: Option<sandbox::Choice>,
    /// The most cycles of plan, execute, test and review [default: 3]
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// Stop before the next model call once this much is spent [default: 5]
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<f64>,
}

impl From<Shared> for crate::config::Flags {
    fn from(Shared { model, sandbox, max_retries, max_cost }: Shared) -> Self {
        Self { model, sandbox, max_retries, max_cost, ..Self::default() }
    }
}
