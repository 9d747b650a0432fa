//! Commits the tested tree and pushes it, exactly once however often the run is resumed.

use anyhow::Result;

use super::commit_maker::CommitMaker;
use super::commit_style::CommitFormat;
use super::destination::{BranchTips, Destination, choose_destination, target_repo};
use super::push_failure::with_hint;
use super::requirements::Severity;
use super::signed_commit::{Signing, SigningRoute, signing_branch_name};
use crate::failure::FailureKind;
use crate::github::{Refusal, RepoName};
use crate::run::{Push, Run, RunRepository, Upstream};
use crate::workspace::{Oid, PushRefused, Tree};

/// A change that has been tested, and is cleared for publishing.
pub struct TestedChange {
    pub base: Tree,
    /// This is the tree that the patch applies to. It differs from `base` in a follow-up.
    pub parent: Tree,
    pub patched: Tree,
    pub title: String,
    pub commit_format: CommitFormat,
    pub is_draft: bool,
}

/// Makes sure that a commit of the patched tree is on GitHub, and returns where it is.
pub fn push_change(
    run: &mut Run,
    repository: &RunRepository,
    upstream: &Upstream,
    change: &TestedChange,
) -> Result<Push> {
    let publisher = Publisher {
        repository,
        upstream,
        change,
        target: target_repo(&run.state, upstream).clone(),
    };
    let tips = publisher.read_tips()?;

    let mut used_signing_branch = false;
    let push = match run.state.push.clone() {
        // An earlier push may still be on its way, so the very same commit is sent again.
        Some(earlier)
            if has_arrived(&earlier, &tips) || publisher.can_repeat(&earlier, &tips)? =>
        {
            earlier
        }
        _ => {
            let destination = choose_destination(run, repository, upstream, &tips)?;
            if !publisher.is_unmoved(&destination.branch, &tips) {
                return Err(FailureKind::Declined.error(
                    format!("{} has changed since the run began", destination.branch),
                    "Run follow-up again.",
                ));
            }
            let maker = CommitMaker::choose(run, repository, upstream, &destination)?;
            used_signing_branch = maker.signing_route == Some(SigningRoute::TemporaryBranch);
            Push {
                commit: publisher.make_commit(run, &destination, &maker)?,
                repo: destination.repo,
                branch: destination.branch,
            }
        }
    };

    // The push is stored first, so that a resumed run knows what to look for.
    run.state.push = Some(push.clone());
    run.try_checkpoint()?;
    if used_signing_branch || tips.contains_key(&signing_branch_name(&push.branch, run.id())) {
        publisher.delete_signing_branch(run, &push.branch)?;
    }
    if !has_arrived(&push, &tips) {
        publisher.send(run, &push)?;
        run.session()
            .note(format!("pushed {:.10} to {}", push.commit, push.branch));
    }
    run.state.branch = Some(push.branch.clone());
    Ok(push)
}

/// Returns the first line of the pushed commit's message, if that can be read.
pub fn subject_of(push: &Push, repository: &RunRepository, upstream: &Upstream) -> Option<String> {
    let message = match local_commit(push, repository) {
        Some(commit) => repository
            .objects
            .commit_messages(commit, None, 1)
            .ok()?
            .pop()?,
        None => {
            upstream
                .github
                .find_commit(&push.repo, &push.commit)
                .ok()??
                .message
        }
    };
    message.lines().next().map(String::from)
}

fn has_arrived(push: &Push, tips: &BranchTips) -> bool {
    tips.get(&push.branch).copied() == Oid::from_str(&push.commit).ok()
}

/// A commit that GitHub or another machine has made is not here.
fn local_commit(push: &Push, repository: &RunRepository) -> Option<Oid> {
    let commit = Oid::from_str(&push.commit).ok()?;
    repository.objects.peel_to_commit(commit)
}

/// What the steps of a push share.
struct Publisher<'a> {
    repository: &'a RunRepository,
    upstream: &'a Upstream,
    change: &'a TestedChange,
    target: RepoName,
}

