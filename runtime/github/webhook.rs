//! Deciding whether a webhook event from GitHub asks for a run.

use serde_json::Value;

use super::comment::marker_of;
use super::pull_request::topic_of_our_branch;
use super::repo_name::RepoName;
use super::trigger::Trigger;

const SLASH_COMMAND: &str = "/patchproof";

/// The explanation of why an event starts no run.
type IgnoreReason = &'static str;

const NOT_OUR_PULL_REQUEST: IgnoreReason = "it is not our pull request";

/// The run that a webhook event asks for. Whether its sender may do so is not checked here.
pub struct WebhookRequest {
    pub repo: RepoName,
    /// This is the number of the issue or the pull request.
    pub number: u64,
    /// This is true if the run is to answer feedback on a pull request, and not to solve an issue.
    pub is_follow_up: bool,
    /// This is true for a review that only comments and has no text. GitHub sends one for every
    /// reply in a thread on the diff, including our replies.
    pub is_empty_review: bool,
    pub trigger: Trigger,
}

impl WebhookRequest {
    /// Interprets the `payload` of the event called `event`. `trigger_label` is the label that
    /// starts a run when it is put on an issue. The error says why the event starts nothing.
    pub fn from_event(
        event: &str,
        payload: &Value,
        trigger_label: &str,
    ) -> Result<Self, IgnoreReason> {
        let action = payload["action"].as_str().unwrap_or_default();
        let is_check = matches!(event, "check_run" | "check_suite" | "workflow_run");
        let subject = match (event, action) {
            ("issues", "labeled") => labelled_issue(payload, trigger_label)?,
            ("issue_comment", "created") => issue_with_command(payload)?,
            ("pull_request_review", "submitted") | ("pull_request_review_comment", "created") => {
                reviewed_pull_request(payload)?
            }
            (_, "completed") if is_check => failing_pull_request(payload, &payload[event])?,
            _ => return Err("nothing follows from this event"),
        };

        if !is_check && payload["sender"]["type"] == "Bot" {
            return Err("a bot sent it");
        }
        if subject["state"] == "closed" {
            return Err("it is closed");
        }
        let (repo, number) =
            repo_and_number(payload, subject).ok_or("it names no repository or no number")?;

        let mut trigger = Trigger::from_event(payload, subject);
        trigger.is_implied = !matches!(event, "issues" | "issue_comment");
        if is_check {
            trigger.sender = None;
        }
        // A comment on a pull request arrives as a comment on an issue that has this field.
        let is_comment_on_pull_request = payload["issue"]["pull_request"].is_object();
        Ok(Self {
            repo,
            number,
            is_follow_up: trigger.is_implied || is_comment_on_pull_request,
            is_empty_review: is_empty_review(&payload["review"]),
            trigger,
        })
    }
}

/// Returns the issue, if the label that was put on it is `trigger_label`.
fn labelled_issue<'a>(payload: &'a Value, trigger_label: &str) -> Result<&'a Value, IgnoreReason> {
    let label = payload["label"]["name"].as_str().unwrap_or_default();
    if label.to_lowercase() != trigger_label.to_lowercase() {
        return Err("it is another label");
    }
    Ok(&payload["issue"])
}

/// Returns the issue or pull request, if the new comment on it starts with our command.
fn issue_with_command(payload: &Value) -> Result<&Value, IgnoreReason> {
    let body = payload["comment"]["body"].as_str().unwrap_or_default();
    let first_word = body.split_whitespace().next().unwrap_or_default();
    if !first_word.eq_ignore_ascii_case(SLASH_COMMAND) {
        return Err("the comment does not start with /patchproof");
    }
    Ok(&payload["issue"])
}

/// Returns the pull request, if it is ours and the review or review comment needs an answer.
fn reviewed_pull_request(payload: &Value) -> Result<&Value, IgnoreReason> {
    let pull = &payload["pull_request"];
    if !is_from_our_branch(pull) {
        return Err(NOT_OUR_PULL_REQUEST);
    }
    if marker_of(&payload["comment"]).is_some() {
        return Err("it is our own comment");
    }
    let state = payload["review"]["state"].as_str().unwrap_or_default();
    if state.eq_ignore_ascii_case("approved") {
        return Err("the review approves");
    }
    Ok(pull)
}

/// Returns the pull request of ours on which `check` ran, if the check failed.
fn failing_pull_request<'a>(payload: &Value, check: &'a Value) -> Result<&'a Value, IgnoreReason> {
    if !matches!(check["conclusion"].as_str(), Some("failure" | "timed_out")) {
        return Err("the check did not fail");
    }
    for pull in check["pull_requests"].as_array().into_iter().flatten() {
        // The list also has pull requests from this branch into other repositories.
        let base_repo_id = pull["base"]["repo"]["id"].as_u64();
        let is_into_this_repo = base_repo_id.is_none_or(|id| payload["repository"]["id"] == id);
        if is_into_this_repo && is_from_our_branch(pull) {
            return Ok(pull);
        }
    }
    Err(NOT_OUR_PULL_REQUEST)
}

fn is_from_our_branch(pull: &Value) -> bool {
    let branch = pull["head"]["ref"].as_str().unwrap_or_default();
    topic_of_our_branch(branch).is_some()
}

fn is_empty_review(review: &Value) -> bool {
    let body = review["body"].as_str().unwrap_or_default();
    review["state"] == "commented" && body.is_empty()
}

fn repo_and_number(payload: &Value, subject: &Value) -> Option<(RepoName, u64)> {
    let repo = payload["repository"]["full_name"].as_str()?.parse().ok()?;
    let number = subject["number"].as_i64()?;
    (number > 0).then_some((repo, number.cast_unsigned()))
}
