//! Answers the GraphQL operations that the product sends to the fake GitHub.

use serde_json::{Value, json};

use super::responses::ok;
use super::state::State;
use crate::support::http_server::{Request, Response};

impl State {
    pub(super) fn handle_graphql(&mut self, request: &Request) -> Response {
        let body = request.json();
        let query = body["query"].as_str().unwrap();
        let variables = &body["variables"];

        let result = if query.contains("createCommitOnBranch") {
            self.commit_on_branch(&variables["input"])
                .map(|sha| json!({"createCommitOnBranch": {"commit": {"oid": sha}}}))
        } else if query.contains("createPullRequest") {
            Err(self.refuse_pull_request(&variables["input"]).into())
        } else {
            let is_protected =
                self.protects_trunk_by_signatures && variables["ref"] == "refs/heads/trunk";
            let rule = is_protected.then(|| json!({"requiresSignatures": true}));
            Ok(json!({"repository": {"ref": {"refUpdateRule": rule}}}))
        };
        ok(&match result {
            Ok(data) => json!({"data": data}),
            Err(message) => json!({"data": null, "errors": [{"message": message}]}),
        })
    }

    fn refuse_pull_request(&self, input: &Value) -> &'static str {
        assert_eq!(input["headRefName"], input["baseRefName"]);
        // Whoever cannot write to the head gets this answer, although a fork would work.
        self.pull_request_refusal.unwrap_or(if self.read_only {
            "must be a collaborator"
        } else {
            "No commits between trunk and trunk"
        })
    }
}
