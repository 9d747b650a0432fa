//! Takes failing new tests out of a patch, once the review has found that the tests are wrong.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;

use super::measure::measure;
use super::progress::TestbedProgress;
use super::split_patch::{FileRoleOverrides, SplitPatch, split_patch};
use super::state::Testbed;
use crate::evidence::Evidence;
use crate::workspace::{Tree, TreeEntry};

/// Removes the tests that `evidence` lists as broken from `after`, and measures the patch again.
/// Returns the new tree and its evidence, which lists those tests as dropped.
pub fn drop_broken_tests(
    testbed: &mut Testbed,
    after: &Tree,
    evidence: &Evidence,
    overrides: &FileRoleOverrides,
    progress: &dyn Fn(TestbedProgress),
) -> Result<(Tree, Evidence)> {
    let patch = split_patch(testbed, after, overrides)?;

    let mut broken_names_by_file: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for finding in &evidence.broken {
        let names = broken_names_by_file.entry(&finding.file).or_default();
        names.push(&finding.name);
    }

    // The simplest way to drop a test is to undo the whole change to its file.
    let base_versions = broken_names_by_file
        .keys()
        .map(|file| (PathBuf::from(file), testbed.base.entry(file)));
    let reverted_tree = after.with_changes(base_versions)?;

    // Where possible, cut out only the broken tests, so that the file's other changes survive.
    let mut cut_versions = Vec::new();
    for (file, names) in &broken_names_by_file {
        if let Some(entry) = cut_tests(&patch, file, names)? {
            cut_versions.push((PathBuf::from(file), Some(entry)));
        }
    }
    let mut tree = reverted_tree.with_changes(cut_versions)?;
    let mut new_evidence = measure(testbed, &tree, overrides, progress)?;

    // A cut can leave a file that does not build, such as a class with no body.
    if !new_evidence.broken.is_empty() && tree.id() != reverted_tree.id() {
        tree = reverted_tree;
        new_evidence = measure(testbed, &tree, overrides, progress)?;
    }

    new_evidence.dropped = evidence.broken.clone();
    Ok((tree, new_evidence))
}

/// Stores the patched `file` without the tests in `names`, and returns its entry.
///
/// Returns `None` if the whole change to the file should be undone instead, because a test cannot
/// be cut out cleanly or because no other test in the file was added or edited.
fn cut_tests(patch: &SplitPatch, file: &str, names: &[&str]) -> Result<Option<TreeEntry>> {
    let Some(test_file) = patch.facts.test_files.get(file) else {
        return Ok(None);
    };
    let are_all_added = names.iter().all(|name| test_file.adds(name));
    let has_other_changed_tests = test_file
        .patched_sources
        .keys()
        .any(|name| !names.contains(&name.as_str()) && test_file.adds_or_edits(name));
    if !are_all_added || !has_other_changed_tests {
        return Ok(None);
    }

    let Some(entry) = patch.after.entry(file) else {
        return Ok(None);
    };
    let Some(contents) = patch.after.read(file, usize::MAX) else {
        return Ok(None);
    };

    let cut_ranges: Vec<Range<usize>> = test_file
        .patched_definitions
        .iter()
        .filter(|test| names.contains(&test.name.as_str()))
        .map(|test| test.start as usize..test.end as usize)
        .collect();
    let mut remaining_bytes = Vec::new();
    for (offset, byte) in contents.into_iter().enumerate() {
        if !cut_ranges.iter().any(|range| range.contains(&offset)) {
            remaining_bytes.push(byte);
        }
    }
    Ok(Some(patch.after.write_blob(&remaining_bytes, entry.mode)?))
}
