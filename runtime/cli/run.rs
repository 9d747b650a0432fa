//! `patchproof run`: turns its arguments into a request.

use std::path::Path;

use anyhow::Result;

use super::arguments::Run;
use super::process::Process;
use super::progress::Watcher;
use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::Kind;
use crate::github::{Issue, IssueReference};
use crate::graph::{self, Goal, Outcome, Request, Subject};

const FORMS: &str = "Give a URL, owner/repo#42, a number inside a clone, or --issue-file FILE.";

pub fn run(arguments: Run, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let reference = arguments.issue_file.is_none().then(|| reference(&arguments)).transpose()?;
    let flags = Flags {
        base: arguments.base,
        runner: arguments.runner,
        allow_tcp: arguments.allow_tcp,
        ..arguments.shared.into()
    };
    let mut settings = Settings::load(flags, process.host.clone(), &process.folder)?;

    let subject = match reference {
        Some(reference) => {
            connect(&reference, &mut settings, process)?;
            Subject::OnGitHub { repo: reference.repo, number: reference.number }
        }
        None => Subject::Given(read_issue(&arguments.issue_file.unwrap_or_default())?),
    };
    let goal = match subject {
        _ if arguments.dry_run => Goal::Plan,
        Subject::OnGitHub { .. } if !arguments.no_pr => Goal::PullRequest { confirm: arguments.confirm },
        _ => Goal::Patch,
    };
    let request = Request {
        subject,
        path: arguments.path.map(|path| process.folder.join(path)),
        current_folder: process.folder.clone(),
        goal,
        force: arguments.force,
        allow_protected_paths: arguments.allow_protected_paths,
        recording: None,
    };
    watch(request, &settings, process, terminal)
}

/// Runs the graph, showing its progress.
pub fn watch(request: Request, settings: &Settings, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    terminal.redactor = settings.redactor.clone();
    graph::run(request, settings, &process.network, &Watcher::new(terminal, &process.network.interrupt))
}

fn reference(arguments: &Run) -> Result<IssueReference> {
    let text = arguments.issue.clone().unwrap_or_else(|| arguments.words.join("#").replace("##", "#"));
    if text.is_empty() {
        return Err(Kind::Usage.error("no issue was given", FORMS));
    }
    let wrong = || {
        Kind::Usage.error(
            format!("{:?} does not name an issue", arguments.issue.clone().unwrap_or(arguments.words.join(" "))),
            FORMS,
        )
    };
    let mut reference = IssueReference::parse(&text).ok_or_else(wrong)?;
    match (&reference.repo, &arguments.repo) {
        (Some(own), Some(flag)) if !own.is(flag) => {
            return Err(Kind::Usage.error(format!("the issue is in {own}, but --repo is {flag}"), "Leave --repo out."));
        }
        (None, flag) => reference.repo.clone_from(flag),
        (Some(_), _) => {}
    }
    Ok(reference)
}

/// Makes sure that the issue is on the GitHub that is set up, and finds a token for it.
fn connect(reference: &IssueReference, settings: &mut Settings, process: &Process) -> Result<()> {
    let server = url::Url::parse(&settings.github.server_url)?.host_str().unwrap_or_default().to_owned();
    if let Some(host) = reference.host.as_ref().filter(|host| server == "github.com" && **host != server) {
        let hint = format!("If that is a GitHub Enterprise Server, set GITHUB_SERVER_URL=https://{host}.");
        return Err(Kind::Usage.error(format!("the issue is on {host}, not on github.com"), hint));
    }
    if settings.github.token.is_none()
        && let Some(token) = process.github_cli_token(&server)
    {
        settings.use_github_token(token);
    }
    Ok(())
}

pub fn read_issue(path: &Path) -> Result<Issue> {
    let hint = "Write the title on the first line and the description below it, as UTF-8.";
    let wrong = |problem: String| Kind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint);
    let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
    Issue::from_text(&text).ok_or_else(|| wrong("it is empty".into()))
}
