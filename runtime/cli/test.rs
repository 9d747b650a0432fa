//! `patchproof test`: runs the project's tests in the sandbox.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::flag_groups::TestingFlags;
use super::outcome::ERROR_EXIT_STATUS;
use super::process::Process;
use super::progress::ProgressPrinter;
use super::terminal::{Terminal, Tone};
use crate::commands::{self, TestedProject};
use crate::evidence;
use crate::run::{Location, Session};
use crate::text::json_name;

#[derive(Args)]
pub struct TestArguments {
    /// Test files or folders [default: all tests]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show the recipe and where each line of it is from, and run nothing
    #[arg(long, conflicts_with = "files")]
    explain: bool,
    #[command(flatten)]
    testing: TestingFlags,
}

/// The result of all projects' tests together.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    /// A test failed or did not build, or no test passed.
    Failed,
    /// No test failed, but a project's tests did not finish.
    Error,
}

pub fn run(
    arguments: TestArguments,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<ExitCode> {
    let location = process.location(arguments.testing.path.as_deref());
    let settings = process.load_settings(arguments.testing.into(), terminal)?;
    let files = absolute_paths(&arguments.files, &location);

    let progress = ProgressPrinter::new(terminal, &process.network.interrupt);
    let session = Session::new(&settings, &process.network, &progress);
    if arguments.explain {
        let explanation = commands::explain(session, &location)?;
        terminal.end_status();
        if terminal.options.json {
            terminal.print_json(&explanation);
        } else {
            terminal.print(Tone::Plain, &explanation.to_string());
        }
        return Ok(ExitCode::SUCCESS);
    }

    let projects = commands::test(session, &location, &files)?;
    terminal.end_status();

    let status = overall_status(&projects);
    if terminal.options.json {
        terminal.print_json(&json!({"status": status, "projects": projects}));
    } else {
        print_results(&projects, status, terminal);
    }
    Ok(match status {
        TestStatus::Passed => ExitCode::SUCCESS,
        TestStatus::Failed => ExitCode::FAILURE,
        TestStatus::Error => ExitCode::from(ERROR_EXIT_STATUS),
    })
}

/// Resolves `files` from the current folder, or from `--path` if any of them is not found here.
fn absolute_paths(files: &[PathBuf], location: &Location) -> Vec<PathBuf> {
    let start_folder = match &location.path {
        Some(path) if files.iter().any(|file| !file.exists()) => path,
        _ => &location.current_folder,
    };
    files.iter().map(|file| start_folder.join(file)).collect()
}

pub fn overall_status(projects: &[TestedProject]) -> TestStatus {
    let suites = || projects.iter().map(|project| &project.suite);
    if suites().any(|suite| suite.counts().failed > 0 || suite.counts().unbuilt > 0) {
        TestStatus::Failed
    } else if suites().any(|suite| suite.unfinished.is_some()) {
        TestStatus::Error
    } else if suites().any(|suite| suite.counts().passed > 0) {
        TestStatus::Passed
    } else {
        TestStatus::Failed
    }
}

/// Prints the counts and the failures of each suite.
pub fn print_suites(projects: &[TestedProject], terminal: &Terminal) {
    for project in projects {
        terminal.print(Tone::Plain, &format!("{}\n", project_text(project)));
    }
}

pub fn project_text(project: &TestedProject) -> String {
    let results = evidence::suite_text(&project.suite);
    format!("{}: {results}", project.heading())
}

fn print_results(projects: &[TestedProject], status: TestStatus, terminal: &Terminal) {
    print_suites(projects, terminal);
    let tone = match status {
        TestStatus::Passed => Tone::Good,
        TestStatus::Failed | TestStatus::Error => Tone::Bad,
    };
    terminal.print(tone, &json_name(status));
}
