//! A commit's subject and trailers, as the repository's settings or else its history ask for them.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::preflight::Site;
use super::pull_request;
use super::state::State;
use crate::config::{CommitStyle, RepositorySettings};
use crate::github::inert;
use crate::text::pattern;
use crate::workspace::Tree;

pub const ROUND_TRAILER: &str = "Patchproof-Round:";
const COMMITS_READ: usize = 20;
const FEWEST_FOR_A_HABIT: usize = 3;

static CONVENTIONAL: LazyLock<Regex> =
    pattern!(r"^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)\n]*\))?!?: ");

pub struct Style {
    subject: String,
    sign_off: bool,
}

impl Style {
    pub fn of(site: &Site, base: &Tree) -> Result<Self> {
        let CommitStyle { subject, sign_off } = RepositorySettings::read(base)?.commit;
        let messages = site.objects.messages(site.base, None, COMMITS_READ)?;
        let is_habit = |follows: fn(&str) -> bool| {
            let count = messages.iter().filter(|message| follows(message)).count();
            count >= FEWEST_FOR_A_HABIT && count * 4 >= messages.len() * 3
        };
        let usual = if is_habit(|message| CONVENTIONAL.is_match(message)) {
            "fix: {lowercase_title}"
        } else {
            "{title}"
        };
        Ok(Self {
            subject: subject.unwrap_or(usual.into()),
            sign_off: sign_off
                .unwrap_or_else(|| is_habit(|message| message.contains("\nSigned-off-by: "))),
        })
    }

    /// Also the pull request's title, which a squash merge makes the subject.
    pub fn subject(&self, state: &State) -> String {
        static NAME: LazyLock<Regex> = pattern!(r"\{(title|lowercase_title|issue)\}");
        let title = pull_request::title(state);
        let title = if self.subject == "{title}" {
            title.as_str().into()
        } else {
            CONVENTIONAL.replace(&title, "")
        };
        let mut letters = title.chars();
        // A word such as URL or GitHub keeps its capital.
        let is_plain = !title
            .split(' ')
            .next()
            .unwrap_or_default()
            .chars()
            .skip(1)
            .any(char::is_uppercase);
        let first = letters.next().map(|first| {
            if is_plain {
                first.to_lowercase().collect()
            } else {
                String::from(first)
            }
        });
        let lowercase = first.unwrap_or_default() + letters.as_str();
        let value = |found: &regex::Captures| match &found[1] {
            "title" => title.to_string(),
            "lowercase_title" => lowercase.clone(),
            _ => state
                .issue
                .number
                .map(|number| number.to_string())
                .unwrap_or_default(),
        };
        NAME.replace_all(&self.subject, value).into_owned()
    }

    pub fn message(
        &self,
        state: &State,
        run_id: &str,
        (name, address): &(String, String),
    ) -> String {
        // Indented, so that no line of the model's reads as a trailer such as Signed-off-by.
        let summary = inert::plain(&pull_request::summary(state));
        let is_trailer = |line: &str| {
            line.split_once(':')
                .is_some_and(|(key, _)| key.contains('-') && !key.contains(' '))
        };
        let lines: Vec<_> = summary
            .lines()
            .map(|line| format!("{}{line}", if is_trailer(line) { "  " } else { "" }))
            .collect();
        let mut message = format!(
            "{}\n\n{}\n\nPatchproof-Run: {run_id}\n",
            self.subject(state),
            lines.join("\n")
        );
        message.extend(
            state
                .follow_up
                .as_ref()
                .map(|round| format!("{ROUND_TRAILER} {}\n", round.number)),
        );
        message.extend(
            self.sign_off
                .then(|| format!("Signed-off-by: {name} <{address}>\n")),
        );
        message
    }
}
