//! The list of commands, and the flags that all of them take.

use clap::{Parser, Subcommand};

use super::demo::DemoArguments;
use super::doctor::DoctorArguments;
use super::eval::EvalArguments;
use super::follow_up::FollowUpArguments;
use super::hook::HookArguments;
use super::init::InitArguments;
use super::locate::LocateArguments;
use super::mcp::McpArguments;
use super::run::RunArguments;
use super::runs::RunsArguments;
use super::serve::ServeArguments;
use super::skills::SkillsArguments;
use super::test::TestArguments;
use super::verify::VerifyArguments;
use super::worker::WorkerArguments;

/// The flags that every command takes would otherwise be listed among its own.
const LAST_IN_HELP: usize = 900;
const EXIT_STATUS: &str = "Exit status: 0 verified or planned, 1 failed or declined, 2 wrong usage, 3 unverified, 4 error.";
const VERIFY_EXIT_STATUS: &str =
    "Exit status: 0 the requirement is met, 1 failed, 2 wrong usage, 3 unverified, 4 error.";

/// Turns a GitHub issue into a pull request that carries its own test evidence.
#[derive(Parser)]
#[command(name = "patchproof", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result on stdout as one JSON object, also on failure
    #[arg(long, global = true, display_order = LAST_IN_HELP)]
    pub json: bool,
    /// Also show tool output, the commands that run, and plugins' logs
    #[arg(short, long, global = true, display_order = LAST_IN_HELP)]
    pub verbose: bool,
    /// With json, each line on stderr is a JSON object
    #[arg(long, global = true, display_order = LAST_IN_HELP, value_name = "FORMAT", value_parser = ["text", "json"], default_value = "text")]
    pub log_format: String,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fix an issue and open a pull request with the evidence
    #[command(after_help = EXIT_STATUS)]
    Run(Box<RunArguments>),
    /// Take the evidence for anyone's change, with no model [default: the working tree]
    #[command(after_help = VERIFY_EXIT_STATUS)]
    Verify(Box<VerifyArguments>),
    /// Keep a coding agent from stopping, or git from committing, while a test is broken
    Hook(HookArguments),
    /// Serve verify, test and locate to a coding agent, over MCP on stdin and stdout
    Mcp(McpArguments),
    /// Detect, set up and run the project's tests in the sandbox
    Test(TestArguments),
    /// Write the project's recipe as patchproof.toml, and prove it by running the tests
    Init(InitArguments),
    /// Rank the files and symbols that an issue is about, with no model
    Locate(LocateArguments),
    /// Answer a pull request's review comments and failing checks with a verified commit
    #[command(after_help = EXIT_STATUS)]
    FollowUp(Box<FollowUpArguments>),
    /// List, show, resume, publish and clean up runs
    Runs(Box<RunsArguments>),
    /// Serve the dashboard, the REST API and GitHub's webhooks
    Serve(Box<ServeArguments>),
    /// Do a fleet's runs on this machine
    Worker(WorkerArguments),
    /// How the server starts a run. It is not for other programs
    #[command(hide = true)]
    TakeOrder,
    /// Find, install, write and check skills and plugins
    Skills(SkillsArguments),
    /// Check credentials, services, the sandbox and toolchains
    Doctor(DoctorArguments),
    /// Fix a bug in a small example project, with recorded model replies unless --model is given
    Demo(DemoArguments),
    /// Run instances in SWE-bench's format, write predictions, and judge them with their own tests
    Eval(Box<EvalArguments>),
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Whether the command runs unattended, so that its log is all that anyone sees of it.
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Worker(_) | Self::TakeOrder)
    }
}
