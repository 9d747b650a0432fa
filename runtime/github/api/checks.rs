//! Reading a commit's failing checks and statuses, with the end of each job's log.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::client::GitHub;
use super::transport::REQUEST_TIMEOUT;
use crate::github::feedback::{Feedback, FeedbackOrigin};
use crate::github::repo_name::RepoName;
use crate::github::visible::{visible_text, without_invisible_characters};
use crate::text::{self, pattern};

const MAX_CHECKS: usize = 10;
const MAX_NAME_BYTES: usize = 100;
const MAX_OUTPUT_BYTES: usize = 4000;
const MAX_LOG_EXCERPT_BYTES: usize = 12_000;
/// At least this much of a log's end is searched for its last error.
const MIN_LOG_TAIL_BYTES: usize = 1 << 20;

/// A failure that CI has reported on a commit, in either of GitHub's two ways.
struct FailingCheck {
    /// This is "check" for a check run, and "status" for a commit status, which is the older way.
    key_prefix: &'static str,
    is_actions_job: bool,
    json: Value,
}

impl GitHub {
    /// Returns the failing checks of `commit` as feedback, except for those in `answered_keys`.
    pub(super) fn check_feedback(
        &self,
        repo: &RepoName,
        commit: &str,
        answered_keys: &HashSet<&str>,
    ) -> Result<Vec<Feedback>> {
        let mut items = Vec::new();
        for check in self.list_failing_checks(repo, commit)? {
            if items.len() == MAX_CHECKS {
                break;
            }
            let id = check.json["id"].as_u64().unwrap_or_default();
            let key = format!("{}-{id}", check.key_prefix);
            if answered_keys.contains(key.as_str()) {
                continue;
            }

            // A job of GitHub Actions has the same id as its check run.
            let log = if check.is_actions_job {
                self.job_log_excerpt(repo, id)?.unwrap_or_default()
            } else {
                String::new()
            };
            let text = format!("{}\n{log}", output_of(&check.json));
            items.push(Feedback {
                key,
                origin: FeedbackOrigin::Check,
                label: format!("failing check {}", name_of(&check.json)),
                text: text.trim().to_owned(),
            });
        }
        Ok(items)
    }

    fn list_failing_checks(&self, repo: &RepoName, commit: &str) -> Result<Vec<FailingCheck>> {
        let list = |endpoint: &str, list_key| {
            let path = format!("/repos/{repo}/commits/{commit}/{endpoint}");
            self.get_all::<Value>(&path, Some(list_key), "read the checks")
        };
        let check_runs = list("check-runs", "check_runs")?;
        let statuses = match list("status", "statuses") {
            Ok(statuses) => statuses,
            // Some tokens may read check runs but not statuses, so only an interrupt is an error.
            Err(_) => {
                self.transport.network.interrupt.check()?;
                Vec::new()
            }
        };

        let mut checks = Vec::new();
        for check_run in check_runs {
            let conclusion = check_run["conclusion"].as_str();
            if matches!(conclusion, Some("failure" | "timed_out")) {
                let app = check_run["app"]["slug"].as_str();
                checks.push(FailingCheck {
                    key_prefix: "check",
                    is_actions_job: matches!(app, None | Some("github-actions")),
                    json: check_run,
                });
            }
        }
        for status in statuses {
            if matches!(status["state"].as_str(), Some("failure" | "error")) {
                checks.push(FailingCheck {
                    key_prefix: "status",
                    is_actions_job: false,
                    json: status,
                });
            }
        }
        Ok(checks)
    }

    /// Returns the part of a job's log that ends with its last error, or `None` if the log has
    /// expired or cannot be downloaded.
    fn job_log_excerpt(&self, repo: &RepoName, job_id: u64) -> Result<Option<String>> {
        // A log may be huge, so it is streamed with the plain HTTP client. GitHub redirects to
        // another server, to which that client does not pass the token on.
        let network = &self.transport.network;
        let api_url = &self.access.api_url;
        let mut request = network
            .client()?
            .get(format!("{api_url}/repos/{repo}/actions/jobs/{job_id}/logs"))
            .header("x-github-api-version", "2022-11-28")
            .timeout(REQUEST_TIMEOUT);
        if let Some(token) = self.token()? {
            request = request.bearer_auth(token.expose());
        }

        let log_tail = network.block_on(download_log_tail(request))?;
        Ok(log_tail.map(|bytes| excerpt_up_to_last_error(&String::from_utf8_lossy(&bytes))))
    }
}

/// A check run has a `name`, and a status has a `context`.
fn name_of(check: &Value) -> String {
    let name = check["name"].as_str().or(check["context"].as_str());
    text::first_line(name.unwrap_or_default(), MAX_NAME_BYTES)
}

/// A check run has an `output`, and a status has a `description`.
fn output_of(check: &Value) -> String {
    let fields = [
        &check["output"]["title"],
        &check["output"]["summary"],
        &check["output"]["text"],
        &check["description"],
    ];
    let parts: Vec<&str> = fields.into_iter().filter_map(Value::as_str).collect();
    text::truncate_middle(&visible_text(&parts.join("\n")), MAX_OUTPUT_BYTES)
}

/// Downloads a log, and keeps only its end. If the download breaks off, what has arrived is used.
async fn download_log_tail(request: reqwest::RequestBuilder) -> Option<Vec<u8>> {
    let mut response = request.send().await.ok()?.error_for_status().ok()?;
    let mut tail = Vec::new();
    while let Ok(Some(chunk)) = response.chunk().await {
        tail.extend(chunk);
        // Letting the buffer double before it is cut avoids moving it for every chunk.
        if tail.len() > 2 * MIN_LOG_TAIL_BYTES {
            tail.drain(..tail.len() - MIN_LOG_TAIL_BYTES);
        }
    }
    Some(tail)
}

/// Returns the end of `log`, without what follows its last error, which is only the job's cleanup.
fn excerpt_up_to_last_error(log: &str) -> String {
    static TIMESTAMP_OR_COLOUR: LazyLock<Regex> =
        pattern!(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*m");
    let log = without_invisible_characters(&TIMESTAMP_OR_COLOUR.replace_all(log, ""));

    let end = end_of_last_error_line(&log).unwrap_or(log.len());
    let start = log.ceil_char_boundary(end.saturating_sub(MAX_LOG_EXCERPT_BYTES));
    log[start..end].to_owned()
}

fn end_of_last_error_line(log: &str) -> Option<usize> {
    let error_start = log.rfind("##[error]")?;
    let error_length = log[error_start..].find('\n')?;
    Some(error_start + error_length)
}
