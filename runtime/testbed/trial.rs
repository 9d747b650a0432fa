//! Runs a test file that is no part of the patch, and leaves nothing of it in the copy.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::affected::files_of_project;
use super::patched_setup::use_dependencies_of;
use super::progress::TestbedProgress;
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::Suite;
use crate::plugin::types::runner::Selection;
use crate::workspace::{Tree, TreeEntry};

/// A file of tests that is tried on a tree.
#[derive(Clone, Copy)]
pub struct TrialFile<'a> {
    /// The path from the repository's root.
    pub path: &'a str,
    pub content: &'a str,
}

impl TrialFile<'_> {
    /// Returns `tree` with this file, in place of any that it has at the same path.
    pub fn add_to(self, tree: &Tree) -> Result<Tree> {
        let entry = tree.write_blob(self.content.as_bytes(), TreeEntry::FILE)?;
        tree.with_changes([(PathBuf::from(self.path), Some(entry))])
    }
}

/// Fails unless the runner takes `file` for tests alone. Any other file could change the code, the
/// way in which tests are run, or what is installed.
pub fn check_is_test_file(
    testbed: &Testbed,
    file: TrialFile,
    overrides: &FileRoleOverrides,
) -> Result<()> {
    let facts = split_patch(testbed, &file.add_to(&testbed.base)?, overrides)?.facts;
    ensure!(
        facts.test_files.contains_key(file.path) && facts.code_files.is_empty(),
        "the runner does not take {} for a file of tests. Name it and place it like the \
         project's other test files",
        file.path
    );
    Ok(())
}

/// Runs the tests of `file` on `tree`. Afterwards the copy holds `tree_to_restore`, even after an
/// error.
pub fn run_trial(
    testbed: &mut Testbed,
    tree: &Tree,
    file: TrialFile,
    tree_to_restore: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    let result = run_file(testbed, tree, file, progress);

    let installed = use_dependencies_of(testbed, tree_to_restore, progress);
    let caches = testbed.cache_folders();
    testbed.last_build = None;
    testbed.copy.reset(tree_to_restore, &[], &caches)?;
    installed.and(result)
}

/// Runs the tests of `file` on `after`, which the copy holds before and afterwards.
///
/// The file may clash with the patch's tests, as by a name that both define. So if it does not
/// build beside them, it is tried with the fix alone.
pub fn run_trial_with_patch(
    testbed: &mut Testbed,
    after: &Tree,
    file: TrialFile,
    overrides: &FileRoleOverrides,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    let suite = run_trial(testbed, after, file, after, progress)?;
    if has_results_of(&suite, file) || suite.unfinished.is_some() {
        return Ok(suite);
    }

    let fix_only = split_patch(testbed, after, overrides)?.old_tests;
    let second_suite = run_trial(testbed, &fix_only, file, after, progress)?;
    Ok(if has_results_of(&second_suite, file) {
        second_suite
    } else {
        suite
    })
}

fn has_results_of(suite: &Suite, file: TrialFile) -> bool {
    suite.cases().iter().any(|case| case.file == file.path)
}

/// Returns the results of the first suite that has any for the file.
fn run_file(
    testbed: &mut Testbed,
    tree: &Tree,
    file: TrialFile,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    let tree = &file.add_to(tree)?;
    let mut first_suite = None;
    for project_index in 0..testbed.projects.len() {
        let project = &testbed.projects[project_index];
        let files = files_of_project(&testbed.projects, project_index, &[file.path.to_owned()]);
        // A plain command would run all of its tests, whichever files are selected.
        if files.is_empty() || project.is_plain_further_suite() || project.setup_failure.is_some() {
            continue;
        }

        let mut timeout = testbed.command_timeout();
        if let Some(baseline) = &project.baseline {
            timeout = timeout.min(baseline.rerun_timeout());
        }
        let run = TreeRun {
            project_index,
            tree,
            selection: Selection::Files(files),
            timeout,
        };
        let suite = run_on_tree(testbed, run, progress)?;
        if has_results_of(&suite, file) {
            return Ok(suite);
        }
        first_suite.get_or_insert(suite);
    }
    Ok(first_suite.unwrap_or_else(|| Suite::unfinished("no project holds this file")))
}
