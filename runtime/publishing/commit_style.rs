//! Writes a commit's message in the repository's style.

use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};

use super::report;
use crate::config::RepositorySettings;
use crate::github::inert;
use crate::run::{RunRepository, State};
use crate::text::pattern;
use crate::workspace::Tree;

/// Marks the commits of follow-ups, so that the rounds of a pull request can be counted.
pub const ROUND_TRAILER: &str = "Patchproof-Round:";

/// A style is inferred from this many recent commits.
const RECENT_COMMITS: usize = 20;
/// A convention needs this many commits that follow it, and three quarters of those that are read.
const MIN_COMMITS_FOR_CONVENTION: usize = 3;

const PLAIN_SUBJECT: &str = "{title}";
const CONVENTIONAL_SUBJECT: &str = "fix: {lowercase_title}";

/// Matches a prefix of Conventional Commits, such as `fix(parser): `.
static CONVENTIONAL_PREFIX: LazyLock<Regex> =
    pattern!(r"^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)\n]*\))?!?: ");

/// How the repository wants its commit messages.
pub struct CommitFormat {
    /// The subject, with placeholders for `{title}`, `{lowercase_title}` and `{issue}`.
    subject_template: String,
    signs_off: bool,
}

impl CommitFormat {
    /// Takes the format from the repository's settings, and otherwise from its recent commits.
    pub fn of(repository: &RunRepository, base: &Tree) -> Result<Self> {
        let configured = RepositorySettings::read(base)?.commit;
        let messages = repository
            .objects
            .commit_messages(repository.base, None, RECENT_COMMITS)?;

        let inferred_subject =
            if is_convention(&messages, |message| CONVENTIONAL_PREFIX.is_match(message)) {
                CONVENTIONAL_SUBJECT
            } else {
                PLAIN_SUBJECT
            };
        let inferred_sign_off =
            is_convention(&messages, |message| message.contains("\nSigned-off-by: "));
        Ok(Self {
            subject_template: configured.subject.unwrap_or(inferred_subject.into()),
            signs_off: configured.sign_off.unwrap_or(inferred_sign_off),
        })
    }

    /// Writes the subject. It is the pull request's title too, as a squash merge takes that.
    pub fn subject(&self, state: &State) -> String {
        static PLACEHOLDER: LazyLock<Regex> = pattern!(r"\{(title|lowercase_title|issue)\}");

        let mut title = report::title(state);
        // The template may bring a prefix, and the model's must not double it.
        if self.subject_template != PLAIN_SUBJECT {
            title = CONVENTIONAL_PREFIX.replace(&title, "").into_owned();
        }
        let value = |placeholder: &Captures| match (&placeholder[1], state.issue.number) {
            ("title", _) => title.clone(),
            ("lowercase_title", _) => lowercase_first_letter(&title),
            (_, Some(number)) => number.to_string(),
            (_, None) => String::new(),
        };
        PLACEHOLDER
            .replace_all(&self.subject_template, value)
            .into_owned()
    }

    /// Writes the whole message. `author` is the name and the email address for a sign-off.
    pub fn message(&self, state: &State, run_id: &str, author: &(String, String)) -> String {
        let subject = self.subject(state);
        let body = indent_trailers(&inert::plain(&report::summary(state)));
        let mut message = format!("{subject}\n\n{body}\n\nPatchproof-Run: {run_id}\n");
        if let Some(round) = &state.follow_up {
            message += &format!("{ROUND_TRAILER} {}\n", round.number);
        }
        if self.signs_off {
            let (name, address) = author;
            message += &format!("Signed-off-by: {name} <{address}>\n");
        }
        message
    }
}

fn is_convention(messages: &[String], follows_it: fn(&str) -> bool) -> bool {
    let count = messages
        .iter()
        .filter(|message| follows_it(message))
        .count();
    count >= MIN_COMMITS_FOR_CONVENTION && count * 4 >= messages.len() * 3
}

/// A first word such as URL or GitHub, which has another capital, is left as it is.
fn lowercase_first_letter(title: &str) -> String {
    let first_word = title.split(' ').next().unwrap_or_default();
    if first_word.chars().skip(1).any(char::is_uppercase) {
        return title.to_owned();
    }
    let mut letters = title.chars();
    match letters.next() {
        Some(first) => format!("{}{}", first.to_lowercase(), letters.as_str()),
        None => String::new(),
    }
}

/// Indents each of the model's lines that git would read as a trailer, such as Signed-off-by.
fn indent_trailers(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let is_trailer = line
            .split_once(':')
            .is_some_and(|(key, _)| key.contains('-') && !key.contains(' '));
        let indent = if is_trailer { "  " } else { "" };
        lines.push(format!("{indent}{line}"));
    }
    lines.join("\n")
}
