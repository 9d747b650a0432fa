//! Reading the rules of a branch, and whether the token may bypass them.

use anyhow::Result;
use serde_json::Value;

use super::client::{GitHub, encode_branch};
use crate::github::repo_name::RepoName;
use crate::github::rules::Rule;

impl GitHub {
    /// Lists the active rules that rulesets put on `branch`, which need not exist.
    ///
    /// The list is empty if the server or the owner's plan has no rulesets.
    pub fn branch_rules(&self, repo: &RepoName, branch: &str) -> Result<Vec<Rule>> {
        let path = format!("/repos/{repo}/rules/branches/{}", encode_branch(branch));
        let rules: Option<Vec<Value>> = self.get_all_if_offered(&path, None, "read the rules")?;
        let rules = rules.into_iter().flatten();
        Ok(rules
            .filter_map(|rule| serde_json::from_value(rule).ok())
            .collect())
    }

    /// Returns the rule on signatures from the classic protection of a branch that exists.
    pub fn classic_signature_rule(&self, repo: &RepoName, branch: &str) -> Result<Option<Rule>> {
        let is_protected = self.is_protected_by_signatures(repo, branch)?;
        Ok(is_protected.then(Rule::classic_signatures))
    }

    /// Whether the token may push in spite of `rule`. It is `None` if GitHub does not say.
    pub fn may_bypass(&self, repo: &RepoName, rule: &Rule) -> Result<Option<bool>> {
        let Some(id) = rule.ruleset_id else {
            return Ok(None);
        };
        let ruleset = self.get(&format!("/repos/{repo}/rulesets/{id}"))?.body;
        Ok(match ruleset["current_user_can_bypass"].as_str() {
            Some("always" | "exempt") => Some(true),
            Some("never" | "pull_requests_only") => Some(false),
            _ => None,
        })
    }
}
