//! Applies a patch to a tree as `git apply` would.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use git2::{Delta, Diff, DiffDelta, FileMode, Oid, Patch};

use super::entry::TreeEntry;
use super::tree::Tree;

/// Returns the tree that results from applying `patch`, which is in git's format, to `tree`.
pub fn apply_patch(tree: &Tree, patch: &[u8]) -> Result<Tree> {
    let diff = Diff::from_buffer(patch)?;
    ensure!(diff.deltas().len() > 0, "it changes no file");
    ensure!(
        !diff.deltas().any(|delta| is_submodule_change(&delta)),
        "it moves a submodule, which only --head can test"
    );

    match apply_exactly(tree, &diff)? {
        Some(id) => tree.load_derived(id),
        // libgit2 needs each hunk to be at its stated line, whereas git also looks for it nearby.
        None => apply_with_offsets(tree, &diff),
    }
}

fn is_submodule_change(delta: &DiffDelta) -> bool {
    delta.old_file().mode() == FileMode::Commit || delta.new_file().mode() == FileMode::Commit
}

/// Has libgit2 apply `diff`. Returns the new tree's id, or `None` if libgit2 could not do it.
fn apply_exactly(tree: &Tree, diff: &Diff) -> Result<Option<Oid>> {
    let git = tree.objects().git();
    let git_tree = git.find_tree(tree.id())?;
    let Ok(mut index) = git.apply_to_tree(&git_tree, diff, None) else {
        return Ok(None);
    };
    Ok(index.write_tree_to(&git).ok())
}

/// Applies a `diff` of text files whose hunks may be away from their stated lines.
fn apply_with_offsets(tree: &Tree, diff: &Diff) -> Result<Tree> {
    let mut changes = Vec::new();
    for (index, delta) in diff.deltas().enumerate() {
        let old_path = delta.old_file().path().context("a file has no name")?;
        let new_path = delta.new_file().path().context("a file has no name")?;
        let does_not_fit = || format!("{} does not fit", old_path.display());

        let file_should_exist = delta.status() != Delta::Added;
        let file_exists = tree.entry(old_path).is_some();
        ensure!(file_exists == file_should_exist, does_not_fit());
        ensure!(!delta.flags().is_binary(), does_not_fit());

        let file_patch = Patch::from_diff(diff, index)?.with_context(does_not_fit)?;
        let old_contents = tree.read(old_path, usize::MAX).unwrap_or_default();
        let new_contents = apply_hunks(&old_contents, &file_patch).with_context(does_not_fit)?;

        if matches!(delta.status(), Delta::Deleted | Delta::Renamed) {
            changes.push((old_path.to_owned(), None));
        }
        if delta.status() != Delta::Deleted {
            let mode = mode_after_patch(tree, old_path, delta.new_file().mode());
            let entry = tree.write_blob(&new_contents, mode)?;
            changes.push((new_path.to_owned(), Some(entry)));
        }
    }
    tree.with_changes(changes)
}

/// Returns the mode that the patch states. If it states none, the file keeps the mode that it had.
fn mode_after_patch(tree: &Tree, old_path: &Path, stated_mode: FileMode) -> u32 {
    let stated_mode = u32::from(stated_mode);
    if stated_mode != 0 {
        return stated_mode;
    }
    tree.entry(old_path)
        .map_or(TreeEntry::FILE, |entry| entry.mode)
}

/// Applies one file's hunks in order. Each goes where its old lines are found, as near as possible
/// to its stated line. Returns `None` if some hunk's old lines are not found.
fn apply_hunks(contents: &[u8], patch: &Patch) -> Option<Vec<u8>> {
    let lines: Vec<&[u8]> = contents.split_inclusive(|byte| *byte == b'\n').collect();
    let mut new_contents = Vec::new();
    let mut next_line = 0;

    for index in 0..patch.num_hunks() {
        let hunk = Hunk::read(patch, index)?;
        let start = (next_line..=lines.len())
            .filter(|&start| lines[start..].starts_with(&hunk.old_lines))
            .min_by_key(|start| start.abs_diff(hunk.stated_start))?;

        new_contents.extend(lines[next_line..start].concat());
        new_contents.extend(hunk.new_lines.concat());
        next_line = start + hunk.old_lines.len();
    }

    new_contents.extend(lines[next_line..].concat());
    Some(new_contents)
}

/// The two sides of a hunk. Both include the lines of context.
struct Hunk<'a> {
    /// The hunk's header says that `old_lines` start at this line, counted from 0.
    stated_start: usize,
    old_lines: Vec<&'a [u8]>,
    new_lines: Vec<&'a [u8]>,
}

impl<'a> Hunk<'a> {
    fn read(patch: &'a Patch, index: usize) -> Option<Self> {
        let (header, line_count) = patch.hunk(index).ok()?;
        let mut hunk = Self {
            stated_start: (header.old_start() as usize).saturating_sub(1),
            old_lines: Vec::new(),
            new_lines: Vec::new(),
        };

        for line_index in 0..line_count {
            let line = patch.line_in_hunk(index, line_index).ok()?;
            if matches!(line.origin(), ' ' | '-') {
                hunk.old_lines.push(line.content());
            }
            if matches!(line.origin(), ' ' | '+') {
                hunk.new_lines.push(line.content());
            }
        }
        Some(hunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_goes_to_the_match_that_is_nearest_to_its_stated_line() {
        let text = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -4,2 +4,2 @@\n a\n-b\n+B\n";
        let diff = Diff::from_buffer(text.as_bytes()).unwrap();
        let patch = Patch::from_diff(&diff, 0).unwrap().unwrap();

        let cases = [
            ("1\n2\n3\na\nb\n", Some("1\n2\n3\na\nB\n")),
            ("a\nb\n3\n", Some("a\nB\n3\n")),
            ("a\nb\n3\n4\na\nb\n", Some("a\nb\n3\n4\na\nB\n")),
            ("1\n2\n3\na\nc\n", None),
        ];
        for (contents, expected) in cases {
            let patched = apply_hunks(contents.as_bytes(), &patch);
            assert_eq!(
                patched.as_deref(),
                expected.map(str::as_bytes),
                "{contents}"
            );
        }
    }
}
