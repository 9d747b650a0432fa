//! The rulesets of the fake GitHub: how the API lists them, and what they refuse.

use regex::Regex;
use serde_json::{Value, json};

/// One active ruleset.
#[derive(Clone)]
pub struct Ruleset {
    pub repo: &'static str,
    /// This is a regular expression for the names of the branches that the ruleset targets.
    pub branches: &'static str,
    /// These are objects as the API returns them, such as `{"type": "creation"}`.
    pub rules: Vec<Value>,
    /// This is the API's `current_user_can_bypass`. With `None`, the API does not say.
    pub bypass: Option<&'static str>,
}

impl Ruleset {
    /// A ruleset of `octo/calc` with one rule, which the token may not bypass.
    pub fn new(branches: &'static str, rule_type: &str) -> Self {
        Self {
            repo: "octo/calc",
            branches,
            rules: vec![json!({"type": rule_type})],
            bypass: Some("never"),
        }
    }

    /// Works like [`Self::new`], for a rule such as `branch_name_pattern` with a regular expression.
    pub fn with_pattern(branches: &'static str, rule_type: &str, pattern: &str) -> Self {
        let mut ruleset = Self::new(branches, rule_type);
        ruleset.rules[0]["parameters"] =
            json!({"operator": "regex", "pattern": pattern, "negate": false});
        ruleset
    }

    fn targets(&self, repo: &str, branch: &str) -> bool {
        self.repo == repo && Regex::new(self.branches).unwrap().is_match(branch)
    }
}

/// The creation of a branch, or a move of it.
pub(super) struct BranchUpdate<'a> {
    pub repo: &'a str,
    pub branch: &'a str,
    pub is_creation: bool,
    /// This is the branch's new tip, unless another branch has that commit already.
    pub new_commit: Option<CommitFacts>,
}

/// What rules ask about a commit.
pub(super) struct CommitFacts {
    pub message: String,
    pub author_email: String,
    pub committer_email: String,
    pub is_signed: bool,
}

/// Lists the rules of a branch. A ruleset's id is its position.
pub(super) fn rules_of(rulesets: &[Ruleset], repo: &str, branch: &str) -> Vec<Value> {
    let mut rules = Vec::new();
    for (id, ruleset) in rulesets.iter().enumerate() {
        if ruleset.targets(repo, branch) {
            for mut rule in ruleset.rules.clone() {
                rule["ruleset_id"] = id.into();
                rules.push(rule);
            }
        }
    }
    rules
}

/// Returns GitHub's sentence for the first rule that `update` breaks.
pub(super) fn broken_rule(rulesets: &[Ruleset], update: &BranchUpdate) -> Option<String> {
    rulesets
        .iter()
        .filter(|ruleset| ruleset.targets(update.repo, update.branch))
        .filter(|ruleset| ruleset.bypass != Some("always"))
        .flat_map(|ruleset| &ruleset.rules)
        .find_map(|rule| complaint(rule, update))
}

fn complaint(rule: &Value, update: &BranchUpdate) -> Option<String> {
    let commit = update.new_commit.as_ref();
    let mismatch = |name: &str, text: &str| {
        let pattern = rule["parameters"]["pattern"].as_str().unwrap();
        let is_match = Regex::new(pattern).unwrap().is_match(text);
        (!is_match).then(|| format!("{name} must match a given regex pattern: {pattern}"))
    };
    match rule["type"].as_str().unwrap() {
        "creation" if update.is_creation => {
            Some("Cannot create ref due to creations being restricted.".into())
        }
        "update" if !update.is_creation => Some("Cannot update this protected ref.".into()),
        "pull_request" if !update.is_creation => {
            Some("Changes must be made through a pull request.".into())
        }
        "code_scanning" if !update.is_creation => {
            Some("Code scanning is waiting for results from CodeQL for the commit.".into())
        }
        "required_signatures" if !commit?.is_signed => {
            Some("Commits must have verified signatures.".into())
        }
        "branch_name_pattern" if update.is_creation => mismatch("Branch name", update.branch),
        "commit_message_pattern" => mismatch("Commit message", &commit?.message),
        "commit_author_email_pattern" => mismatch("Author email", &commit?.author_email),
        "committer_email_pattern" => mismatch("Committer email", &commit?.committer_email),
        _ => None,
    }
}
