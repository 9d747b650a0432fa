//! Showing a result on a commit, as a check run or as a commit status.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::client::GitHub;
use crate::github::check_run::{Annotation, CheckRun};
use crate::github::repo_name::RepoName;
use crate::text;

const ANNOTATIONS_PER_REQUEST: usize = 50;
/// GitHub refuses a summary of more than 65,535 characters.
const MAX_SUMMARY_BYTES: usize = 65_000;
/// GitHub refuses a status whose description has more than 140 characters.
const MAX_DESCRIPTION_BYTES: usize = 135;

impl GitHub {
    /// Creates a finished check run. Only an App's token, such as a workflow's, may do so, and any
    /// other gets a `Refusal`.
    pub fn create_check_run(
        &self,
        repo: &RepoName,
        check: &CheckRun,
        annotations: &[Annotation],
    ) -> Result<()> {
        let output = |annotations: &[Annotation]| {
            json!({
                "title": check.title,
                "summary": text::truncate(&check.summary, MAX_SUMMARY_BYTES),
                "annotations": Vec::from_iter(annotations.iter().map(annotation_json)),
            })
        };
        let mut batches = annotations.chunks(ANNOTATIONS_PER_REQUEST);
        let body = json!({
            "name": check.name,
            "head_sha": check.commit,
            "status": "completed",
            "conclusion": conclusion(check),
            "output": output(batches.next().unwrap_or_default()),
        });

        // GitHub shows only the newest check run of a name, so a repeated request does no harm.
        let path = format!("/repos/{repo}/check-runs");
        let created: Value = self
            .transport
            .retry_idempotent(|| self.send(&Method::POST, &path, Some(&body)))?
            .parse_unless_refused("create the check run")?;

        let path = format!("{path}/{}", created["id"].as_u64().unwrap_or_default());
        for batch in batches {
            let body = json!({"output": output(batch)});
            let response = self.send(&Method::PATCH, &path, Some(&body))?;
            response.ensure_success("add annotations to the check run")?;
        }
        Ok(())
    }

    /// Sets a commit status with the check's name and title. A person's token may do so too.
    pub fn create_commit_status(&self, repo: &RepoName, check: &CheckRun) -> Result<()> {
        let path = format!("/repos/{repo}/statuses/{}", check.commit);
        let body = json!({
            "context": check.name,
            "state": conclusion(check),
            "description": text::truncate(&check.title, MAX_DESCRIPTION_BYTES),
        });
        self.transport
            .retry_idempotent(|| self.send(&Method::POST, &path, Some(&body)))?
            .ensure_success("set the commit status")
    }
}

/// There is no `neutral`, because a required check with that conclusion lets a change be merged.
fn conclusion(check: &CheckRun) -> &'static str {
    if check.has_passed {
        "success"
    } else {
        "failure"
    }
}

fn annotation_json(annotation: &Annotation) -> Value {
    json!({
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    })
}
