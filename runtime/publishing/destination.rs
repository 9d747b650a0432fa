//! Chooses the branch that gets the commit, by what the repository's branches and rules allow.

use std::collections::BTreeMap;

use anyhow::Result;

use super::branch::candidate_names;
use super::requirements::{self, Requirement, Violation, check_patterns, of_kind, weight};
use crate::github::{RepoName, RuleKind};
use crate::run::{Run, RunRepository, State, Upstream};
use crate::workspace::Oid;

/// The last commit of each branch on the remote, by the branch's name.
pub type BranchTips = BTreeMap<String, Oid>;

const BYPASS_HINT: &str = "Ask for the token's user or App to be on the ruleset's bypass list, \
                               or pass --no-pr to get only the patch.";

/// The branch that gets the commit.
pub struct Destination {
    pub repo: RepoName,
    pub branch: String,
    /// These are the rules of this branch, and those of the base branch.
    pub requirements: Vec<Requirement>,
    /// Any push to this branch would break these rules.
    pub violations: Vec<Violation>,
}

/// Returns the repository that gets the branch.
pub fn target_repo<'a>(state: &'a State, upstream: &'a Upstream) -> &'a RepoName {
    match (&state.follow_up, &state.fork) {
        (Some(round), _) => &round.head_repo,
        (None, Some(fork)) => fork,
        (None, None) => &upstream.repo,
    }
}

/// Takes a follow-up's branch, or else the free name that breaks the fewest rules.
pub fn choose_destination(
    run: &Run,
    repository: &RunRepository,
    upstream: &Upstream,
    tips: &BranchTips,
) -> Result<Destination> {
    let mut reader = RuleReader {
        run,
        upstream,
        has_failed: false,
    };
    let mut destination = match &run.state.follow_up {
        Some(round) => reader.existing_branch(&round.branch)?,
        None => reader.best_new_branch(tips)?,
    };
    let base_requirements = reader.read(|| {
        requirements::of_base_branch(&upstream.github, &upstream.repo, &repository.base_name)
    })?;
    destination.requirements.extend(base_requirements);
    Ok(destination)
}

/// Reads rules until GitHub fails to give them. The push may still work then, so the run goes on.
struct RuleReader<'a> {
    run: &'a Run<'a>,
    upstream: &'a Upstream,
    has_failed: bool,
}

impl RuleReader<'_> {
    fn read(
        &mut self,
        read: impl FnOnce() -> Result<Vec<Requirement>>,
    ) -> Result<Vec<Requirement>> {
        if self.has_failed {
            return Ok(Vec::new());
        }
        read().or_else(|error| {
            let session = self.run.session();
            session.check_interrupt()?;
            session.warn(format!(
                "The repository's rules are unknown, so the push may break one: {error:#}"
            ));
            self.has_failed = true;
            Ok(Vec::new())
        })
    }

    fn branch(&mut self, branch: &str, exists: bool) -> Result<Destination> {
        let github = &self.upstream.github;
        let repo = target_repo(&self.run.state, self.upstream);
        Ok(Destination {
            repo: repo.clone(),
            branch: branch.to_owned(),
            requirements: self
                .read(|| requirements::of_pushed_branch(github, repo, branch, exists))?,
            violations: Vec::new(),
        })
    }

    fn existing_branch(&mut self, branch: &str) -> Result<Destination> {
        let mut destination = self.branch(branch, true)?;
        destination.violations = check_update(&destination.requirements);
        Ok(destination)
    }

    fn new_branch(&mut self, branch: &str) -> Result<Destination> {
        let mut destination = self.branch(branch, false)?;
        destination.violations = check_creation(&destination.requirements, branch);
        Ok(destination)
    }

    fn best_new_branch(&mut self, tips: &BranchTips) -> Result<Destination> {
        let issue = &self.run.state.issue;
        let (usual_name, _) = candidate_names(issue, tips, None);
        let mut best = self.new_branch(&usual_name)?;

        let required_prefix = of_kind(&best.requirements, RuleKind::BranchNamePattern)
            .find_map(|requirement| requirement.rule.required_prefix());
        let (_, other_names) = candidate_names(issue, tips, required_prefix);
        for name in other_names {
            if best.violations.is_empty() {
                break;
            }
            let other = self.new_branch(&name)?;
            if !self.has_failed && weight(&other.violations) < weight(&best.violations) {
                best = other;
            }
        }
        Ok(best)
    }
}

/// Returns the rules that creating `branch` would break.
pub fn check_creation(requirements: &[Requirement], branch: &str) -> Vec<Violation> {
    let mut requirements = requirements.to_vec();
    requirements.retain(Requirement::applies_to_push);

    let kind = RuleKind::BranchNamePattern;
    let mut violations = check_patterns(&requirements, kind, "its name", branch, BYPASS_HINT);
    for requirement in &requirements {
        if requirement.rule.kind == RuleKind::Creation {
            violations.push(requirement.violation("it may not be created", BYPASS_HINT));
        } else if requirement.rule.wants_checks_at_creation() {
            let demand = "checks must pass before it is created";
            violations.push(requirement.possible_violation(demand, BYPASS_HINT));
        }
    }
    violations
}

/// Returns the rules that adding a commit to a branch would break.
pub fn check_update(requirements: &[Requirement]) -> Vec<Violation> {
    requirements
        .iter()
        .filter(|requirement| requirement.applies_to_push() && requirement.rule.forbids_updates())
        .map(|requirement| requirement.violation("no commit may be pushed to it", BYPASS_HINT))
        .collect()
}
