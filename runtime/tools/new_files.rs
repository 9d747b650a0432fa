//! Decides what becomes of the untracked files that a command wrote.
//!
//! A tracked file that was moved joins the patch under its new path. Any other new file is left
//! out, and is listed so that the model and the user can be told.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::draft::Draft;
use super::moves::{Fingerprint, Move, MoveEnd, find_moves, is_backup};
use crate::workspace::{Inventory, PrivateCopy, Tree, TreeEntry};

/// A larger file is recognised only by its identity or its name.
const MAX_COMPARED_BYTES: usize = 1 << 20;
/// So is a file that comes after this many others.
const MAX_COMPARED_FILES: usize = 2000;

/// What became of one command's new files.
#[derive(Default)]
pub struct NewFiles {
    /// These are the new paths of moved files, which are now tracked.
    pub moved: Vec<PathBuf>,
    /// These are not in the patch, and the model has not been told of them yet.
    pub left_out: Vec<PathBuf>,
    /// Each sentence explains a move that was undone.
    pub refusals: Vec<String>,
}

/// Sorts out the files that were written since `before`. The draft must then absorb the copy's
/// changes if `may_edit` is set, and otherwise discard them.
pub fn sort_out(
    draft: &mut Draft,
    base: &Tree,
    copy: &mut PrivateCopy,
    before: &Inventory,
    may_edit: bool,
) -> Result<NewFiles> {
    let after = draft.inventory(copy);
    let was_deleted = |path: &Path| before.has_untracked(path) && !after.has_untracked(path);
    draft.left_out_files.retain(|path| !was_deleted(path));

    let changes = Changes::read(draft, copy, before, &after)?;
    let moves = changes.find_moves(draft, copy);

    let mut unexplained_removals = changes.removed.clone();
    let mut other_files = changes.written.clone();
    for pair in &moves {
        unexplained_removals.remove(&pair.from);
        other_files.remove(&pair.to);
    }
    // An ignored file is a by-product, unless it may be where a removed file went.
    if unexplained_removals.is_empty() {
        other_files.retain(|path| !draft.ignore_rules.ignores(path));
    }

    let mut new_files = if may_edit {
        // The model removes its own scratch files for good, and may write similar ones later.
        unexplained_removals.retain(|path, _| base.entry(path).is_some());
        draft.removed_files.extend(unexplained_removals);
        accept_moves(draft, copy, moves)?
    } else {
        // A copy that an earlier command made is the model's scratch file, and stays.
        let new_paths = moves.into_iter().map(|pair| pair.to);
        let written_paths = new_paths.filter(|path| changes.written.contains(path));
        remove_moved_files(draft, copy, &Vec::from_iter(written_paths))?;
        NewFiles::default()
    };
    for path in other_files {
        let is_unlisted = draft.left_out_files.insert(path.clone());
        if is_unlisted || !before.has_untracked(&path) {
            new_files.left_out.push(path);
        }
    }
    Ok(new_files)
}

/// Tracks the new path of each move. If the patch may not change one of its two paths, the whole
/// move is undone, because half of it would lose or double the file.
fn accept_moves(draft: &mut Draft, copy: &mut PrivateCopy, moves: Vec<Move>) -> Result<NewFiles> {
    let has_only_valid_names = moves.is_empty() || check_names(&draft.tree, &moves).is_ok();

    let mut new_files = NewFiles::default();
    let mut refused_sources = Vec::new();
    let mut refused_targets = Vec::new();
    for pair in moves {
        let mut verdict = draft
            .check_editable(&pair.from)
            .and(draft.check_editable(&pair.to));
        if !has_only_valid_names {
            verdict = verdict.and(check_names(&draft.tree, std::slice::from_ref(&pair)));
        }

        match verdict {
            Ok(()) => {
                draft.removed_files.remove(&pair.from);
                draft.track(pair.to.clone());
                new_files.moved.push(pair.to);
            }
            Err(reason) => {
                let path = pair.from.display();
                let refusal = format!("Undone: the move of {path}, as {reason:#}.");
                new_files.refusals.push(refusal);
                refused_sources.push(pair.from);
                refused_targets.push(pair.to);
            }
        }
    }

    if !refused_targets.is_empty() {
        remove_moved_files(draft, copy, &refused_targets)?;
        copy.restore(&draft.tree, &refused_sources)?;
    }
    Ok(new_files)
}

/// Git refuses some names that the file system accepts, so the moves are tried in a tree first.
fn check_names(tree: &Tree, moves: &[Move]) -> Result<()> {
    let mut changes = Vec::new();
    for pair in moves {
        changes.push((pair.from.clone(), None));
        changes.push((
            pair.to.clone(),
            Some(tree.write_blob(b"", TreeEntry::FILE)?),
        ));
    }
    tree.with_changes(changes).map(drop)
}

