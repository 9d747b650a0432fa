//! Reading a pull request's reviews, and collecting the feedback that we have not answered yet.
//!
//! Feedback becomes instructions to the model, so only people with write access can give it.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::client::GitHub;
use crate::github::comment::marker_of;
use crate::github::feedback::{Feedback, FeedbackOrigin, keys_answered_by};
use crate::github::pull_request::PullRequest;
use crate::github::repo_name::RepoName;
use crate::github::visible::visible_text;
use crate::text;

const MAX_COMMENT_BYTES: usize = 8000;
const MAX_HUNK_BYTES: usize = 1500;

impl GitHub {
    /// Returns the reviews, comments and failing checks on `pull` that we have not answered.
    ///
    /// With `retry_failed_attempts`, it includes those that an earlier run failed to address.
    /// `warn` is told of feedback that the token cannot read.
    pub fn unanswered_feedback(
        &self,
        repo: &RepoName,
        pull: &PullRequest,
        retry_failed_attempts: bool,
        warn: &dyn Fn(&str),
    ) -> Result<Vec<Feedback>> {
        let number = pull.number;
        let list = |path: String| self.get_all::<Value>(&path, None, "read the reviews");
        let inline_comments = list(format!("/repos/{repo}/pulls/{number}/comments"))?;
        let reviews = list(format!("/repos/{repo}/pulls/{number}/reviews"))?;
        let conversation = list(format!("/repos/{repo}/issues/{number}/comments"))?;

        let mut maintainers = Maintainers::new(self, repo);
        let mut answered_keys = HashSet::new();
        for comment in inline_comments.iter().chain(&conversation) {
            let Some(marker) = marker_of(comment) else {
                continue;
            };
            let Some(keys) = keys_answered_by(marker, retry_failed_attempts) else {
                continue;
            };
            // Anyone can copy a marker. It counts if we posted it, or a maintainer's token did.
            if self.is_current_user(&comment["user"])? || maintainers.has_author_of(comment)? {
                answered_keys.extend(keys);
            }
        }

        let mut items = inline_feedback(&maintainers.select_comments(&inline_comments)?);
        for review in maintainers.select_comments(&reviews)? {
            let state = review["state"].as_str();
            if matches!(state, Some("CHANGES_REQUESTED" | "COMMENTED")) {
                items.push(conversation_feedback("review", review));
            }
        }
        for comment in maintainers.select_comments(&conversation)? {
            items.push(conversation_feedback("comment", comment));
        }
        items.retain(|item| !answered_keys.contains(item.key.as_str()));

        items.extend(self.check_feedback(repo, &pull.head.sha, &answered_keys, warn)?);
        Ok(items)
    }
}

/// The people with write access to a repository. GitHub is asked once about each person.
struct Maintainers<'a> {
    github: &'a GitHub,
    repo: &'a RepoName,
    write_access_by_login: HashMap<String, bool>,
}

impl<'a> Maintainers<'a> {
    fn new(github: &'a GitHub, repo: &'a RepoName) -> Self {
        Self {
            github,
            repo,
            write_access_by_login: HashMap::new(),
        }
    }

    /// Returns whether the author of `comment` is a maintainer.
    fn has_author_of(&mut self, comment: &Value) -> Result<bool> {
        let login = author_of(comment);
        if let Some(has_access) = self.write_access_by_login.get(login) {
            return Ok(*has_access);
        }
        let has_access = self.github.has_write_access(self.repo, login)?;
        self.write_access_by_login
            .insert(login.to_owned(), has_access);
        Ok(has_access)
    }

    /// Returns those `comments` that have visible text by a maintainer, and are not Patchproof's.
    fn select_comments<'c>(&mut self, comments: &'c [Value]) -> Result<Vec<&'c Value>> {
        let mut selection = Vec::new();
        for comment in comments {
            if marker_of(comment).is_some() || text_of(comment).is_empty() {
                continue;
            }
            if self.has_author_of(comment)? {
                selection.push(comment);
            }
        }
        Ok(selection)
    }
}

/// Converts a review or a comment in the main conversation. `kind` says which of the two it is.
fn conversation_feedback(kind: &str, comment: &Value) -> Feedback {
    Feedback {
        key: key_of(kind, comment),
        origin: FeedbackOrigin::Conversation,
        label: format!("{kind} by {}", author_of(comment)),
        text: text_of(comment),
    }
}

/// Groups comments on the diff into their threads, and makes one item of feedback from each.
fn inline_feedback(comments: &[&Value]) -> Vec<Feedback> {
    let mut threads: BTreeMap<u64, Vec<&Value>> = BTreeMap::new();
    for comment in comments {
        // A reply names the first comment of its thread, whose id stands for the thread.
        let parent_id = comment["in_reply_to_id"].as_u64();
        let thread_id = parent_id.or(comment["id"].as_u64()).unwrap_or_default();
        threads.entry(thread_id).or_default().push(comment);
    }
    threads
        .iter()
        .filter_map(|(thread_id, comments)| thread_feedback(*thread_id, comments))
        .collect()
}

fn thread_feedback(thread_id: u64, comments: &[&Value]) -> Option<Feedback> {
    let first_comment = comments.first()?;
    let last_comment = comments.last()?;

    let path = first_comment["path"].as_str().unwrap_or_default();
    let label = match first_comment["line"].as_u64() {
        Some(line) => format!("comment on {path}:{line}"),
        None => format!("comment on {path}, on lines that have changed since"),
    };

    // A hunk ends with the line that the comment is on, so its end is the part to keep.
    let hunk = first_comment["diff_hunk"].as_str().unwrap_or_default();
    let hunk_start = hunk.ceil_char_boundary(hunk.len().saturating_sub(MAX_HUNK_BYTES));
    let mut paragraphs = vec![hunk[hunk_start..].to_owned()];
    for comment in comments {
        paragraphs.push(format!("{}: {}", author_of(comment), text_of(comment)));
    }

    Some(Feedback {
        // With the last comment's key, an answered thread comes up again when someone adds to it.
        key: key_of("inline", last_comment),
        origin: FeedbackOrigin::Inline(thread_id),
        label,
        text: paragraphs.join("\n\n").trim().to_owned(),
    })
}

fn key_of(kind: &str, comment: &Value) -> String {
    let id = comment["id"].as_u64().unwrap_or_default();
    format!("{kind}-{id}")
}

fn author_of(comment: &Value) -> &str {
    comment["user"]["login"].as_str().unwrap_or_default()
}

fn text_of(comment: &Value) -> String {
    let body = comment["body"].as_str().unwrap_or_default();
    text::truncate_middle(&visible_text(body), MAX_COMMENT_BYTES)
}
