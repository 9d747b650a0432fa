//! The patch so far, and what may be part of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::workspace::{PrivateCopy, Tree};

/// These run with the repository's secrets, or decide how later runs behave.
const PROTECTED: [&str; 13] = [
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".circleci",
    ".buildkite",
    ".travis.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
    ".gitmodules",
    ".agents/skills",
    "patchproof.toml",
    crate::skills::LOCK_FILE,
    "skills.sh",
];

pub struct Draft {
    /// The base with the patch applied.
    pub tree: Tree,
    /// A submodule in which the model tried to make a change.
    pub wanted_submodule: Option<PathBuf>,
    /// Files that belong to the patch whenever they exist: the base's, and those the model added.
    followed: BTreeSet<PathBuf>,
    allow_protected: bool,
}

impl Draft {
    pub fn new(base: &Tree, allow_protected: bool) -> Self {
        Self {
            tree: base.clone(),
            wanted_submodule: None,
            followed: base.files().keys().cloned().collect(),
            allow_protected,
        }
    }

    pub fn check_editable(&mut self, path: &Path) -> Result<()> {
        if let Some(submodule) = self.tree.submodule_of(path) {
            self.wanted_submodule = Some(submodule.to_owned());
            bail!(
                "{} lies in the submodule {}, which is another repository. If the fix belongs there, call decline and say so",
                path.display(),
                submodule.display()
            );
        }
        // A link in the place of a parent folder would stand in for the protected path too.
        let touches = |protected: &&str| {
            path.iter()
                .zip(Path::new(protected))
                .all(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        if !self.allow_protected && PROTECTED.iter().any(touches) {
            bail!(
                "{} configures CI or Patchproof, and changing it needs --allow-protected-paths from the user",
                path.display()
            );
        }
        Ok(())
    }

    pub fn follow(&mut self, path: PathBuf) {
        self.followed.insert(path);
    }

    /// Takes the copy's changes into the patch. Undoes those that may not join it, and gives the reasons.
    pub fn absorb(&mut self, copy: &mut PrivateCopy) -> Result<Vec<String>> {
        let (mut accepted, mut refused, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
        for (path, entry) in copy.changes(&self.tree, &self.followed)? {
            match self.check_editable(&path) {
                Ok(()) => accepted.push((path, entry)),
                Err(reason) => {
                    reasons.push(format!("Undone: {reason}."));
                    refused.push(path);
                }
            }
        }
        self.tree = self.tree.with(accepted)?;
        copy.restore(&self.tree, &refused)?;
        Ok(reasons)
    }

    /// Takes only the changes to `paths` into the patch.
    pub fn absorb_only(&mut self, copy: &mut PrivateCopy, paths: &[PathBuf]) -> Result<()> {
        let changes = copy.changes(&self.tree, &self.followed)?;
        self.tree = self
            .tree
            .with(changes.into_iter().filter(|(path, _)| paths.contains(path)))?;
        self.discard(copy).map(drop)
    }

    /// Undoes the copy's changes, and gives the files that had any.
    pub fn discard(&self, copy: &mut PrivateCopy) -> Result<Vec<PathBuf>> {
        let changed: Vec<_> = copy
            .changes(&self.tree, &self.followed)?
            .into_iter()
            .map(|(path, _)| path)
            .collect();
        copy.restore(&self.tree, &changed)?;
        Ok(changed)
    }
}
