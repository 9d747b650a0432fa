//! Decides who makes the commit: Patchproof in the user's name, or GitHub, which can sign it.

use anyhow::Result;

use super::destination::{Destination, check_creation, check_update};
use super::requirements::{Requirement, Violation, check_patterns, of_kind, weight};
use super::signed_commit::{SigningRoute, signing_branch_name};
use crate::github::{Commit, NewCommit, Refusal, RuleKind};
use crate::run::{Run, RunRepository, Upstream};
use crate::workspace::Checkout;

/// This is the committer of what github.com makes for a person.
const WEB_COMMITTER_EMAIL: &str = "noreply@github.com";

const SIGNING_HINT: &str =
    "Pass --no-pr to get only the patch, and commit it with your own signing key.";
const EMAIL_HINT: &str = "Set git's user.name and user.email to an identity that the rule allows.";

/// One way to make the commit.
pub struct CommitMaker {
    /// This is `None` for a commit that is written here, and pushed with git.
    pub signing_route: Option<SigningRoute>,
    /// This is a name and an email address.
    pub author: (String, String),
    pub violations: Vec<Violation>,
}

impl CommitMaker {
    /// Prefers a commit in the user's name, unless one by GitHub would break fewer rules.
    pub fn choose(
        run: &Run,
        repository: &RunRepository,
        upstream: &Upstream,
        destination: &Destination,
    ) -> Result<Self> {
        let local = Self::local(repository, &destination.requirements);
        if local.violations.is_empty() {
            return Ok(local);
        }
        Ok(
            match Self::on_github(run, repository, upstream, destination)? {
                Some(signer) if weight(&signer.violations) < weight(&local.violations) => signer,
                _ => local,
            },
        )
    }

    pub fn local(repository: &RunRepository, requirements: &[Requirement]) -> Self {
        let author = Checkout::author(repository.checkout.as_ref());
        let (_, email) = &author;

        let demand = "commits must be signed, which GitHub cannot do for this run";
        let mut violations: Vec<_> = of_kind(requirements, RuleKind::RequiredSignatures)
            .map(|requirement| requirement.violation(demand, SIGNING_HINT))
            .collect();
        violations.extend(check_emails(requirements, email, email));
        Self {
            signing_route: None,
            author,
            violations,
        }
    }

    /// Returns `None` if GitHub signs nothing for this token.
    fn on_github(
        run: &Run,
        repository: &RunRepository,
        upstream: &Upstream,
        destination: &Destination,
    ) -> Result<Option<Self>> {
        let Some(trial) = make_trial_commit(repository, upstream, destination)? else {
            return Ok(None);
        };
        let requirements = &destination.requirements;
        let author = trial.author_identity();
        if trial.is_signed() {
            return Ok(Some(Self {
                signing_route: Some(SigningRoute::GitDatabase),
                author,
                violations: check_emails(requirements, &trial.author.email, &trial.committer.email),
            }));
        }
        // A server that does not sign a bot's commit has signing turned off.
        if upstream.github.login()?.is_none() {
            return Ok(None);
        }

        // The temporary branch has a similar name, and so most likely the same rules.
        let signing_branch = signing_branch_name(&destination.branch, run.id());
        let mut violations = check_emails(requirements, &trial.author.email, WEB_COMMITTER_EMAIL);
        violations.extend(check_creation(requirements, &signing_branch));
        violations.extend(check_update(requirements));
        Ok(Some(Self {
            signing_route: Some(SigningRoute::TemporaryBranch),
            author,
            violations,
        }))
    }
}

/// Makes an empty commit that no branch leads to, and that nobody sees. Only that shows whom GitHub
/// names as the author, and whether it signs.
fn make_trial_commit(
    repository: &RunRepository,
    upstream: &Upstream,
    destination: &Destination,
) -> Result<Option<Commit>> {
    let parent = repository.parent_commit();
    let commit = NewCommit {
        parent: parent.to_string(),
        parent_tree: repository.objects.tree_id_of(parent)?.to_string(),
        message: "Check whether GitHub signs commits".into(),
        removed_paths: Vec::new(),
        written_files: Vec::new(),
    };
    match upstream.github.create_commit(&destination.repo, &commit) {
        Err(error) if error.is::<Refusal>() => Ok(None),
        result => result.map(Some),
    }
}

fn check_emails(requirements: &[Requirement], author: &str, committer: &str) -> Vec<Violation> {
    let check = |kind, role: &str, email: &str| {
        let name = format!("the {role}'s address, which is {email},");
        check_patterns(requirements, kind, &name, email, EMAIL_HINT)
    };
    let mut violations = check(RuleKind::CommitAuthorEmailPattern, "author", author);
    violations.extend(check(
        RuleKind::CommitterEmailPattern,
        "committer",
        committer,
    ));
    violations
}
