//! Reading a commit's failing checks and statuses, with the end of each job's log.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;

use super::client::GitHub;
use crate::github::feedback::{Feedback, FeedbackOrigin};
use crate::github::repo_name::RepoName;
use crate::github::visible::visible_text;
use crate::text;

const MAX_CHECKS: usize = 10;
const MAX_NAME_BYTES: usize = 100;
const MAX_OUTPUT_BYTES: usize = 4000;
const READ_CHECKS: &str = "read the checks";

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
        warn: &dyn Fn(&str),
    ) -> Result<Vec<Feedback>> {
        let mut items = Vec::new();
        for check in self.list_failing_checks(repo, commit, warn)? {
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
                self.job_log_excerpt(repo, id)?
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

    fn list_failing_checks(
        &self,
        repo: &RepoName,
        commit: &str,
        warn: &dyn Fn(&str),
    ) -> Result<Vec<FailingCheck>> {
        let check_runs = self.list_check_runs(repo, commit, warn)?;
        let status_path = format!("/repos/{repo}/commits/{commit}/status");
        let statuses = match self.get_all::<Value>(&status_path, Some("statuses"), READ_CHECKS) {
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

    /// A fine-grained token cannot read check runs. The jobs of GitHub Actions then stand in.
    fn list_check_runs(
        &self,
        repo: &RepoName,
        commit: &str,
        warn: &dyn Fn(&str),
    ) -> Result<Vec<Value>> {
        let path = format!("/repos/{repo}/commits/{commit}/check-runs");
        if let Some(check_runs) = self.get_all_if_offered(&path, Some("check_runs"), READ_CHECKS)? {
            return Ok(check_runs);
        }

        let jobs = self.list_jobs(repo, commit)?;
        warn(match jobs {
            Some(_) => "The token cannot read checks, so only those of GitHub Actions are seen.",
            None => {
                "The token can read neither checks nor actions, so failing checks are not seen."
            }
        });
        Ok(jobs.unwrap_or_default())
    }

    /// Lists the jobs of those workflow runs of `commit` that have not succeeded.
    fn list_jobs(&self, repo: &RepoName, commit: &str) -> Result<Option<Vec<Value>>> {
        let path = format!("/repos/{repo}/actions/runs?head_sha={commit}");
        let Some(runs) = self.get_all_if_offered(&path, Some("workflow_runs"), READ_CHECKS)? else {
            return Ok(None);
        };

        let mut jobs = Vec::new();
        for run in runs.iter().filter(|run| run["conclusion"] != "success") {
            if let Some(id) = run["id"].as_u64() {
                let path = format!("/repos/{repo}/actions/runs/{id}/jobs");
                jobs.extend(self.get_all::<Value>(&path, Some("jobs"), READ_CHECKS)?);
            }
        }
        Ok(Some(jobs))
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
