//! An issue with its comments, holding only what a person reading it would see.

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::comments::MARK_START;
use super::{GitHub, RepoName, Trigger, visible_text};
use crate::failure::Kind;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Issue {
    /// `None` for an issue read from a file.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    pub closed: bool,
    pub comments: Vec<Comment>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    /// Whether the author has a role in the repository.
    pub maintainer: bool,
    pub body: String,
    #[serde(default)]
    pub updated: Option<Timestamp>,
}

#[derive(Deserialize)]
struct WireIssue {
    number: u64,
    title: String,
    body: Option<String>,
    state: Option<String>,
    html_url: Option<String>,
    repository_url: Option<String>,
    pull_request: Option<Value>,
}

#[derive(Deserialize)]
struct WireComment {
    body: Option<String>,
    #[serde(default)]
    user: Value,
    author_association: Option<String>,
    updated_at: Option<String>,
}

impl Issue {
    /// As whoever asked for the run saw it. An earlier form of a comment cannot be had, so one that a
    /// stranger has written or edited since is left out.
    pub fn seen_by(mut self, trigger: &Trigger) -> Self {
        self.comments.retain(|comment| {
            comment.maintainer || comment.updated.is_none_or(|time| time <= trigger.at)
        });
        Self {
            title: trigger.title.clone(),
            body: trigger.body.clone(),
            ..self
        }
    }

    /// The first line that is not blank is the title, with or without a heading's `#`.
    pub fn from_text(text: &str) -> Option<Self> {
        let text = visible_text(text);
        let (title, body) = text.split_once('\n').unwrap_or((&text, ""));
        let title = title
            .trim_start_matches('#')
            .strip_prefix(' ')
            .unwrap_or(title)
            .trim();
        (!title.is_empty()).then(|| Self {
            title: title.into(),
            body: body.trim().into(),
            ..Self::default()
        })
    }
}

impl GitHub {
    pub fn issue(&self, repo: &RepoName, number: u64) -> Result<Issue> {
        let path = format!("/repos/{repo}/issues/{number}");
        let wire: WireIssue = self
            .get(&path)?
            .parse(&format!("read the issue {repo}#{number}"))?;
        if wire.pull_request.is_some() {
            let message = format!("{repo}#{number} is a pull request, not an issue");
            return Err(
                Kind::Declined.error(message, "Pass the number of the issue that it is about.")
            );
        }
        let home = wire
            .repository_url
            .as_deref()
            .and_then(RepoName::from_remote_url);
        if wire.number != number || home.is_some_and(|home| !home.is(repo)) {
            let message = format!(
                "{repo}#{number} was moved to {}",
                wire.html_url.as_deref().unwrap_or("another place")
            );
            return Err(Kind::Declined.error(message, "Run again with the issue's new URL."));
        }

        let comments = self.get_all(
            &format!("{path}/comments"),
            None,
            "read the issue's comments",
        )?;
        let comments = comments.into_iter().map(|wire: WireComment| Comment {
            author: wire.user["login"].as_str().unwrap_or("a deleted user").to_owned(),
            maintainer: matches!(wire.author_association.as_deref(), Some("OWNER" | "MEMBER" | "COLLABORATOR"))
                // Our own comments are a model's words, whoever's token posted them.
                && !wire.body.as_ref().is_some_and(|body| body.starts_with(MARK_START)),
            updated: wire.updated_at.and_then(|time| time.parse().ok()),
            body: visible_text(&wire.body.unwrap_or_default()),
        });
        Ok(Issue {
            number: Some(number),
            title: super::visible::without_invisible_characters(&wire.title),
            body: visible_text(&wire.body.unwrap_or_default()),
            closed: wire.state.as_deref() == Some("closed"),
            comments: comments.collect(),
        })
    }
}
