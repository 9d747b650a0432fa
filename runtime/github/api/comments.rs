//! Posting and editing our comments on issues and pull requests.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::client::GitHub;
use crate::github::comment::{CommentThread, body_with_marker, marker_of};
use crate::github::repo_name::RepoName;

impl GitHub {
    /// Makes our comment with `marker` on the issue or pull request `number` say `text`. It edits
    /// that comment if it exists, and otherwise posts it to `thread`.
    pub fn upsert_comment(
        &self,
        repo: &RepoName,
        number: u64,
        thread: CommentThread,
        marker: &str,
        text: &str,
    ) -> Result<()> {
        // The API treats a pull request's main conversation as that of an issue.
        let resource = match thread {
            CommentThread::Conversation => format!("/repos/{repo}/issues"),
            CommentThread::Inline(_) => format!("/repos/{repo}/pulls"),
        };
        let list_path = format!("{resource}/{number}/comments");
        let post_path = match thread {
            CommentThread::Conversation => list_path.clone(),
            CommentThread::Inline(first_comment_id) => {
                format!("{list_path}/{first_comment_id}/replies")
            }
        };
        let body = json!({"body": body_with_marker(marker, text)});

        // Every attempt looks for the comment again, since one that failed may have posted it.
        let response = self.transport.retry_with_preparation(
            || self.find_our_comment(&list_path, marker),
            |existing_id| match existing_id {
                Some(id) => {
                    let edit_path = format!("{resource}/comments/{id}");
                    self.send(&Method::PATCH, &edit_path, Some(&body))
                }
                None => self.send(&Method::POST, &post_path, Some(&body)),
            },
        )?;
        response.ensure_success("write the comment")
    }

    /// Returns the id of our first comment with `marker` in the list at `list_path`.
    fn find_our_comment(&self, list_path: &str, marker: &str) -> Result<Option<u64>> {
        let comments: Vec<Value> = self.get_all(list_path, None, "read the comments")?;
        for comment in &comments {
            // Anyone can copy a marker, so the author is checked too.
            if marker_of(comment) == Some(marker)
                && self.is_current_user(&comment["user"])?
                && let Some(id) = comment["id"].as_u64()
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
