//! Writes a commit's message in the repository's style.

use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};

use super::report;
use super::requirements::{Requirement, Violation, check_patterns, of_kind, weight};
use crate::config::RepositorySettings;
use crate::github::{RuleKind, inert};
use crate::run::{Run, RunRepository, State};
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
/// These are tried if a ruleset refuses the usual subject.
const OTHER_SUBJECTS: [&str; 4] = [
    PLAIN_SUBJECT,
    CONVENTIONAL_SUBJECT,
    "fix: {title}",
    "Fix: {lowercase_title}",
];
/// These are tried too if the issue has a number. None of them closes the issue.
const SUBJECTS_WITH_ISSUE: [&str; 3] = [
    "{title} (#{issue})",
    "fix: {lowercase_title} (#{issue})",
    "#{issue} {title}",
];
/// This stands in if a ruleset refuses both the model's title and the issue's.
const GENERIC_TITLE: &str = "Fix the reported problem";
const MESSAGE_HINT: &str = "Set `subject` or `sign_off` under [commit] in the base branch's \
                            patchproof.toml, or pass --no-pr to get only the patch.";

/// Matches a prefix of Conventional Commits, such as `fix(parser): `.
static CONVENTIONAL_PREFIX: LazyLock<Regex> =
    pattern!(r"^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)\n]*\))?!?: ");

/// How the repository wants its commit messages.
pub struct CommitFormat {
    /// The subject, with placeholders for `{title}`, `{lowercase_title}` and `{issue}`.
    subject_template: String,
    signs_off: bool,
    /// What the settings have fixed is not changed to suit a ruleset.
    is_subject_configured: bool,
    is_sign_off_configured: bool,
}

/// A commit's message, and the rules that it breaks.
pub struct Message {
    pub text: String,
    pub violations: Vec<Violation>,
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
            is_subject_configured: configured.subject.is_some(),
            is_sign_off_configured: configured.sign_off.is_some(),
            subject_template: configured.subject.unwrap_or(inferred_subject.into()),
            signs_off: configured.sign_off.unwrap_or(inferred_sign_off),
        })
    }

    /// Writes the usual subject. It is the pull request's title too, as a squash merge takes that.
    pub fn subject(&self, state: &State) -> String {
        fill_subject(&self.subject_template, &report::title(state), state)
    }

    /// Writes the whole message, in the usual way unless another breaks fewer `requirements`.
    ///
    /// `author` is the name and the email address for a sign-off.
    pub fn best_message(
        &self,
        run: &Run,
        author: &(String, String),
        requirements: &[Requirement],
    ) -> Message {
        let write = |subject: &str, signs_off: bool| {
            let text = message(subject, &run.state, run.id(), signs_off.then_some(author));
            let kind = RuleKind::CommitMessagePattern;
            let violations = check_patterns(
                requirements,
                kind,
                "a commit's message",
                &text,
                MESSAGE_HINT,
            );
            Message { text, violations }
        };

        let mut best = write(&self.subject(&run.state), self.signs_off);
        for subject in self.possible_subjects(&run.state, requirements) {
            for signs_off in [
                self.signs_off,
                self.signs_off || !self.is_sign_off_configured,
            ] {
                let other = write(&subject, signs_off);
                if weight(&other.violations) < weight(&best.violations) {
                    best = other;
                }
            }
        }
        best
    }

    /// Lists the subjects from the best to the worst. Some need no title from the model, so what is
    /// found to fit before the model has worked is still there afterwards.
    fn possible_subjects(&self, state: &State, requirements: &[Requirement]) -> Vec<String> {
        let mut templates = vec![self.subject_template.clone()];
        if !self.is_subject_configured {
            templates.extend(OTHER_SUBJECTS.map(String::from));
            if state.issue.number.is_some() {
                templates.extend(SUBJECTS_WITH_ISSUE.map(String::from));
            }
            // A prefix such as `PROJ-` is the start of a ticket's name, which we do not know.
            let prefixes = of_kind(requirements, RuleKind::CommitMessagePattern)
                .filter_map(|requirement| requirement.rule.required_prefix())
                .filter(|prefix| !prefix.ends_with(['-', '#', '(', '[']));
            templates.extend(prefixes.map(|prefix| format!("{} {{title}}", prefix.trim_end())));
        }

        let issue_title = inert::plain(&report::issue_title(state));
        let titles = [
            report::title(state),
            issue_title,
            report::title_without_review(state),
            GENERIC_TITLE.to_owned(),
        ];
        let mut subjects = Vec::new();
        for title in &titles {
            let fill = |template: &String| fill_subject(template, title, state);
            subjects.extend(templates.iter().map(fill));
        }
        subjects
    }
}

fn fill_subject(template: &str, title: &str, state: &State) -> String {
    static PLACEHOLDER: LazyLock<Regex> = pattern!(r"\{(title|lowercase_title|issue)\}");

    let mut title = title.to_owned();
    // The template may bring a prefix, and the model's must not double it.
    if template != PLAIN_SUBJECT {
        title = CONVENTIONAL_PREFIX.replace(&title, "").into_owned();
    }
    let value = |placeholder: &Captures| match (&placeholder[1], state.issue.number) {
        ("title", _) => title.clone(),
        ("lowercase_title", _) => lowercase_first_letter(&title),
        (_, Some(number)) => number.to_string(),
        (_, None) => String::new(),
    };
    PLACEHOLDER.replace_all(template, value).into_owned()
}

/// `signer` is the name and the email address for a sign-off, if there is to be one.
fn message(
    subject: &str,
    state: &State,
    run_id: &str,
    signer: Option<&(String, String)>,
) -> String {
    let body = indent_trailers(&inert::plain(&report::summary(state)));
    let mut message = format!("{subject}\n\n{body}\n\nPatchproof-Run: {run_id}\n");
    if let Some(round) = &state.follow_up {
        message += &format!("{ROUND_TRAILER} {}\n", round.number);
    }
    if let Some((name, address)) = signer {
        message += &format!("Signed-off-by: {name} <{address}>\n");
    }
    message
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
