//! The reviews and checks of pull request 43 on the fake GitHub, and the reviewers' permissions.
//!
//! The user `octo` may write to the repository, and the user `reader` may only read it.

use serde_json::{Value, json};

use super::responses::{error, ok, page};
use crate::support::http_server::{Request, Response};

/// A reply's id is this plus its position in the list of inline comments.
const FIRST_REPLY_ID: usize = 1000;

/// The feedback on pull request 43. Each list holds objects as the API returns them.
#[derive(Default)]
pub struct Reviews {
    /// These are the reviews that people have submitted, such as requests for changes.
    pub submitted: Vec<Value>,
    /// These are the comments on lines of the diff, and the replies to them.
    pub inline_comments: Vec<Value>,
    /// Every commit has these check runs. They are also the jobs of its one workflow run.
    pub checks: Vec<Value>,
    /// Every commit has these commit statuses.
    pub statuses: Vec<Value>,
    /// A request for the log of any Actions job is redirected to this URL.
    pub log_url: String,
}

impl Reviews {
    /// Answers a request, or returns `None` if it is not about reviews, checks or permissions.
    /// `user` is whoever sent it.
    pub fn handle(&mut self, route: &str, request: &Request, user: &Value) -> Option<Response> {
        let (method, path) = route.split_once(' ')?;
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let response = match (method, segments.as_slice()) {
            ("GET", ["pulls", "43", "reviews"]) => page(&self.submitted, request),
            ("GET", ["pulls", "43", "comments"]) => page(&self.inline_comments, request),
            ("POST", ["pulls", "43", "comments", parent_id, "replies"]) => {
                self.add_reply(parent_id.parse().unwrap(), request, user)
            }
            ("PATCH", ["pulls", "comments", id]) => self.edit_reply(id.parse().unwrap(), request),
            ("GET", ["collaborators", "octo", "permission"]) => ok(&json!({"permission": "write"})),
            ("GET", ["collaborators", "reader", "permission"]) => {
                ok(&json!({"permission": "read"}))
            }
            ("GET", ["commits", _, "check-runs"]) => {
                ok(&json!({"total_count": self.checks.len(), "check_runs": self.checks}))
            }
            ("GET", ["commits", _, "status"]) => {
                ok(&json!({"state": "pending", "statuses": self.statuses}))
            }
            ("GET", ["actions", "runs"]) => {
                ok(&json!({"workflow_runs": [{"id": 1, "conclusion": "failure"}]}))
            }
            ("GET", ["actions", "runs", "1", "jobs"]) => ok(&json!({"jobs": self.checks})),
            ("GET", ["actions", "jobs", _, "logs"]) => {
                error(302, "Found").with_header("location", &self.log_url)
            }
            _ => return None,
        };
        Some(response)
    }

    fn add_reply(&mut self, parent_id: u64, request: &Request, user: &Value) -> Response {
        let parent_starts_thread = self
            .inline_comments
            .iter()
            .any(|comment| comment["id"] == parent_id && comment["in_reply_to_id"].is_null());
        if !parent_starts_thread {
            return error(422, "Replies to replies are not supported");
        }

        self.inline_comments.push(json!({
            "id": FIRST_REPLY_ID + self.inline_comments.len(),
            "in_reply_to_id": parent_id,
            "user": user,
            "body": request.json()["body"],
        }));
        Response::json(201, &json!({}))
    }

    fn edit_reply(&mut self, id: usize, request: &Request) -> Response {
        self.inline_comments[id - FIRST_REPLY_ID]["body"] = request.json()["body"].clone();
        ok(&json!({}))
    }
}
