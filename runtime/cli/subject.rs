//! Turns the words and files that name an issue or a pull request into what a command works on.

use std::path::Path;

use anyhow::Result;

use super::flag_groups::IssueFlags;
use super::process::Process;
use super::terminal::Terminal;
use crate::config::{Flags, Settings};
use crate::failure::FailureKind;
use crate::github::{Issue, IssueReference, RepoName};
use crate::input;
use crate::run::Subject;

const REFERENCE_HINT: &str = "Give a URL, owner/repo#42, or a number inside a clone. \
    `run` and `locate` also take --issue-file FILE, and `verify` --head REF or --patch FILE.";

/// Returns the issue that the user has named, and the settings with which it can be read.
pub fn load_issue_and_settings(
    issue_flags: IssueFlags,
    flags: Flags,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<(Subject, Settings)> {
    if let Some(file) = issue_flags.issue_file {
        let settings = process.load_settings(flags, terminal)?;
        return Ok((Subject::Given(read_issue_file(&file)?), settings));
    }

    let words = match issue_flags.issue {
        Some(issue) => vec![issue],
        None => issue_flags.words,
    };
    let reference = parse_reference(&words, issue_flags.repo.as_ref())?;
    let mut settings = process.load_settings(flags, terminal)?;
    prepare_github_access(&reference, &mut settings, process, terminal)?;
    let subject = Subject::OnGitHub {
        repo: reference.repo,
        number: reference.number,
    };
    Ok((subject, settings))
}

/// Parses an issue or a pull request that is given in one or two `words`, and perhaps `--repo`.
pub fn parse_reference(words: &[String], repo_flag: Option<&RepoName>) -> Result<IssueReference> {
    // Both `owner/repo 42` and `owner/repo #42` become `owner/repo#42`.
    let text = words.join("#").replace("##", "#");
    if text.is_empty() {
        return Err(FailureKind::Usage.error("no issue was given", REFERENCE_HINT));
    }
    let Some(mut reference) = IssueReference::parse(&text) else {
        let message = format!(
            "{:?} does not name an issue or a pull request",
            words.join(" ")
        );
        return Err(FailureKind::Usage.error(message, REFERENCE_HINT));
    };

    if let (Some(repo), Some(repo_flag)) = (&reference.repo, repo_flag)
        && !repo.is_same_as(repo_flag)
    {
        return Err(FailureKind::Usage.error(
            format!("the issue is in {repo}, but --repo is {repo_flag}"),
            "Leave --repo out.",
        ));
    }
    if reference.repo.is_none() {
        reference.repo = repo_flag.cloned();
    }
    Ok(reference)
}

/// Looks for a token, and checks that `reference` is on the GitHub server that the settings name.
pub fn prepare_github_access(
    reference: &IssueReference,
    settings: &mut Settings,
    process: &Process,
    terminal: &mut Terminal,
) -> Result<()> {
    process.find_github_token(settings, terminal);
    if let Some(host) = &reference.host
        && settings.github.is_other_host(host)
    {
        return Err(FailureKind::Usage.error(
            format!("the issue is on {host}, not on github.com"),
            format!("If that is a GitHub Enterprise Server, set GITHUB_SERVER_URL=https://{host}."),
        ));
    }
    Ok(())
}

/// Reads an issue from a file whose first line is the title.
pub fn read_issue_file(path: &Path) -> Result<Issue> {
    let unusable = |problem: String| {
        FailureKind::Usage.error(
            format!("cannot use {}: {problem}", path.display()),
            "Write the title on the first line and the description below it.",
        )
    };
    let text = input::read_text(path).map_err(unusable)?;
    Issue::from_text(&text).ok_or_else(|| unusable("it is empty".into()))
}
