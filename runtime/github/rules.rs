//! The rules that a repository's rulesets put on a branch.

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

/// One active rule, as the REST API describes it.
#[derive(Clone, Deserialize)]
pub struct Rule {
    #[serde(rename = "type")]
    pub kind: RuleKind,
    #[serde(default)]
    parameters: Value,
    pub ruleset_id: Option<u64>,
}

/// The kinds of rule that can be judged before there is a patch.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    Creation,
    Update,
    PullRequest,
    MergeQueue,
    /// The rules of the other names also want results for a commit before a branch may move to it.
    #[serde(
        alias = "workflows",
        alias = "code_scanning",
        alias = "required_deployments"
    )]
    RequiredStatusChecks,
    RequiredSignatures,
    BranchNamePattern,
    CommitMessagePattern,
    CommitAuthorEmailPattern,
    CommitterEmailPattern,
    #[serde(other)]
    Other,
}

impl Rule {
    /// Stands for a classic branch protection that requires signatures. It has no ruleset.
    pub(super) fn classic_signatures() -> Self {
        Self {
            kind: RuleKind::RequiredSignatures,
            parameters: Value::Null,
            ruleset_id: None,
        }
    }

    /// Whether the rule keeps a new commit from being pushed to a branch that exists.
    pub fn forbids_updates(&self) -> bool {
        use RuleKind::{MergeQueue, PullRequest, RequiredStatusChecks, Update};
        matches!(
            self.kind,
            Update | PullRequest | MergeQueue | RequiredStatusChecks
        )
    }

    /// Whether the rule wants checks to have passed even on the first commit of a new branch.
    pub fn wants_checks_at_creation(&self) -> bool {
        self.kind == RuleKind::RequiredStatusChecks
            && self.parameters["do_not_enforce_on_create"] != true
    }

    /// Whether the rule's pattern allows `text`. It is `None` if GitHub could decide either way.
    pub fn allows(&self, text: &str) -> Option<bool> {
        let pattern = self.pattern()?;
        let is_match = match self.parameters["operator"].as_str()? {
            "starts_with" => text.starts_with(pattern),
            "ends_with" => text.trim_end().ends_with(pattern),
            "contains" => text.contains(pattern),
            "regex" => {
                // A message keeps its last line break if git pushes it, but not if the API makes it.
                let regex = Regex::new(pattern).ok()?;
                let is_match = regex.is_match(text);
                (is_match == regex.is_match(text.trim_end())).then_some(is_match)?
            }
            _ => return None,
        };
        Some(is_match != self.is_negated())
    }

    /// Returns the text with which the rule says that something must start, if it says so.
    pub fn required_prefix(&self) -> Option<&str> {
        let is_prefix = self.parameters["operator"] == "starts_with" && !self.is_negated();
        self.pattern().filter(|_| is_prefix)
    }

    /// Describes the pattern in words such as `must start with "fix/"`.
    pub fn describe_pattern(&self) -> String {
        let verb = match self.parameters["operator"].as_str() {
            Some("starts_with") => "start with",
            Some("ends_with") => "end with",
            Some("contains") => "contain",
            _ => "match",
        };
        let must = if self.is_negated() {
            "must not"
        } else {
            "must"
        };
        format!("{must} {verb} \"{}\"", self.pattern().unwrap_or_default())
    }

    fn pattern(&self) -> Option<&str> {
        self.parameters["pattern"].as_str()
    }

    fn is_negated(&self) -> bool {
        self.parameters["negate"] == true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_allows_refuses_or_leaves_doubt() {
        // The columns are the operator, the pattern, whether it is negated, and the answer.
        let cases = [
            ("starts_with", "fix", false, Some(true)),
            ("starts_with", "fix", true, Some(false)),
            ("ends_with", "body", false, Some(true)),
            ("contains", "WIP", true, Some(true)),
            ("regex", "^body", false, Some(false)),
            ("regex", "(?m)^body", false, Some(true)),
            ("regex", "body$", false, None),
            ("regex", r"\Qfix\E", false, None),
            ("sounds_like", "fix", false, None),
        ];
        for (operator, pattern, negate, expected) in cases {
            let parameters = json!({"operator": operator, "pattern": pattern, "negate": negate});
            let json = json!({"type": "commit_message_pattern", "parameters": parameters});
            let rule: Rule = serde_json::from_value(json).unwrap();

            assert_eq!(rule.allows("fix: a\n\nbody\n"), expected, "{pattern}");
        }
    }

    #[test]
    fn a_rule_of_an_unknown_kind_is_read() {
        let rule: Rule = serde_json::from_value(json!({"type": "brand_new"})).unwrap();

        assert_eq!(rule.kind, RuleKind::Other);
    }
}
