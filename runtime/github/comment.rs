//! Where Patchproof's comments go, and how it recognises them later.
//!
//! Each of our comments starts with a marker, a few words inside an HTML comment that GitHub does
//! not show. Finding the marker again lets us edit a comment instead of posting it twice.

use serde_json::Value;

const MARKER_START: &str = "<!-- patchproof ";
const MARKER_END: &str = " -->";

/// The place on an issue or a pull request where a comment goes.
#[derive(Clone, Copy)]
pub enum CommentThread {
    /// The comment goes into the main conversation.
    Conversation,
    /// The comment replies to the comment with this id, which is on a line of the diff.
    Inline(u64),
}

/// Builds the body of a comment that shows `text` and hides `marker`.
pub fn body_with_marker(marker: &str, text: &str) -> String {
    format!("{MARKER_START}{marker}{MARKER_END}\n{text}")
}

/// Returns whether a comment's body starts in the way that ours do.
pub fn has_marker(body: &str) -> bool {
    body.starts_with(MARKER_START)
}

/// Returns the marker of a comment, given as GitHub's JSON. Anyone can copy a marker, so it does
/// not prove who wrote the comment.
pub fn marker_of(comment: &Value) -> Option<&str> {
    let body = comment["body"].as_str()?;
    let (marker, _) = body.strip_prefix(MARKER_START)?.split_once(MARKER_END)?;
    Some(marker)
}