impl Publisher<'_> {
    fn read_tips(&self) -> Result<BranchTips> {
        let remote = self.upstream.github.remote(&self.target)?;
        remote
            .branches_for_push(&self.repository.objects)
            .map_err(with_hint)
    }

    /// A follow-up's branch must still be at the head that was read. A new branch must not exist.
    fn is_unmoved(&self, branch: &str, tips: &BranchTips) -> bool {
        tips.get(branch).copied() == self.repository.head
    }

    /// A push can be repeated if nobody has moved its branch, and its commit is still to be had.
    fn can_repeat(&self, push: &Push, tips: &BranchTips) -> Result<bool> {
        if !self.is_unmoved(&push.branch, tips) {
            return Ok(false);
        }
        if local_commit(push, self.repository).is_some() {
            return Ok(true);
        }
        let tree_id = self.change.patched.id().to_string();
        let parent = self.repository.parent_commit().to_string();
        let commit = self.upstream.github.find_commit(&push.repo, &push.commit)?;
        Ok(commit.is_some_and(|commit| commit.has_tree_and_parent(&tree_id, &parent)))
    }

    /// Returns the id of the new commit, which is not yet on the destination's branch.
    fn make_commit(
        &self,
        run: &Run,
        destination: &Destination,
        maker: &CommitMaker,
    ) -> Result<String> {
        let message_for = |author: &(String, String)| {
            let format = &self.change.commit_format;
            let message = format.best_message(run, author, &destination.requirements);
            run.settings.redactor.redact(&message.text)
        };
        let Some(route) = maker.signing_route else {
            let commit = self.repository.objects.write_commit(
                self.change.patched.id(),
                self.repository.parent_commit(),
                &maker.author,
                &message_for(&maker.author),
            )?;
            return Ok(commit.to_string());
        };

        let signing = Signing {
            run,
            repository: self.repository,
            github: &self.upstream.github,
            destination,
            route,
            parent: &self.change.parent,
            patched: &self.change.patched,
        };
        let refusal = match signing.commit(&maker.author, message_for) {
            Err(error) if error.is::<Refusal>() => error,
            result => return result,
        };
        if route == SigningRoute::TemporaryBranch {
            self.delete_signing_branch(run, &destination.branch)?;
        }

        // Where the push itself needs no signature, an unsigned commit is better than none.
        let local = CommitMaker::local(self.repository, &destination.requirements);
        let mut violations = local.violations.iter();
        if violations.any(|violation| violation.severity == Severity::BlocksPush) {
            return Err(with_hint(refusal.context("cannot make a signed commit")));
        }
        run.session().warn(format!(
            "The commit is not signed, which may keep it from being merged: {refusal}"
        ));
        self.make_commit(run, destination, &local)
    }

    /// A branch that is left over does no harm, so a failure is only a warning.
    fn delete_signing_branch(&self, run: &Run, branch: &str) -> Result<()> {
        let name = signing_branch_name(branch, run.id());
        if let Err(error) = self.upstream.github.delete_branch(&self.target, &name) {
            run.session().check_interrupt()?;
            run.session()
                .warn(format!("A temporary branch is left over: {error:#}"));
        }
        Ok(())
    }

    fn send(&self, run: &mut Run, push: &Push) -> Result<()> {
        let Err(error) = self.set_branch(push) else {
            return Ok(());
        };
        if error.is::<PushRefused>() || error.is::<Refusal>() {
            // A request whose reply was lost may be the reason why its repetition is refused.
            if self.read_tips().is_ok_and(|tips| has_arrived(push, &tips)) {
                return Ok(());
            }
            // The same commit would be refused again after the user has mended its cause.
            run.state.push = None;
            run.checkpoint();
        }
        Err(with_hint(error))
    }

    fn set_branch(&self, push: &Push) -> Result<()> {
        let github = &self.upstream.github;
        if let Some(commit) = local_commit(push, self.repository) {
            let remote = github.remote(&push.repo)?;
            remote.push(&self.repository.objects, commit, &push.branch)
        } else if self.repository.head.is_some() {
            github.advance_branch(&push.repo, &push.branch, &push.commit)
        } else {
            github.create_branch(&push.repo, &push.branch, &push.commit)
        }
    }
}
