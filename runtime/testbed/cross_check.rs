//! Tests one patch's fix with the tests of another patch, to compare attempts at the same issue.

use std::collections::BTreeSet;

use anyhow::Result;

use super::progress::TestbedProgress;
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::{Evidence, Finding, Suite};
use crate::plugin::types::runner::Selection;
use crate::workspace::{self, Tree};

/// Returns whether every test that `other_tree` fixed also passes with the fix in `patched_tree`.
/// The answer is no if that fix cannot be merged with those tests, or cannot be set up.
pub fn passes_tests_of(
    testbed: &mut Testbed,
    patched_tree: &Tree,
    other_tree: &Tree,
    other_evidence: &Evidence,
    overrides: &FileRoleOverrides,
    progress: &dyn Fn(TestbedProgress),
) -> Result<bool> {
    let fix_only = split_patch(testbed, patched_tree, overrides)?.old_tests;
    let other_tests_only = split_patch(testbed, other_tree, overrides)?.before;
    let Some(merged_tree) = workspace::merge_trees(&testbed.base, &fix_only, &other_tests_only)?
    else {
        return Ok(false);
    };

    for project_index in 0..testbed.projects.len() {
        let project_id = testbed.projects[project_index].id();
        let fixed_tests: Vec<&Finding> = other_evidence
            .fixed
            .iter()
            .filter(|test| test.belongs_to(&project_id))
            .collect();
        if fixed_tests.is_empty() {
            continue;
        }

        let files: BTreeSet<String> = fixed_tests.iter().map(|test| test.file.clone()).collect();
        let selection = Selection::Files(files.into_iter().collect());
        let run = TreeRun {
            project_index,
            tree: &merged_tree,
            selection,
            timeout: testbed.command_timeout(),
        };
        let suite = run_on_tree(testbed, run, progress)?;

        if !fixed_tests.iter().all(|test| has_passed(&suite, test)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_passed(suite: &Suite, test: &Finding) -> bool {
    if let Some(case) = suite.get(&test.id) {
        return case.passed();
    }

    // The id of a parameterised case may differ between runs. All of the test's cases then count.
    let cases: Vec<_> = suite
        .cases()
        .iter()
        .filter(|case| case.name == test.name)
        .collect();
    !cases.is_empty() && cases.iter().all(|case| case.passed())
}
