//! The patch that the model has made so far, and the rules for what may be part of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::workspace::{IgnoreRules, Inventory, PrivateCopy, Tree, TreeEntry};

/// The files and folders that a patch may change only with the user's permission. They run with the
/// repository's secrets, or decide how later runs behave.
const PROTECTED_PATHS: [&str; 13] = [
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

/// The patch so far.
///
/// Tools change files in the private copy on disk. After each tool, those changes are either
/// absorbed into the draft or discarded, so that the copy's tracked files match the draft again.
pub struct Draft {
    /// The base with the patch applied.
    pub tree: Tree,
    /// The last submodule in which the model tried to make a change, which was refused.
    pub refused_submodule: Option<PathBuf>,
    /// The new files that the model's commands made, and that are not in the patch. A file stays
    /// listed when the host cleans the copy, and goes only when the model keeps or deletes it.
    pub left_out_files: BTreeSet<PathBuf>,
    /// The base's files that commands removed and that have not turned up under another path so far.
    pub(super) removed_files: BTreeMap<PathBuf, TreeEntry>,
    /// The files whose changes count: those of the base, and those that the model added. Any other
    /// file in the copy, such as build output, is ignored.
    pub(super) tracked_paths: BTreeSet<PathBuf>,
    /// The base's rules tell a build's output from files that may belong in the patch.
    pub(super) ignore_rules: IgnoreRules,
    allow_protected: bool,
}

impl Draft {
    /// Creates an empty patch. `allow_protected` lets it change the protected paths.
    pub fn new(base: &Tree, allow_protected: bool) -> Self {
        Self {
            tree: base.clone(),
            refused_submodule: None,
            left_out_files: BTreeSet::new(),
            removed_files: BTreeMap::new(),
            tracked_paths: base.files().keys().cloned().collect(),
            ignore_rules: IgnoreRules::of_tree(base),
            allow_protected,
        }
    }

    /// Fails with a message for the model if `path` is protected or lies in a submodule. It
    /// remembers such a submodule, so that the run can tell the user about it.
    pub fn check_editable(&mut self, path: &Path) -> Result<()> {
        if let Some(submodule) = self.tree.submodule_of(path) {
            self.refused_submodule = Some(submodule.to_owned());
            bail!(
                "{} lies in the submodule {}, which is another repository. If the fix belongs \
                 there, call decline and say so",
                path.display(),
                submodule.display()
            );
        }

        if !self.allow_protected && is_protected(path) {
            bail!(
                "{} configures CI or Patchproof, and changing it needs --allow-protected-paths \
                 from the user",
                path.display()
            );
        }
        Ok(())
    }

    /// Makes changes to `path` count from here on, as `git add` does for a new file.
    pub fn track(&mut self, path: PathBuf) {
        self.left_out_files.remove(&path);
        self.tracked_paths.insert(path);
    }

    /// Lists the copy's files, so that what a command does to them can be told afterwards.
    pub fn inventory(&self, copy: &PrivateCopy) -> Inventory {
        copy.inventory(&self.tracked_paths, &self.ignore_rules)
    }

    /// Takes the copy's changes into the patch, and undoes those that may not join it. Returns one
    /// explanation for each change that was undone.
    pub fn absorb_changes(&mut self, copy: &mut PrivateCopy) -> Result<Vec<String>> {
        let mut accepted_changes = Vec::new();
        let mut refused_paths = Vec::new();
        let mut reasons = Vec::new();
        for (path, entry) in copy.changes(&self.tree, &self.tracked_paths)? {
            match self.check_editable(&path) {
                Ok(()) => accepted_changes.push((path, entry)),
                Err(reason) => {
                    reasons.push(format!("Undone: {reason}."));
                    refused_paths.push(path);
                }
            }
        }

        self.tree = self.tree.with_changes(accepted_changes)?;
        copy.restore(&self.tree, &refused_paths)?;
        Ok(reasons)
    }

    /// Takes the copy's changes to `paths` into the patch, and undoes all others.
    pub fn absorb_changes_to(&mut self, copy: &mut PrivateCopy, paths: &[PathBuf]) -> Result<()> {
        let changes = copy.changes(&self.tree, &self.tracked_paths)?;
        let accepted_changes = changes.into_iter().filter(|(path, _)| paths.contains(path));
        self.tree = self.tree.with_changes(accepted_changes)?;

        self.discard_changes(copy)?;
        Ok(())
    }

    /// Undoes the copy's changes, and returns the paths of the files that had any.
    pub fn discard_changes(&self, copy: &mut PrivateCopy) -> Result<Vec<PathBuf>> {
        let changes = copy.changes(&self.tree, &self.tracked_paths)?;
        let changed_paths: Vec<PathBuf> = changes.into_iter().map(|(path, _)| path).collect();
        copy.restore(&self.tree, &changed_paths)?;
        Ok(changed_paths)
    }
}

/// Whether `path` is a protected path, lies inside one, or is a folder above one.
///
/// A folder above counts because a symbolic link named `.github` would redirect `.github/workflows`
/// too. Case is ignored, as some file systems ignore it.
fn is_protected(path: &Path) -> bool {
    PROTECTED_PATHS.iter().any(|protected_path| {
        // `zip` stops at the end of the shorter path, so either may be a prefix of the other.
        let mut part_pairs = path.iter().zip(Path::new(protected_path));
        part_pairs.all(|(part, protected_part)| part.eq_ignore_ascii_case(protected_part))
    })
}
