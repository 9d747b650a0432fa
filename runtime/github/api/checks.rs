//! A commit's failing checks and statuses, with the end of each job's log.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::api::REQUEST_TIMEOUT;
use super::visible::without_invisible_characters;
use super::{Feedback, GitHub, Origin, RepoName, visible_text};
use crate::text::{self, pattern};

const MOST_CHECKS: usize = 10;
const OUTPUT_BYTES: usize = 4000;
const LOG_BYTES: usize = 12_000;
/// How much of a log's end is searched for its last error.
const HELD_BYTES: usize = 1 << 20;

impl GitHub {
    pub(super) fn failing_checks(
        &self,
        repo: &RepoName,
        commit: &str,
        answered: &HashSet<&str>,
    ) -> Result<Vec<Feedback>> {
        let list = |path: &str, key| {
            self.get_all::<Value>(
                &format!("/repos/{repo}/commits/{commit}/{path}"),
                Some(key),
                "read the checks",
            )
        };
        let runs = list("check-runs", "check_runs")?;
        // Some tokens may read checks and not the older statuses.
        let statuses = list("status", "statuses")
            .or_else(|_| self.network.interrupt.check().map(|()| Vec::new()))?;
        let runs = runs
            .iter()
            .filter(|run| matches!(run["conclusion"].as_str(), Some("failure" | "timed_out")));
        let statuses = statuses
            .iter()
            .filter(|status| matches!(status["state"].as_str(), Some("failure" | "error")));

        let mut items = Vec::new();
        for (kind, check) in runs
            .map(|run| ("check", run))
            .chain(statuses.map(|status| ("status", status)))
        {
            let id = check["id"].as_u64().unwrap_or_default();
            let key = format!("{kind}-{id}");
            if answered.contains(key.as_str()) || items.len() == MOST_CHECKS {
                continue;
            }
            let words = [
                "/output/title",
                "/output/summary",
                "/output/text",
                "/description",
            ];
            let words: Vec<&str> = words
                .iter()
                .filter_map(|place| check.pointer(place)?.as_str())
                .collect();
            // A job of GitHub Actions has its check's id.
            let is_job = kind == "check"
                && check["app"]["slug"]
                    .as_str()
                    .is_none_or(|app| app == "github-actions");
            let log = if is_job {
                self.job_log(repo, id)?
            } else {
                None
            };
            let name = check["name"]
                .as_str()
                .or(check["context"].as_str())
                .unwrap_or_default();
            let text = format!(
                "{}\n{}",
                text::ends(&visible_text(&words.join("\n")), OUTPUT_BYTES),
                log.unwrap_or_default()
            );
            let label = format!("failing check {}", text::headline(name, 100));
            items.push(Feedback {
                key,
                origin: Origin::Check,
                label,
                text: text.trim().to_owned(),
            });
        }
        Ok(items)
    }

    /// `None` where it has expired or cannot be had. The client drops the token at a redirect to another server.
    fn job_log(&self, repo: &RepoName, job: u64) -> Result<Option<String>> {
        let url = format!(
            "{}/repos/{repo}/actions/jobs/{job}/logs",
            self.access.api_url
        );
        let mut request = self
            .network
            .client()?
            .get(url)
            .header("x-github-api-version", "2022-11-28");
        if let Some(token) = self.token()? {
            request = request.bearer_auth(token.expose());
        }
        self.network.wait(async {
            let mut response = request
                .timeout(REQUEST_TIMEOUT)
                .send()
                .await
                .ok()?
                .error_for_status()
                .ok()?;
            let mut end = Vec::new();
            while let Ok(Some(chunk)) = response.chunk().await {
                end.extend(chunk);
                if end.len() > 2 * HELD_BYTES {
                    end.drain(..end.len() - HELD_BYTES);
                }
            }
            Some(up_to_last_error(&String::from_utf8_lossy(&end)))
        })
    }
}

/// What follows a job's last error is its cleaning up.
fn up_to_last_error(log: &str) -> String {
    static NOISE: LazyLock<Regex> = pattern!(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*m");
    let log = without_invisible_characters(&NOISE.replace_all(log, ""));
    let end = log
        .rfind("##[error]")
        .and_then(|at| Some(at + log[at..].find('\n')?))
        .unwrap_or(log.len());
    log[log.ceil_char_boundary(end.saturating_sub(LOG_BYTES))..end].to_owned()
}
