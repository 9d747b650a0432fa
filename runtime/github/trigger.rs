//! The record of the event on GitHub that started a run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::visible::{visible_text, without_invisible_characters};

/// Who asked for a run, and what the issue or pull request said at that moment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trigger {
    /// This is the login of the person who asked, who must have write access. A run that a failed
    /// check started has no sender.
    pub sender: Option<String>,
    pub title: String,
    pub body: String,
    /// This is the time of the last change to the issue or pull request that the sender saw.
    #[serde(rename = "at")]
    pub seen_at: Timestamp,
    /// This is the URL at which the run can be watched.
    pub link: Option<String>,
    /// This is true if a review or a check started the run. Neither asks for Patchproof by name, so
    /// it counts only on a pull request that we opened.
    #[serde(default)]
    pub is_implied: bool,
}

impl Trigger {
    /// Reads an event's `payload`. `subject` is the issue or the pull request inside it.
    pub fn from_event(payload: &Value, subject: &Value) -> Self {
        let sender = payload["sender"]["login"].as_str().unwrap_or_default();
        let title = subject["title"].as_str().unwrap_or_default();
        let body = subject["body"].as_str().unwrap_or_default();
        let updated_at = subject["updated_at"].as_str().unwrap_or_default();
        Self {
            sender: Some(sender.to_owned()),
            title: without_invisible_characters(title),
            body: visible_text(body),
            seen_at: updated_at.parse().unwrap_or_else(|_| Timestamp::now()),
            link: None,
            is_implied: false,
        }
    }
}
