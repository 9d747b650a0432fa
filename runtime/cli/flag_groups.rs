//! Groups of flags that several commands take.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::config::{Flags, Limits};
use crate::github::RepoName;
use crate::model::Effort;
use crate::run::{Goal, Location, Request, Subject};
use crate::sandbox;

// The ways to name an issue. `subject.rs` reads them.
#[derive(Args)]
pub struct IssueFlags {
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

// How far a run goes, and what it may change.
#[derive(Args)]
pub struct ScopeFlags {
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

impl ScopeFlags {
    /// Makes the request for a run that goes as far as these flags allow.
    pub fn request(&self, subject: Subject, location: Location) -> Request {
        let is_on_github = matches!(subject, Subject::OnGitHub { .. } | Subject::FollowUp { .. });
        let goal = if self.dry_run {
            Goal::Plan
        } else if is_on_github && !self.no_pr {
            Goal::PullRequest {
                confirm: self.confirm,
            }
        } else {
            Goal::Patch
        };
        Request {
            allow_protected_paths: self.allow_protected_paths,
            ..Request::new(subject, location, goal)
        }
    }
}

// Which tests judge a change.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scope {
    All,
    Related,
}

// Which clone is tested, with which runner, and in which sandbox.
#[derive(Args)]
pub struct TestingFlags {
    /// Your clone [default: the current repository; for GitHub, a cached clone if that is another]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// The skill that runs the tests [default: detected]
    #[arg(long, value_name = "SKILL")]
    pub runner: Option<String>,
    #[command(flatten)]
    pub sandbox_flags: SandboxFlags,
    /// Under Landlock, let tests open TCP connections, to any host. The evidence records it
    #[arg(long)]
    pub allow_tcp: bool,
}

impl From<TestingFlags> for Flags {
    fn from(testing: TestingFlags) -> Self {
        Self {
            runner: testing.runner,
            allow_tcp: testing.allow_tcp,
            ..testing.sandbox_flags.into()
        }
    }
}

// Which models a run uses, and how much it may spend on them.
#[derive(Args)]
pub struct ModelFlags {
    /// Such as anthropic/claude-sonnet-5-5, ollama/NAME or local/NAME
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// The model that reviews [default: the same]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub review_model: Option<String>,
    /// How much the models reason: none, minimal, low, medium, high, xhigh, max, or default
    #[arg(
        long,
        value_name = "LEVEL",
        ignore_case = true,
        hide_possible_values = true
    )]
    pub reasoning_effort: Option<Effort>,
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
    /// Stop calling the model after this long, even in mid-call [default: 120]
    #[arg(long, value_name = "N")]
    pub max_minutes: Option<f64>,
    /// Whose cached context and plans to use, where a fleet shares them
    #[arg(long, value_name = "ID")]
    pub user: Option<String>,
}

impl ModelFlags {
    /// Returns `flags` with each value replaced that the user has given here.
    pub fn apply_to(self, flags: Flags) -> Flags {
        let limits = Limits {
            cost: self.max_cost,
            total_tokens: self.max_total_tokens,
            turns: self.max_turns,
            minutes: self.max_minutes,
        };
        Flags {
            model: self.model.or(flags.model),
            review_model: self.review_model.or(flags.review_model),
            reasoning_effort: self.reasoning_effort.or(flags.reasoning_effort),
            user: self.user.or(flags.user),
            max_retries: self.max_retries.or(flags.max_retries),
            limits: limits.or(flags.limits),
            ..flags
        }
    }
}

// Which sandbox runs the repository's commands.
#[derive(Args)]
pub struct SandboxFlags {
    /// How to confine the repository's commands [default: auto]
    #[arg(long)]
    sandbox: Option<sandbox::BackendChoice>,
    /// The image for `--sandbox container`, which it implies [default: the one that the runner suggests]
    #[arg(long)]
    image: Option<String>,
}

impl From<SandboxFlags> for Flags {
    fn from(flags: SandboxFlags) -> Self {
        Self {
            sandbox: flags.sandbox,
            image: flags.image,
            ..Self::default()
        }
    }
}
