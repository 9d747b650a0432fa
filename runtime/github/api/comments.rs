//! Our own comments. Each opens with a hidden mark, by which it is found again, so none is written twice.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::{GitHub, RepoName};

pub(super) const MARK_START: &str = "<!-- patchproof ";

#[derive(Clone, Copy)]
pub enum Thread {
    /// Of an issue, or a pull request's main one.
    Conversation,
    /// Beneath this comment on a line of the diff.
    Inline(u64),
}

/// The words of the mark that `comment` opens with.
pub(super) fn mark_of(comment: &Value) -> Option<&str> {
    Some(
        comment["body"]
            .as_str()?
            .strip_prefix(MARK_START)?
            .split_once(" -->")?
            .0,
    )
}

impl GitHub {
    /// Edits our comment that has `mark`, or else writes it.
    pub fn keep_comment_current(
        &self,
        repo: &RepoName,
        number: u64,
        thread: Thread,
        mark: &str,
        text: &str,
    ) -> Result<()> {
        let kind = if matches!(thread, Thread::Conversation) {
            "issues"
        } else {
            "pulls"
        };
        let (list, body) = (
            format!("/repos/{repo}/{kind}/{number}/comments"),
            format!("{MARK_START}{mark} -->\n{text}"),
        );
        let written = self.persistently(|| {
            let comments: Vec<Value> = self.get_all(&list, None, "read the comments")?;
            let mut own = None;
            for comment in comments
                .iter()
                .filter(|comment| mark_of(comment) == Some(mark))
            {
                own = own.or(self
                    .is_ours(comment)?
                    .then(|| comment["id"].as_u64())
                    .flatten());
            }
            let (method, path) = match (own, thread) {
                (Some(id), _) => (Method::PATCH, format!("/repos/{repo}/{kind}/comments/{id}")),
                (None, Thread::Conversation) => (Method::POST, list.clone()),
                (None, Thread::Inline(top)) => (Method::POST, format!("{list}/{top}/replies")),
            };
            self.send(&method, &path, Some(&json!({"body": body})))
        });
        written?.parse::<Value>("write the comment").map(drop)
    }

    /// Anyone can copy a mark.
    pub(super) fn is_ours(&self, comment: &Value) -> Result<bool> {
        self.is_us(&comment["user"])
    }

    /// A token that may not ask who it is, an App's or an Action's, writes as a bot.
    pub(super) fn is_us(&self, author: &Value) -> Result<bool> {
        Ok(self
            .login()?
            .map_or(author["type"] == "Bot", |login| author["login"] == login))
    }

    pub fn login(&self) -> Result<Option<&str>> {
        if self.login.get().is_none() {
            let response = self.get("/user")?;
            let is_refused =
                response.status.is_client_error() && response.rate_limit_wait(0).is_none();
            let me: Value = if is_refused {
                Value::Null
            } else {
                response.parse("ask who we are")?
            };
            self.login
                .get_or_init(|| me["login"].as_str().map(String::from));
        }
        Ok(self.login.get().and_then(Option::as_deref))
    }
}
