//! Reverts each hunk of the fix in turn, to find the hunks that no test depends on.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::progress::TestbedProgress;
use super::project::Project;
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::{Case, Evidence, Hunk, ProjectId, Suite, TestSelection};
use crate::workspace::{DEFAULT_CONTEXT_LINES, Tree, TreeEntry, diff_hunks};

/// A larger file is not diffed. Its whole change counts as one hunk.
const MAX_FILE_BYTES: usize = 4 << 20;

/// A patched file with one hunk undone.
struct RevertedHunk {
    /// This is the hunk's first changed line in the patched file, counted from 1.
    line: usize,
    /// This is the file without the hunk, or `None` if the hunk creates the file.
    entry: Option<TreeEntry>,
}

/// Returns each hunk of the fix, and whether a test notices when that hunk alone is reverted.
/// `evidence` must come from measuring `after` in the same testbed.
pub fn check_hunks(
    testbed: &mut Testbed,
    after: &Tree,
    evidence: &Evidence,
    overrides: &FileRoleOverrides,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Vec<Hunk>> {
    let before = split_patch(testbed, after, overrides)?.before;

    let mut hunks = Vec::new();
    for path in before.changed_paths(after) {
        for RevertedHunk { line, entry } in revert_each_hunk(&before, after, &path)? {
            let tree = after.with_changes([(path.clone(), entry)])?;
            let location = format!("{}:{line}", path.display());
            let noticed = is_noticed(testbed, &tree, &location, evidence, progress)?;
            hunks.push(Hunk {
                path: path.clone(),
                line,
                noticed,
            });
        }
    }
    Ok(hunks)
}

/// Runs tests on `tree`, which lacks the hunk at `location`, until some do worse than on after.
fn is_noticed(
    testbed: &mut Testbed,
    tree: &Tree,
    location: &str,
    evidence: &Evidence,
    progress: &dyn Fn(TestbedProgress),
) -> Result<bool> {
    let Some(measurement) = &evidence.measurement else {
        return Ok(false);
    };
    for observations in &measurement.projects {
        let has_id = |project: &Project| project.id() == observations.project;
        let (Some(project_index), Some(after_run)) = (
            testbed.projects.iter().position(has_id),
            observations.full_after_run(),
        ) else {
            continue;
        };
        let timeout = after_run.suite.rerun_timeout();

        let full_scope = &after_run.request.selection;
        for selection in selections_to_try(evidence, &observations.project, full_scope) {
            let run = TreeRun {
                project_index,
                tree,
                selection: selection.for_runner(),
                timeout: timeout.min(testbed.command_timeout()),
            };
            let suite = run_on_tree(testbed, run, progress)?;
            let scope = location.to_owned();
            progress(TestbedProgress::tested(
                testbed.projects[project_index].label(),
                "without",
                scope,
                &suite,
            ));

            let suite = suite.aligned_with(&after_run.suite);
            if is_worse(&suite, &after_run.suite, selection == *full_scope) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Returns the files of a project's fixed tests, and then its whole scope. The fixed tests are the
/// likeliest to notice a missing hunk, and they take far less time.
fn selections_to_try(
    evidence: &Evidence,
    project: &ProjectId,
    scope: &TestSelection,
) -> Vec<TestSelection> {
    let fixed_files: BTreeSet<String> = evidence
        .fixed
        .iter()
        .filter(|test| test.belongs_to(project))
        .map(|test| test.file.clone())
        .collect();

    if fixed_files.is_empty() {
        vec![scope.clone()]
    } else {
        vec![TestSelection::Files(fixed_files), scope.clone()]
    }
}

fn is_worse(suite: &Suite, after: &Suite, is_full_run: bool) -> bool {
    let has_new_build_failure = suite
        .build_failures
        .iter()
        .any(|failure| after.build_failure(&failure.path).is_none());
    let is_new_failure = |case: &Case| {
        if case.is_outside_the_tests() {
            // A part of the suite may fail in this way anyhow, as by missing a coverage threshold.
            is_full_run && !after.has_failed(&case.id)
        } else {
            after.has_passed(&case.id)
        }
    };

    suite.unfinished.is_some() || has_new_build_failure || suite.failed_cases().any(is_new_failure)
}

/// Returns one version of `path` for each of its hunks. A new, deleted or binary file is one hunk.
fn revert_each_hunk(before: &Tree, after: &Tree, path: &Path) -> Result<Vec<RevertedHunk>> {
    if let Some(old_text) = read_text(before, path)
        && let Some(new_text) = read_text(after, path)
        && let Some(entry) = after.entry(path)
    {
        return revert_text_hunks(after, &old_text, &new_text, entry.mode);
    }

    let whole_file = RevertedHunk {
        line: 1,
        entry: before.entry(path),
    };
    Ok(vec![whole_file])
}

/// Stores `new_text` once for each hunk, with that hunk's lines taken from `old_text`.
fn revert_text_hunks(
    after: &Tree,
    old_text: &[u8],
    new_text: &[u8],
    mode: u32,
) -> Result<Vec<RevertedHunk>> {
    let old_lines = split_lines(old_text);
    let new_lines = split_lines(new_text);

    let mut reverted_hunks = Vec::new();
    for hunk in diff_hunks(old_text, new_text, DEFAULT_CONTEXT_LINES)? {
        let mut lines = new_lines[..hunk.new.start].to_vec();
        lines.extend(&old_lines[hunk.old]);
        lines.extend(&new_lines[hunk.new.end..]);

        reverted_hunks.push(RevertedHunk {
            line: hunk.new.start + 1,
            entry: Some(after.write_blob(&lines.concat(), mode)?),
        });
    }
    Ok(reverted_hunks)
}

/// Returns the contents of a file, unless it is missing, too large or binary.
fn read_text(tree: &Tree, path: &Path) -> Option<Vec<u8>> {
    tree.read(path, MAX_FILE_BYTES)
        .filter(|bytes| !bytes.contains(&0))
}

fn split_lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}
