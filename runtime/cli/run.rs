//! `patchproof run` and `follow-up`: turns their arguments into a request.

use std::path::Path;

use anyhow::Result;

use super::arguments::{self, FollowUp, Reach, Run};
use super::process::Process;
use super::progress::Watcher;
use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::FailureKind;
use crate::github::{Issue, IssueReference, RepoName, Trigger};
use crate::graph;
use crate::input;
use crate::run::{Goal, Location, Outcome, Request, Session, Subject};
use crate::store::Journal;

const FORMS: &str = "Give a URL, owner/repo#42, or a number inside a clone. \
    `run` and `locate` also take --issue-file FILE, and `verify` --head REF or --patch FILE.";

pub fn run(arguments: Run, process: &Process, terminal: &mut Terminal) -> Result<Outcome> {
    let location = process.location(arguments.testing.path.as_deref());
    let allow_new_deps = arguments.reach.allow_new_deps;
    let flags = Flags {
        base: arguments.base,
        allow_new_deps,
        ..arguments.testing.into()
    };
    let (subject, settings) = subject(
        arguments.issue,
        arguments.spending.onto(flags),
        process,
        terminal,
    )?;
    if arguments.comment && settings.github.is_anonymous() {
        return Err(FailureKind::Usage.error(
            "--comment needs a GitHub token",
            "Set GITHUB_TOKEN, or run `gh auth login`.",
        ));
    }
    // There is nothing to choose a plan by.
    let attempts = if arguments.reach.dry_run {
        1
    } else {
        arguments.attempts
    };
    let trigger = arguments
        .event
        .map(|file| read_event(&file, &subject))
        .transpose()?;
    let request = Request {
        trigger,
        ..request(subject, location, &arguments.reach)
    };
    watch(
        Request {
            force: arguments.force,
            comment: arguments.comment,
            attempts,
            ..request
        },
        &settings,
        process,
        terminal,
    )
}

pub fn follow_up(
    arguments: FollowUp,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<Outcome> {
    let location = process.location(arguments.testing.path.as_deref());
    let flags = Flags {
        allow_new_deps: arguments.reach.allow_new_deps,
        ..arguments.testing.into()
    };
    let reference = reference(&arguments.words, arguments.repo.as_ref())?;
    let mut settings = process.settings(arguments.spending.onto(flags), terminal)?;
    connect(&reference, &mut settings, process, terminal)?;
    let subject = Subject::FollowUp {
        repo: reference.repo,
        number: reference.number,
        max_rounds: arguments.max_rounds,
    };
    watch(
        Request {
            force: arguments.force,
            ..request(subject, location, &arguments.reach)
        },
        &settings,
        process,
        terminal,
    )
}

fn request(subject: Subject, location: Location, reach: &Reach) -> Request {
    let goal = match subject {
        _ if reach.dry_run => Goal::Plan,
        Subject::OnGitHub { .. } | Subject::FollowUp { .. } if !reach.no_pr => Goal::PullRequest {
            confirm: reach.confirm,
        },
        _ => Goal::Patch,
    };
    Request {
        allow_protected_paths: reach.allow_protected_paths,
        ..Request::new(subject, location, goal)
    }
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
    let reference = reference(
        &named.issue.map_or(named.words, |issue| vec![issue]),
        named.repo.as_ref(),
    )?;
    let mut settings = process.settings(flags, terminal)?;
    connect(&reference, &mut settings, process, terminal)?;
    Ok((
        Subject::OnGitHub {
            repo: reference.repo,
            number: reference.number,
        },
        settings,
    ))
}

/// Runs the graph, showing its progress.
pub fn watch(
    request: Request,
    settings: &Settings,
    process: &Process,
    terminal: &Terminal,
) -> Result<Outcome> {
    graph::run(
        Session::new(
            settings,
            &process.network,
            &Watcher::new(terminal, &process.network.interrupt),
        ),
        &Journal::new_run_id(),
        request,
    )
}

/// An issue or a pull request, given in one or two `words`.
pub fn reference(words: &[String], repo: Option<&RepoName>) -> Result<IssueReference> {
    let text = words.join("#").replace("##", "#");
    if text.is_empty() {
        return Err(FailureKind::Usage.error("no issue was given", FORMS));
    }
    let wrong = || {
        FailureKind::Usage.error(
            format!(
                "{:?} does not name an issue or a pull request",
                words.join(" ")
            ),
            FORMS,
        )
    };
    let mut reference = IssueReference::parse(&text).ok_or_else(wrong)?;
    match (&reference.repo, repo) {
        (Some(own), Some(flag)) if !own.is_same_as(flag) => {
            return Err(FailureKind::Usage.error(
                format!("the issue is in {own}, but --repo is {flag}"),
                "Leave --repo out.",
            ));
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
    process.find_github_token(settings, terminal);
    if let Some(host) = reference
        .host
        .as_ref()
        .filter(|host| settings.github.is_other_host(host))
    {
        let hint =
            format!("If that is a GitHub Enterprise Server, set GITHUB_SERVER_URL=https://{host}.");
        return Err(
            FailureKind::Usage.error(format!("the issue is on {host}, not on github.com"), hint)
        );
    }
    Ok(())
}

pub fn read_issue(path: &Path) -> Result<Issue> {
    let hint = "Write the title on the first line and the description below it.";
    let wrong = |problem: String| {
        FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
    };
    let text = input::read_text(path).map_err(wrong)?;
    Issue::from_text(&text).ok_or_else(|| wrong("it is empty".into()))
}

fn read_event(path: &Path, subject: &Subject) -> Result<Trigger> {
    let hint = "Give the payload of an `issues` or `issue_comment` event for this issue, such as $GITHUB_EVENT_PATH.";
    let wrong = |problem: String| {
        FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
    };
    let payload: serde_json::Value = serde_json::from_str(&input::read_text(path).map_err(wrong)?)
        .map_err(|error| wrong(error.to_string()))?;
    match subject {
        Subject::OnGitHub { number, .. } if payload["issue"]["number"] == *number => {
            Ok(Trigger::from_event(&payload, &payload["issue"]))
        }
        _ => Err(wrong("it is not about that issue".into())),
    }
}
