//! Grades a patch with the tests of a reference fix, which is the fix that the maintainers accepted
//! for the same issue. `patchproof eval` uses this.
//!
//! The tests are first run with the reference fix itself. A test that cannot pass in this
//! environment therefore counts against no patch.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::affected::files_of_project;
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use super::test_names::match_test_names;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::Suite;
use crate::plugin::types::runner::Selection;
use crate::workspace::{self, Tree};

/// The accepted fix for an issue, with the tests that a data set lists for it. The names of those
/// tests may be spelt in the way of any runner.
pub struct ReferenceFix<'a> {
    /// This is the base with only the reference's test changes.
    pub tests_tree: Tree,
    /// This is the base with the reference's tests and its fix.
    pub fixed_tree: Tree,
    /// These tests should fail without a fix and pass with one.
    pub fail_to_pass: &'a [String],
    /// These tests should pass both with and without a fix.
    pub pass_to_pass: &'a [String],
}

/// How a patch did on the tests of the reference fix.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Grade {
    /// All the required tests pass. `tests` counts them.
    Resolved { tests: usize },
    /// Of the required tests, which `tests` counts, those in `failing` do not pass.
    Unresolved { tests: usize, failing: Vec<String> },
    /// The tests could not tell whether the patch is right.
    Unjudged { reason: String },
}

/// Runs the reference's tests on the code of `patched_tree`, and returns the grade.
pub fn grade_against_reference(
    testbed: &mut Testbed,
    patched_tree: &Tree,
    reference: &ReferenceFix,
    overrides: &FileRoleOverrides,
) -> Result<Grade> {
    let mut files = reference_test_files(testbed, reference);
    let mut with_fix = run_all_projects(testbed, &reference.fixed_tree, &files)?;
    if !files.is_empty() && lacks_any_test(&with_fix, reference.fail_to_pass) {
        // A listed test is in some other file, so fall back to running every test.
        files.clear();
        with_fix = run_all_projects(testbed, &reference.fixed_tree, &files)?;
    }
    let without_fix =
        run_all_projects(testbed, &reference.tests_tree, &files)?.aligned_with(&with_fix);

    let Some(required_ids) = required_tests(reference, &with_fix, &without_fix) else {
        let reason = format!(
            "here no test tells the accepted fix from the base; with it, {}",
            with_fix.counts()
        );
        return Ok(Grade::Unjudged { reason });
    };
    let Some(tree) = add_reference_tests(testbed, patched_tree, reference, overrides)? else {
        let reason = "the accepted tests cannot be merged with this patch".into();
        return Ok(Grade::Unjudged { reason });
    };

    let with_patch = run_all_projects(testbed, &tree, &files)?.aligned_with(&with_fix);
    let tests = required_ids.len();
    let failing: Vec<String> = required_ids
        .into_iter()
        .filter(|id| !with_patch.has_passed(id))
        .map(String::from)
        .collect();

    if failing.is_empty() {
        Ok(Grade::Resolved { tests })
    } else {
        Ok(Grade::Unresolved { tests, failing })
    }
}

/// Returns the ids of the cases that a patch must pass. Returns `None` if none of them tells the
/// reference fix from the base, since passing them would then prove nothing.
fn required_tests<'a>(
    reference: &ReferenceFix,
    with_fix: &'a Suite,
    without_fix: &Suite,
) -> Option<BTreeSet<&'a str>> {
    let all_ids = case_ids(with_fix);
    let needs_fix = |id: &&str| with_fix.has_passed(id) && !without_fix.has_passed(id);

    let fail_to_pass = match_test_names(reference.fail_to_pass, &all_ids);
    let mut required_ids: BTreeSet<&str> = fail_to_pass.iter().flatten().copied().collect();

    // Where the data set's list is of no use, every test that needs the fix stands in for it.
    if fail_to_pass.is_empty() || fail_to_pass.iter().any(Vec::is_empty) {
        required_ids.extend(all_ids.iter().copied().filter(needs_fix));
    }
    if !required_ids.iter().any(needs_fix) {
        return None;
    }

    let pass_to_pass = match_test_names(reference.pass_to_pass, &all_ids);
    required_ids.extend(pass_to_pass.into_iter().flatten());
    required_ids.retain(|id| with_fix.has_passed(id));
    Some(required_ids)
}

