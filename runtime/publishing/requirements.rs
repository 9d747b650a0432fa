//! Reads what the rulesets require of a branch and its commit, and weighs what would break that.

use std::collections::HashMap;

use anyhow::Result;

use crate::github::{GitHub, RepoName, Rule, RuleKind, without_invisible_characters};

/// What follows from breaking a rule, from the least to the most serious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The token may bypass the rule.
    Bypassed,
    /// The rule is on the base branch, so it matters only when the pull request is merged.
    BlocksMerge,
    MayBlockPush,
    BlocksPush,
}

/// A rule, and what follows from breaking it.
#[derive(Clone)]
pub struct Requirement {
    pub rule: Rule,
    /// This names the branch that the rule is on, with its repository.
    place: String,
    severity: Severity,
}

/// A rule that would be broken.
#[derive(Clone)]
pub struct Violation {
    pub severity: Severity,
    pub problem: String,
    pub hint: &'static str,
}

impl Requirement {
    /// Builds the violation of a rule that says `demand`, such as "commits must be signed".
    pub fn violation(&self, demand: &str, hint: &'static str) -> Violation {
        let problem = format!("a rule for {} says that {demand}", self.place);
        Violation {
            severity: self.severity,
            problem: without_invisible_characters(&problem),
            hint,
        }
    }

    /// Works like [`Self::violation`], for a rule that may turn out to be met.
    pub fn possible_violation(&self, demand: &str, hint: &'static str) -> Violation {
        Violation {
            severity: self.severity.min(Severity::MayBlockPush),
            ..self.violation(demand, hint)
        }
    }

    /// Whether the rule is on the branch that is pushed.
    pub fn applies_to_push(&self) -> bool {
        self.severity != Severity::BlocksMerge
    }
}

/// Checks `text` against the patterns of one `kind`. `name` says what the text is.
pub fn check_patterns(
    requirements: &[Requirement],
    kind: RuleKind,
    name: &str,
    text: &str,
    hint: &'static str,
) -> Vec<Violation> {
    let mut violations = Vec::new();
    for requirement in of_kind(requirements, kind) {
        let demand = format!("{name} {}", requirement.rule.describe_pattern());
        match requirement.rule.allows(text) {
            Some(true) => {}
            Some(false) => violations.push(requirement.violation(&demand, hint)),
            None => violations.push(requirement.possible_violation(&demand, hint)),
        }
    }
    violations
}

pub fn of_kind(requirements: &[Requirement], kind: RuleKind) -> impl Iterator<Item = &Requirement> {
    requirements
        .iter()
        .filter(move |requirement| requirement.rule.kind == kind)
}

/// Returns a key that sorts a choice with milder or fewer violations before another.
pub fn weight(violations: &[Violation]) -> Vec<Severity> {
    let mut severities: Vec<_> = violations.iter().map(|found| found.severity).collect();
    severities.sort_by(|left, right| right.cmp(left));
    severities
}

/// Reads the rules of the branch that is pushed. `exists` says whether it is there already.
pub fn of_pushed_branch(
    github: &GitHub,
    repo: &RepoName,
    branch: &str,
    exists: bool,
) -> Result<Vec<Requirement>> {
    let mut rules = github.branch_rules(repo, branch)?;
    if exists {
        rules.extend(github.classic_signature_rule(repo, branch)?);
    }
    rules.retain(|rule| rule.kind != RuleKind::Other);

    let mut severity_by_ruleset = HashMap::new();
    let mut requirements = Vec::new();
    for rule in rules {
        let severity = match severity_by_ruleset.get(&rule.ruleset_id) {
            Some(severity) => *severity,
            None => match github.may_bypass(repo, &rule)? {
                Some(true) => Severity::Bypassed,
                Some(false) => Severity::BlocksPush,
                None => Severity::MayBlockPush,
            },
        };
        severity_by_ruleset.insert(rule.ruleset_id, severity);
        requirements.push(Requirement {
            rule,
            place: format!("{branch} in {repo}"),
            severity,
        });
    }
    Ok(requirements)
}

/// Reads the rules of the branch that the pull request is to be merged into.
pub fn of_base_branch(github: &GitHub, repo: &RepoName, branch: &str) -> Result<Vec<Requirement>> {
    let mut rules = github.branch_rules(repo, branch)?;
    rules.extend(github.classic_signature_rule(repo, branch)?);

    let to_requirement = |rule| Requirement {
        rule,
        place: format!("{branch} in {repo}"),
        severity: Severity::BlocksMerge,
    };
    Ok(rules.into_iter().map(to_requirement).collect())
}
