//! The repository that a run or a command works on.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::github::{GitHub, RepoName, Repository};
use crate::workspace::{Checkout, ObjectStore, Oid, Remote};

/// A repository, and the commit in it that the work starts from.
pub struct RunRepository {
    /// The user's clone, if there is one. It is only ever read.
    pub checkout: Option<Checkout>,
    /// Patchproof's store of git objects for this repository.
    pub objects: ObjectStore,
    pub base: Oid,
    /// The branch or revision that named `base`.
    pub base_name: String,
    /// In a follow-up, the pull request's last commit. `base` is then where it branched off.
    pub head: Option<Oid>,
    /// The repository on GitHub. It is `None` for work that stays on this machine.
    pub upstream: Option<Upstream>,
}

/// The repository on GitHub that has the issue, and that gets the pull request.
#[derive(Clone)]
pub struct Upstream {
    pub github: GitHub,
    pub repo: RepoName,
    /// What GitHub's API says about the repository, such as its default branch.
    pub details: Repository,
}

impl Upstream {
    /// The git remote to fetch from and push to.
    pub fn remote(&self) -> Result<Remote> {
        self.github.remote(&self.repo)
    }
}

impl RunRepository {
    /// The name to show: `owner/name` on GitHub, or else the clone's folder.
    pub fn name(&self) -> String {
        match (&self.upstream, &self.checkout) {
            (Some(upstream), _) => upstream.repo.to_string(),
            (None, Some(checkout)) => checkout.root().display().to_string(),
            (None, None) => String::new(),
        }
    }

    /// The commit that a patch applies to: the pull request's head, or else the base.
    pub fn parent_commit(&self) -> Oid {
        self.head.unwrap_or(self.base)
    }

    /// Makes a copy for another thread. The clone is opened again, as threads cannot share it.
    pub fn try_clone(&self) -> Result<Self> {
        let checkout = match &self.checkout {
            Some(checkout) => Checkout::discover(checkout.root())?,
            None => None,
        };
        Ok(Self {
            checkout,
            objects: self.objects.clone(),
            base: self.base,
            base_name: self.base_name.clone(),
            head: self.head,
            upstream: self.upstream.clone(),
        })
    }

    /// Moves the base back to the commit where a change branched off from it. `heads` has the
    /// change's last commit, and during a merge also the commit that is being merged.
    pub fn move_to_merge_base(&mut self, heads: &[Oid]) -> Result<()> {
        let Some(merge_base) = self.objects.merge_base_of_many(self.base, heads) else {
            return Err(FailureKind::Usage.error(
                format!("the change and {} have no commit in common", self.base_name),
                "Name its base with --base. A shallow clone may need `git fetch --unshallow`.",
            ));
        };
        self.base = merge_base;
        Ok(())
    }
}