/// Returns whether any of `names` matches no case in `suite`.
fn lacks_any_test(suite: &Suite, names: &[String]) -> bool {
    let matches = match_test_names(names, &case_ids(suite));
    matches.iter().any(Vec::is_empty)
}

fn case_ids(suite: &Suite) -> Vec<&str> {
    suite.cases().iter().map(|case| case.id.as_str()).collect()
}

/// Returns the test files that the reference changes, or that begin the name of a listed test.
fn reference_test_files(testbed: &Testbed, reference: &ReferenceFix) -> Vec<String> {
    let listed_names = reference.fail_to_pass.iter().chain(reference.pass_to_pass);
    let listed_files: HashSet<&str> = listed_names
        .filter_map(|name| name.split([':', ' ']).next())
        .collect();

    let changed_paths = testbed.base.changed_paths(&reference.tests_tree);
    let test_globs: Vec<_> = testbed
        .runners()
        .map(|runner| runner.skill.test_globs())
        .collect();
    let is_changed = |file: &str| changed_paths.iter().any(|path| path.as_os_str() == file);
    let is_test_file = |file: &str| test_globs.iter().any(|globs| globs.is_match(file));

    reference
        .tests_tree
        .paths()
        .filter(|file| listed_files.contains(file) || (is_changed(file) && is_test_file(file)))
        .map(String::from)
        .collect()
}

/// Returns `patched_tree` with the reference's test files in place of its versions.
///
/// If one of those files also holds a part of the patch's fix, the fix and the reference's tests
/// are merged instead. The result is `None` if they conflict.
fn add_reference_tests(
    testbed: &Testbed,
    patched_tree: &Tree,
    reference: &ReferenceFix,
    overrides: &FileRoleOverrides,
) -> Result<Option<Tree>> {
    let test_paths = testbed.base.changed_paths(&reference.tests_tree);
    let patch = split_patch(testbed, patched_tree, overrides)?;

    let is_test_path = |file: &str| test_paths.iter().any(|path| path.as_os_str() == file);
    if patch.facts.code_files.iter().any(|file| is_test_path(file)) {
        return workspace::merge_trees(&testbed.base, &patch.old_tests, &reference.tests_tree);
    }

    let replacements = test_paths
        .into_iter()
        .map(|path| (path.clone(), reference.tests_tree.entry(path)));
    Ok(Some(patched_tree.with_changes(replacements)?))
}

/// Runs the tests in `files` on `tree`, or all tests if `files` is empty. The results of all
/// projects are joined into one suite.
fn run_all_projects(testbed: &mut Testbed, tree: &Tree, files: &[String]) -> Result<Suite> {
    testbed.copy.reset_build(&testbed.base)?;
    let mut joined_suite = Suite::default();

    for index in 0..testbed.projects.len() {
        if testbed.projects[index].setup_failure.is_some() {
            continue;
        }
        let project_files = files_of_project(&testbed.projects, index, files);
        let selection = if files.is_empty() {
            Selection::All
        } else if project_files.is_empty() {
            continue;
        } else {
            Selection::Files(project_files)
        };

        let run = TreeRun {
            project_index: index,
            tree,
            selection,
            timeout: testbed.command_timeout(),
        };
        let suite = run_on_tree(testbed, run, &|_| {})?;

        for case in suite.cases() {
            joined_suite.add(case.clone());
        }
        joined_suite.build_failures.extend(suite.build_failures);
    }
    Ok(joined_suite)
}
