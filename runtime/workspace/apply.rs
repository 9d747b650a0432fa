//! Applies a patch as `git apply` would.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use git2::{Delta, Diff, Patch};

use super::{Entry, Tree};

impl Tree {
    /// This tree with a patch in git's format applied.
    pub fn patched(&self, patch: &[u8]) -> Result<Self> {
        let diff = Diff::from_buffer(patch)?;
        ensure!(diff.deltas().len() > 0, "it changes no file");
        let mut modes = diff
            .deltas()
            .flat_map(|delta| [delta.old_file().mode(), delta.new_file().mode()]);
        ensure!(
            !modes.any(|mode| mode == git2::FileMode::Commit),
            "it moves a submodule, which only --head can test"
        );
        let exactly = {
            let git = self.objects().git();
            let applied = git.apply_to_tree(&git.find_tree(self.id())?, &diff, None);
            applied.and_then(|mut index| index.write_tree_to(&git))
        };
        // libgit2 wants each hunk at its stated line, where git looks for it nearby.
        exactly.map_or_else(|_| self.patched_with_offsets(&diff), |id| self.sibling(id))
    }

    fn patched_with_offsets(&self, diff: &Diff) -> Result<Self> {
        let mut changes = Vec::new();
        for (index, delta) in diff.deltas().enumerate() {
            let (old, new) = delta
                .old_file()
                .path()
                .zip(delta.new_file().path())
                .context("a file has no name")?;
            let misfit = || format!("{} does not fit", old.display());
            let is_new = delta.status() == Delta::Added;
            ensure!(
                is_new == self.entry(old).is_none() && !delta.flags().is_binary(),
                misfit()
            );
            let patch = Patch::from_diff(diff, index)?.with_context(misfit)?;
            let contents = apply_hunks(&self.read(old, usize::MAX).unwrap_or_default(), &patch)
                .with_context(misfit)?;
            if matches!(delta.status(), Delta::Deleted | Delta::Renamed) {
                changes.push((old.to_owned(), None));
            }
            if delta.status() != Delta::Deleted {
                changes.push((
                    new.to_owned(),
                    Some(self.store(&contents, self.mode_for(old, delta.new_file().mode()))?),
                ));
            }
        }
        self.with(changes)
    }

    fn mode_for(&self, old: &Path, stated: git2::FileMode) -> u32 {
        Some(u32::from(stated))
            .filter(|mode| *mode != 0)
            .or(self.entry(old).map(|entry| entry.mode))
            .unwrap_or(Entry::FILE)
    }
}

/// Each hunk goes where its old lines stand, nearest to where it says they do.
fn apply_hunks(contents: &[u8], patch: &Patch) -> Option<Vec<u8>> {
    let lines: Vec<&[u8]> = contents.split_inclusive(|byte| *byte == b'\n').collect();
    let (mut result, mut done) = (Vec::new(), 0);
    for number in 0..patch.num_hunks() {
        let (hunk, count) = patch.hunk(number).ok()?;
        let changes: Vec<_> = (0..count)
            .map(|line| patch.line_in_hunk(number, line).ok())
            .collect::<Option<_>>()?;
        let side = |mark| {
            changes
                .iter()
                .filter(|line| [' ', mark].contains(&line.origin()))
                .map(|line| line.content())
                .collect::<Vec<_>>()
        };
        let (old, stated) = (side('-'), (hunk.old_start() as usize).saturating_sub(1));
        let start = (done..=lines.len())
            .filter(|at| lines[*at..].starts_with(&old))
            .min_by_key(|at| at.abs_diff(stated))?;
        result.extend([lines[done..start].concat(), side('+').concat()].concat());
        done = start + old.len();
    }
    Some([result, lines[done..].concat()].concat())
}
