//! What an event from GitHub asks for, if anything.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::comments::mark_of;
use super::visible::without_invisible_characters;
use super::{RepoName, visible_text};

/// Of every branch that Patchproof makes.
pub const BRANCH_PREFIX: &str = "patchproof/";
const COMMAND: &str = "/patchproof";

/// Who asked for a run, and what they saw.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trigger {
    /// Must have write access. A failed check has none.
    pub sender: Option<String>,
    pub title: String,
    pub body: String,
    pub at: Timestamp,
    /// Where the run can be watched.
    pub link: Option<String>,
    /// A review or a check asks for nothing in words, so it counts only on a pull request that we opened.
    #[serde(default)]
    pub is_implied: bool,
}

pub struct Summons {
    pub repo: RepoName,
    pub number: u64,
    pub follow_up: bool,
    /// A reply in a thread also arrives as a review without words, and may be our own.
    pub is_wordless_review: bool,
    pub trigger: Trigger,
}

impl Trigger {
    /// `subject` is the event's issue or pull request.
    pub fn of(payload: &Value, subject: &Value) -> Self {
        Self {
            sender: Some(
                payload["sender"]["login"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            title: without_invisible_characters(subject["title"].as_str().unwrap_or_default()),
            body: visible_text(subject["body"].as_str().unwrap_or_default()),
            at: subject["updated_at"]
                .as_str()
                .and_then(|time| time.parse().ok())
                .unwrap_or_else(Timestamp::now),
            link: None,
            is_implied: false,
        }
    }
}

fn is_ours(pull: &&Value) -> bool {
    pull["head"]["ref"]
        .as_str()
        .is_some_and(|branch| branch.starts_with(BRANCH_PREFIX))
}

impl Summons {
    /// The error says why the event starts nothing.
    pub fn of(event: &str, payload: &Value, label: &str) -> Result<Self, &'static str> {
        let only_if = |holds: bool, otherwise: &'static str| holds.then_some(()).ok_or(otherwise);
        let (issue, pull, review) = (
            &payload["issue"],
            &payload["pull_request"],
            &payload["review"],
        );
        let (subject, is_check) = match (event, payload["action"].as_str().unwrap_or_default()) {
            ("issues", "labeled") => {
                let name = payload["label"]["name"].as_str().unwrap_or_default();
                only_if(
                    name.to_lowercase() == label.to_lowercase(),
                    "it is another label",
                )
                .map(|()| (issue, false))?
            }
            ("issue_comment", "created") => {
                let first_word = payload["comment"]["body"]
                    .as_str()
                    .and_then(|body| body.split_whitespace().next());
                let is_command = first_word.is_some_and(|word| word.eq_ignore_ascii_case(COMMAND));
                only_if(is_command, "the comment does not start with /patchproof")
                    .map(|()| (issue, false))?
            }
            ("pull_request_review", "submitted") | ("pull_request_review_comment", "created") => {
                only_if(is_ours(&pull), "it is not our pull request")?;
                only_if(
                    mark_of(&payload["comment"]).is_none(),
                    "it is our own comment",
                )?;
                let approves = review["state"]
                    .as_str()
                    .is_some_and(|state| state.eq_ignore_ascii_case("approved"));
                only_if(!approves, "the review approves").map(|()| (pull, false))?
            }
            ("check_run" | "check_suite" | "workflow_run", "completed") => {
                let check = &payload[event];
                only_if(
                    matches!(check["conclusion"].as_str(), Some("failure" | "timed_out")),
                    "the check did not fail",
                )?;
                // The list also has other repositories' pull requests from this branch.
                let is_here = |pull: &&Value| {
                    pull["base"]["repo"]["id"]
                        .as_u64()
                        .is_none_or(|id| payload["repository"]["id"] == id)
                };
                let mut pulls = check["pull_requests"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(is_here);
                (
                    pulls.find(is_ours).ok_or("it is not our pull request")?,
                    true,
                )
            }
            _ => return Err("nothing follows from this event"),
        };
        only_if(
            is_check || payload["sender"]["type"] != "Bot",
            "a bot sent it",
        )?;
        only_if(subject["state"] != "closed", "it is closed")?;
        let repo = payload["repository"]["full_name"]
            .as_str()
            .and_then(|name| name.parse().ok());
        let number = subject["number"].as_i64().filter(|number| *number > 0);
        let (repo, number) = repo
            .zip(number)
            .ok_or("it names no repository or no number")?;
        let mut trigger = Trigger::of(payload, subject);
        trigger.sender.take_if(|_| is_check);
        trigger.is_implied = !event.starts_with("issue");
        Ok(Self {
            repo,
            number: number.cast_unsigned(),
            follow_up: trigger.is_implied || issue["pull_request"].is_object(),
            is_wordless_review: review["body"].as_str().is_none_or(str::is_empty)
                && review["state"] == "commented",
            trigger,
        })
    }
}
