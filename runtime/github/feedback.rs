//! Feedback on a pull request, and the markers that record which of it we have answered.

use serde::{Deserialize, Serialize};

const ANSWERED_PREFIX: &str = "answers ";
const FAILED_ATTEMPT_PREFIX: &str = "tried ";

/// One thing on a pull request that needs an answer: a review, a comment or a failing check.
#[derive(Clone, Serialize, Deserialize)]
pub struct Feedback {
    /// This identifies the item, as in `review-7`. The marker of our answer lists it.
    pub key: String,
    pub origin: FeedbackOrigin,
    /// This says in a few words who gave the feedback or where, as in "review by octocat".
    pub label: String,
    pub text: String,
}

/// The place that an item of feedback comes from.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackOrigin {
    /// It is a thread on a line of the diff, whose first comment has this id.
    Inline(u64),
    /// It is a review, or a comment in the main conversation.
    Conversation,
    /// It is a failing check or commit status.
    Check,
}

impl Feedback {
    /// Builds the marker for our comment that answers `items`.
    ///
    /// `is_failed_attempt` records that we tried to address them and could not. A forced follow-up
    /// takes such items up again.
    pub fn answer_marker<'a>(
        items: impl IntoIterator<Item = &'a Self>,
        is_failed_attempt: bool,
    ) -> String {
        let prefix = if is_failed_attempt {
            FAILED_ATTEMPT_PREFIX
        } else {
            ANSWERED_PREFIX
        };
        let keys: Vec<&str> = items.into_iter().map(|item| item.key.as_str()).collect();
        format!("{prefix}{}", keys.join(" "))
    }
}

/// Returns the keys of the feedback that a comment with `marker` answers, if it is an answer.
///
/// With `retry_failed_attempts`, a comment that records a failed attempt does not count as one.
pub fn keys_answered_by(marker: &str, retry_failed_attempts: bool) -> Option<Vec<&str>> {
    let keys = match marker.strip_prefix(ANSWERED_PREFIX) {
        Some(keys) => keys,
        None if retry_failed_attempts => return None,
        None => marker.strip_prefix(FAILED_ATTEMPT_PREFIX)?,
    };
    Some(keys.split(' ').collect())
}
