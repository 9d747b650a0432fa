//! An issue with its comments.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::trigger::Trigger;
use super::visible::visible_text;

/// The issue that a run works on. It holds only text that a person reading it would see.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Issue {
    /// An issue that was read from a file has no number.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    #[serde(rename = "closed")]
    pub is_closed: bool,
    pub comments: Vec<Comment>,
}

/// A comment on an issue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    /// This is true if the author may write to the repository, and Patchproof did not write it.
    #[serde(rename = "maintainer")]
    pub is_by_maintainer: bool,
    pub body: String,
    /// This is when the comment was written or last edited.
    #[serde(default, rename = "updated")]
    pub updated_at: Option<Timestamp>,
}

impl Issue {
    /// Reads an issue from the text of a file, or returns `None` if that has no title.
    ///
    /// The first line that is not blank is the title, and may be written as a Markdown heading.
    pub fn from_text(text: &str) -> Option<Self> {
        let text = visible_text(text);
        let (first_line, body) = text.split_once('\n').unwrap_or((&text, ""));
        let heading = first_line.trim_start_matches('#').strip_prefix(' ');
        let title = heading.unwrap_or(first_line).trim();
        if title.is_empty() {
            return None;
        }
        Some(Self {
            title: title.into(),
            body: body.trim().into(),
            ..Self::default()
        })
    }

    /// Returns the issue as the person who triggered the run saw it, so that nobody can slip in
    /// other instructions afterwards.
    ///
    /// GitHub does not give us a comment's earlier text. So a comment that has been written or
    /// edited since is left out, unless it is by a maintainer.
    pub fn at_time_of(mut self, trigger: &Trigger) -> Self {
        self.title = trigger.title.clone();
        self.body = trigger.body.clone();
        self.comments.retain(|comment| {
            let is_newer = comment
                .updated_at
                .is_some_and(|time| time > trigger.seen_at);
            comment.is_by_maintainer || !is_newer
        });
        self
    }
}
