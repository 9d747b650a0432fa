//! Joins a deleted file and an added one that is like it into one renamed file.

use std::collections::HashSet;

use git2::Patch;

use super::file::{ChangedFile, DiffLine};
use super::parse::parse_patch;

/// Git takes a file for renamed from this share of common content too.
const MIN_SIMILARITY: f64 = 0.5;
/// Beyond this many pairs, the files are shown as deleted and added.
const MAX_PAIRS: usize = 10_000;

pub(super) fn join_renames(mut files: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let mut joined = HashSet::new();
    let mut replaced = HashSet::new();
    for (deleted, added) in likeliest_pairs(&files) {
        if !replaced.contains(&deleted)
            && !joined.contains(&added)
            && let Some(lines) = edits_between(&files[deleted], &files[added])
        {
            files[added].lines = lines;
            files[added].old_path = files[deleted].old_path.clone();
            files[added].old_mode = files[deleted].old_mode.clone();
            joined.insert(added);
            replaced.insert(deleted);
        }
    }
    let files = files.into_iter().enumerate();
    files
        .filter(|(index, _)| !replaced.contains(index))
        .map(|(_, file)| file)
        .collect()
}

/// Returns the indices of each deleted file with each similar added one, the most similar first.
fn likeliest_pairs(files: &[ChangedFile]) -> Vec<(usize, usize)> {
    let indices = || 0..files.len();
    let deleted = Vec::from_iter(indices().filter(|&index| files[index].new_path.is_none()));
    let added = Vec::from_iter(indices().filter(|&index| files[index].old_path.is_none()));
    if deleted.len() * added.len() > MAX_PAIRS {
        return Vec::new();
    }

    let line_sets: Vec<HashSet<&str>> = files.iter().map(distinct_lines).collect();
    let mut pairs = Vec::new();
    for &old in &deleted {
        for &new in added
            .iter()
            .filter(|&&new| is_same_kind(&files[old], &files[new]))
        {
            let similarity = if files[old].blob_id == files[new].blob_id {
                f64::INFINITY
            } else {
                let common_count = line_sets[old].intersection(&line_sets[new]).count();
                common_count as f64 / line_sets[old].len().max(line_sets[new].len()).max(1) as f64
            };
            if similarity >= MIN_SIMILARITY {
                pairs.push((similarity, old, new));
            }
        }
    }
    pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
    pairs.into_iter().map(|(_, old, new)| (old, new)).collect()
}

/// The first digits of a mode tell a file from a link or a submodule.
fn is_same_kind(deleted: &ChangedFile, added: &ChangedFile) -> bool {
    let [old_kind, new_kind] =
        [&deleted.old_mode, &added.new_mode].map(|mode| mode.as_deref()?.get(..2));
    old_kind == new_kind && deleted.is_binary == added.is_binary
}

fn distinct_lines(file: &ChangedFile) -> HashSet<&str> {
    let lines = file
        .lines
        .iter()
        .filter(|line| matches!(line.marker, '+' | '-'));
    lines.map(|line| line.text.as_str()).collect()
}

/// The patch has the whole contents of both files, so they can be compared.
fn edits_between(deleted: &ChangedFile, added: &ChangedFile) -> Option<Vec<DiffLine>> {
    let [old, new] = [deleted, added].map(contents);
    if old == new {
        return Some(Vec::new());
    }
    let mut patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, None).ok()?;
    let file = parse_patch(&patch.to_buf().ok()?).pop()?;
    // Without lines, the files would look the same.
    (!file.lines.is_empty()).then_some(file.lines)
}

fn contents(file: &ChangedFile) -> String {
    let mut text = String::new();
    for line in &file.lines {
        match line.marker {
            '+' | '-' => text += &format!("{}\n", line.text),
            '\\' => text.truncate(text.len().saturating_sub(1)),
            _ => {}
        }
    }
    text
}
