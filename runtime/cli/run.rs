//! `patchproof run`: turns its arguments into a request.

use std::path::Path;

use anyhow::Result;

use super::arguments::{self, Run};
use super::process::Process;
use super::progress::Watcher;
use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::Kind;
use crate::github::{Issue, IssueReference, RepoName};
use crate::graph::{self, Goal, Outcome, Request, Subject};

const FORMS: &str =
    "Give a URL, owner/repo#42, or a number inside a clone. `run` and `locate` also take --issue-file FILE.";

pub fn run(arguments: Run, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = Flags { base: arguments.base, allow_new_deps: arguments.allow_new_deps, ..arguments.testing.into() };
    let (subject, settings) = subject(arguments.issue, arguments.spending.onto(flags), process, terminal)?;
    let goal = match subject {
        _ if arguments.dry_run => Goal::Plan,
        Subject::OnGitHub { .. } if !arguments.no_pr => Goal::PullRequest { confirm: arguments.confirm },
        _ => Goal::Patch,
    };
    let request = Request {
        subject,
        location,
        goal,
        force: arguments.force,
        allow_protected_paths: arguments.allow_protected_paths,
        recording: None,
    };
    watch(request, &settings, process, terminal)
}

/// The issue that the arguments name, and settings with a token for it.
pub fn subject(
    named: arguments::Issue,
    flags: Flags,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<(Subject, Settings)> {
    if let Some(file) = named.issue_file {
        let settings = process.settings(flags, terminal)?;
        return Ok((Subject::Given(read_issue(&file)?), settings));
    }
    let reference = reference(&named.issue.map_or(named.words, |issue| vec![issue]), named.repo.as_ref())?;
    let mut settings = process.settings(flags, terminal)?;
    connect(&reference, &mut settings, process, terminal)?;
    Ok((Subject::OnGitHub { repo: reference.repo, number: reference.number }, settings))
}

/// Runs the graph, showing its progress.
pub fn watch(request: Request, settings: &Settings, process: &Process, terminal: &Terminal) -> Result<Outcome> {
    graph::run(request, settings, &process.network, &Watcher::new(terminal, &process.network.interrupt))
}

/// An issue or a pull request, given in one or two `words`.
pub fn reference(words: &[String], repo: Option<&RepoName>) -> Result<IssueReference> {
    let text = words.join("#").replace("##", "#");
    if text.is_empty() {
        return Err(Kind::Usage.error("no issue was given", FORMS));
    }
    let wrong = || Kind::Usage.error(format!("{:?} does not name an issue or a pull request", words.join(" ")), FORMS);
    let mut reference = IssueReference::parse(&text).ok_or_else(wrong)?;
    match (&reference.repo, repo) {
        (Some(own), Some(flag)) if !own.is(flag) => {
            return Err(Kind::Usage.error(format!("the issue is in {own}, but --repo is {flag}"), "Leave --repo out."));
        }
        (None, flag) => reference.repo = flag.cloned(),
        (Some(_), _) => {}
    }
    Ok(reference)
}

/// Makes sure that the issue is on the GitHub that is set up, and finds a token for it.
pub fn connect(
    reference: &IssueReference,
    settings: &mut Settings,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<()> {
    let server = process.find_github_token(settings, terminal)?;
    if let Some(host) = reference.host.as_ref().filter(|host| server == "github.com" && **host != server) {
        let hint = format!("If that is a GitHub Enterprise Server, set GITHUB_SERVER_URL=https://{host}.");
        return Err(Kind::Usage.error(format!("the issue is on {host}, not on github.com"), hint));
    }
    Ok(())
}

pub fn read_issue(path: &Path) -> Result<Issue> {
    let hint = "Write the title on the first line and the description below it, as UTF-8.";
    let wrong = |problem: String| Kind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint);
    let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
    Issue::from_text(&text).ok_or_else(|| wrong("it is empty".into()))
}
