//! The one comment that holds the evidence for a pull request.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::{GitHub, RepoName};

const MARK: &str = "<!-- patchproof evidence -->";

impl GitHub {
    /// Edits our earlier comment, or else writes one.
    pub fn keep_comment_current(&self, repo: &RepoName, number: u64, text: &str) -> Result<()> {
        let thread = format!("/repos/{repo}/issues/{number}/comments");
        let comments: Vec<Value> = self.get_all(&format!("{thread}?per_page=100"), "read the comments")?;
        // Anyone can copy the mark, and could edit their comment again after us. An App's or an
        // Action's token may not ask who it is, and then writes as a bot.
        let me = self.get("/user")?.parse::<Value>("ask who we are").ok();
        let is_ours = |comment: &&Value| {
            let author = &comment["user"];
            comment["body"].as_str().is_some_and(|body| body.starts_with(MARK))
                && me.as_ref().map_or(author["type"] == "Bot", |me| author["login"] == me["login"])
        };
        let (method, path) = match comments.iter().find(is_ours).and_then(|comment| comment["id"].as_u64()) {
            Some(id) => (Method::PATCH, format!("/repos/{repo}/issues/comments/{id}")),
            None => (Method::POST, thread),
        };
        self.send(&method, &path, Some(&json!({"body": format!("{MARK}\n{text}")})))?
            .parse::<Value>("write the comment")
            .map(drop)
    }
}
