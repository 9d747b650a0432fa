//! Refuses a git push to the fake GitHub, in the words and with the side messages of the real one.

use super::state::State;
use crate::support::http_server::{Request, Response};

const RULES_REASON: &str = "push declined due to repository rule violations";
const DATA_BAND: char = '\u{1}';
const MESSAGE_BAND: char = '\u{2}';

/// A reason to refuse every push, whatever it holds.
#[derive(Clone, Copy)]
pub enum PushRefusal {
    /// Push protection has found a secret.
    Secret,
    /// The push changes a workflow, and the token lacks the scope for that.
    WorkflowScope,
}

impl State {
    /// Takes back a push that git has accepted with `response`, if GitHub would have refused it.
    pub(super) fn review_push(
        &self,
        repo: &str,
        request: &Request,
        response: Response,
    ) -> Response {
        // The request starts with four digits of length, and then "OLD NEW REFERENCE\0".
        let body = String::from_utf8_lossy(&request.body);
        let command: Vec<&str> = body[4..].split([' ', '\0']).take(3).collect();
        let [old, new, reference] = command[..] else {
            return response;
        };
        let branch = reference.trim_start_matches("refs/heads/");
        let has_rules = self.push_refusal.is_some() || !self.rulesets.is_empty();
        if !has_rules || self.tip(repo, branch).as_deref() != Some(new) {
            return response;
        }

        self.git_in(repo, &["update-ref", reference, old]);
        let details = match self.push_refusal {
            Some(PushRefusal::WorkflowScope) => {
                let reason = "refusing to allow a Personal Access Token to create or update \
                              workflow `.github/workflows/ci.yml` without `workflow` scope";
                return refusal(reference, reason, "");
            }
            Some(PushRefusal::Secret) => Some(
                "GITHUB PUSH PROTECTION\n  ———————————\n    Resolve the following violations \
                 before pushing again\n\n    - Push cannot contain secrets\n\n      \
                 \x1b[1mpath: calc.py:2\x1b[0m\n      https://github.example/unblock-secret/1"
                    .into(),
            ),
            None => self.broken_rule(repo, branch, new),
        };
        let Some(details) = details else {
            self.git_in(repo, &["update-ref", reference, new]);
            return response;
        };
        let message = format!(
            "Resolving deltas: 100% (1/1), done.\n\
             error: GH013: Repository rule violations found for {reference}.\n\n- {details}\n\n"
        );
        refusal(reference, RULES_REASON, &message)
    }
}

fn refusal(reference: &str, reason: &str, side_message: &str) -> Response {
    let report = packet("unpack ok\n") + &packet(&format!("ng {reference} {reason}\n")) + "0000";
    let mut body = String::new();
    for line in side_message.split_inclusive('\n') {
        body += &packet(&format!("{MESSAGE_BAND}{line}"));
    }
    body += &packet(&format!("{DATA_BAND}{report}"));
    body += "0000";
    Response::new(200, "application/x-git-receive-pack-result", body)
}

/// Frames `text` as git's protocol does, with its length first.
fn packet(text: &str) -> String {
    format!("{:04x}{text}", text.len() + 4)
}
