//! Creates check runs and commit statuses, by GitHub's rules.

use serde_json::{Value, json};

use super::responses::error;
use super::state::State;
use crate::support::http_server::{Request, Response};

const MAX_ANNOTATIONS_PER_REQUEST: usize = 50;

impl State {
    /// Returns `None` if `route` neither writes a check run nor sets a status.
    pub(super) fn handle_check_write(
        &mut self,
        route: &str,
        request: &Request,
    ) -> Option<Response> {
        let is_status = route.starts_with("POST /statuses/");
        let is_update = route.starts_with("PATCH /check-runs/");
        if !is_status && !is_update && route != "POST /check-runs" {
            return None;
        }
        if self.read_only {
            return Some(error(403, "Resource not accessible by integration"));
        }

        let body = request.json();
        if is_status {
            if body["description"].as_str().unwrap().chars().count() > 140 {
                return Some(error(422, "description is too long"));
            }
            self.created_statuses.push(body);
            return Some(Response::json(201, &json!({})));
        }
        if self.token_is_personal {
            return Some(error(403, "You must authenticate via a GitHub App."));
        }
        if !is_valid_output(&body["output"]) {
            return Some(error(422, "Invalid request"));
        }

        if is_update {
            let check_run = self.created_check_runs.last_mut().unwrap();
            let annotations = check_run["output"]["annotations"].as_array_mut().unwrap();
            annotations.extend(body["output"]["annotations"].as_array().unwrap().clone());
        } else {
            self.created_check_runs.push(body);
        }
        Some(Response::json(
            201,
            &json!({"id": self.created_check_runs.len()}),
        ))
    }
}

fn is_valid_output(output: &Value) -> bool {
    let has_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let annotations = output["annotations"].as_array().unwrap();
    let is_valid = |annotation: &Value| {
        let mut texts = ["path", "message", "annotation_level"].into_iter();
        texts.all(|key| has_text(&annotation[key]))
            && annotation["start_line"].is_u64()
            && annotation["end_line"].is_u64()
    };
    has_text(&output["title"])
        && has_text(&output["summary"])
        && annotations.len() <= MAX_ANNOTATIONS_PER_REQUEST
        && annotations.iter().all(is_valid)
}