fn remove_moved_files(draft: &mut Draft, copy: &mut PrivateCopy, paths: &[PathBuf]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    for path in paths {
        draft.left_out_files.remove(path);
    }
    copy.remove_moved_files(&draft.tree, paths)
}

/// What one command did to the copy's files.
struct Changes<'a> {
    before: &'a Inventory,
    after: &'a Inventory,
    /// These tracked files are gone. Each has the entry that it had.
    removed: BTreeMap<PathBuf, TreeEntry>,
    /// These tracked files have other contents. Each has the entry that it had.
    changed: BTreeMap<PathBuf, TreeEntry>,
    /// These untracked files are new or changed.
    written: BTreeSet<PathBuf>,
}

impl<'a> Changes<'a> {
    fn read(
        draft: &Draft,
        copy: &PrivateCopy,
        before: &'a Inventory,
        after: &'a Inventory,
    ) -> Result<Self> {
        let mut changes = Self {
            before,
            after,
            removed: BTreeMap::new(),
            changed: BTreeMap::new(),
            written: after.written_since(before).cloned().collect(),
        };
        for (path, new_entry) in copy.changes(&draft.tree, &draft.tracked_paths)? {
            match (draft.tree.entry(&path), new_entry) {
                (Some(old_entry), None) => changes.removed.insert(path, old_entry),
                (Some(old_entry), Some(_)) => changes.changed.insert(path, old_entry),
                (None, _) => None,
            };
        }
        Ok(changes)
    }

    fn find_moves(&self, draft: &Draft, copy: &PrivateCopy) -> Vec<Move> {
        let mut moves = self.moves_that_left_a_file_behind(draft, copy);
        let sources = self.sources(draft, copy);
        if sources.is_empty() {
            return moves;
        }

        let earlier_files = draft.left_out_files.difference(&self.written);
        let mut paths: Vec<&PathBuf> = self.written.iter().chain(earlier_files).collect();
        paths.retain(|path| self.after.has_untracked(path));
        paths.retain(|path| moves.iter().all(|pair| pair.to != **path));
        paths.sort_by_cached_key(|path| draft.ignore_rules.ignores(path));

        let targets = paths
            .into_iter()
            .enumerate()
            .map(|(position, path)| MoveEnd {
                path: path.clone(),
                identity: self.after.identity(path),
                contents: (position < MAX_COMPARED_FILES)
                    .then(|| fingerprint_on_disk(copy, path))
                    .flatten(),
                is_recent: self.written.contains(path),
                is_ignored: draft.ignore_rules.ignores(path),
            });
        moves.extend(find_moves(sources, targets.collect()));
        moves
    }

    /// Returns the tracked files that this command or an earlier one removed.
    fn sources(&self, draft: &Draft, copy: &PrivateCopy) -> Vec<MoveEnd> {
        let earlier_removals = draft
            .removed_files
            .iter()
            .filter(|(path, _)| !self.written.is_empty() && copy.files().is_absent(path));
        let removals = self.removed.iter().chain(earlier_removals).enumerate();
        let sources = removals.map(|(position, (path, entry))| MoveEnd {
            path: path.clone(),
            identity: self.before.identity(path),
            contents: (position < MAX_COMPARED_FILES)
                .then(|| fingerprint_in_store(&draft.tree, *entry))
                .flatten(),
            is_recent: self.removed.contains_key(path),
            is_ignored: false,
        });
        sources.collect()
    }

    /// Finds the renamed files whose old path has got another file, such as one that forwards to
    /// the new path.
    fn moves_that_left_a_file_behind(&self, draft: &Draft, copy: &PrivateCopy) -> Vec<Move> {
        let written_paths = self.written.iter();
        let paths_by_identity: HashMap<_, _> = written_paths
            .filter_map(|path| Some((self.after.identity(path)?, path)))
            .collect();

        let mut moves = Vec::new();
        for (from, entry) in &self.changed {
            let identity = self.before.identity(from);
            if identity == self.after.identity(from) {
                continue;
            }
            let Some(&to) = identity.and_then(|identity| paths_by_identity.get(&identity)) else {
                continue;
            };

            let old = fingerprint_in_store(&draft.tree, *entry);
            let new = fingerprint_on_disk(copy, from);
            if !draft.ignore_rules.ignores(to) && !is_backup(from, to, old.as_ref(), new.as_ref()) {
                moves.push(Move {
                    from: from.clone(),
                    to: to.clone(),
                });
            }
        }
        moves
    }
}

fn fingerprint_on_disk(copy: &PrivateCopy, path: &Path) -> Option<Fingerprint> {
    Fingerprint::of(&copy.files().read(path, MAX_COMPARED_BYTES as u64).ok()?)
}

fn fingerprint_in_store(tree: &Tree, entry: TreeEntry) -> Option<Fingerprint> {
    if tree.size(entry).ok()? > MAX_COMPARED_BYTES {
        return None;
    }
    Fingerprint::of(&tree.contents(entry).ok()?)
}
