//! The reviews and checks of the fake GitHub's pull request 43. `octo` may write, and `reader` may read.

use serde_json::{Value, json};

use super::github::{error, page};
use super::server::{Request, Response};

#[derive(Default)]
pub struct Reviews {
    pub verdicts: Vec<Value>,
    pub inline: Vec<Value>,
    pub checks: Vec<Value>,
    pub statuses: Vec<Value>,
    /// Where a job's log is.
    pub log_url: String,
}

impl Reviews {
    pub fn handle(&mut self, route: &str, request: &Request) -> Option<Response> {
        let (method, path) = route.split_once(' ')?;
        let ok = |body: Value| Response::json(200, &body);
        Some(
            match (method, &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
                ("GET", ["pulls", "43", "reviews"]) => page(&self.verdicts, request),
                ("GET", ["pulls", "43", "comments"]) => page(&self.inline, request),
                ("POST", ["pulls", "43", "comments", top, "replies"]) => {
                    let top: u64 = top.parse().unwrap();
                    if !self
                        .inline
                        .iter()
                        .any(|comment| comment["id"] == top && comment["in_reply_to_id"].is_null())
                    {
                        return Some(error(422, "Replies to replies are not supported"));
                    }
                    let (id, body) = (1000 + self.inline.len(), &request.json()["body"]);
                    self.inline.push(
                    json!({"id": id, "in_reply_to_id": top, "user": {"login": "us[bot]", "type": "Bot"}, "body": body}),
                );
                    Response::json(201, &json!({}))
                }
                ("PATCH", ["pulls", "comments", id]) => {
                    self.inline[id.parse::<usize>().unwrap() - 1000]["body"] =
                        request.json()["body"].clone();
                    ok(json!({}))
                }
                ("GET", ["collaborators", "octo", "permission"]) => {
                    ok(json!({"permission": "write"}))
                }
                ("GET", ["collaborators", "reader", "permission"]) => {
                    ok(json!({"permission": "read"}))
                }
                ("GET", ["commits", _, "check-runs"]) => {
                    ok(json!({"total_count": self.checks.len(), "check_runs": self.checks}))
                }
                ("GET", ["commits", _, "status"]) => {
                    ok(json!({"state": "pending", "statuses": self.statuses}))
                }
                ("GET", ["actions", "jobs", _, "logs"]) => {
                    error(302, "Found").with("location", &self.log_url)
                }
                _ => return None,
            },
        )
    }
}
