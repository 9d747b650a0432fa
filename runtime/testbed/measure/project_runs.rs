//! Runs a selection of one project's tests on any of a patch's trees.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use crate::evidence::{Case, Suite, TreeKind};
use crate::plugin::types::runner::{Selection, TestName};
use crate::testbed::progress::TestbedProgress;
use crate::testbed::project::Project;
use crate::testbed::run_suite::run_suite;
use crate::testbed::split_patch::SplitPatch;
use crate::testbed::state::Testbed;
use crate::testbed::test_process::TestTarget;
use crate::text::pluralize;
use crate::workspace::Scratch;

/// What all the test runs for one project and one patch have in common.
pub(super) struct ProjectRuns<'a> {
    pub testbed: &'a mut Testbed,
    pub project_index: usize,
    pub patch: &'a SplitPatch,
    scratch: &'a Scratch,
    progress: &'a dyn Fn(TestbedProgress),
    timeout: Duration,
}

impl<'a> ProjectRuns<'a> {
    pub fn new(
        testbed: &'a mut Testbed,
        project_index: usize,
        patch: &'a SplitPatch,
        scratch: &'a Scratch,
        progress: &'a dyn Fn(TestbedProgress),
    ) -> Self {
        Self {
            timeout: testbed.command_timeout(),
            testbed,
            project_index,
            patch,
            scratch,
            progress,
        }
    }

    pub fn project(&self) -> &Project {
        &self.testbed.projects[self.project_index]
    }

    /// Lowers the time limit of the following runs to `timeout`, unless it is lower already.
    pub fn lower_timeout(&mut self, timeout: Duration) {
        self.timeout = self.timeout.min(timeout);
    }

    /// Switches the copy to a tree, runs `selection` there, and reports the run to the user.
    pub fn run(&mut self, tree_kind: TreeKind, selection: Selection) -> Result<Suite> {
        let tree = match tree_kind {
            TreeKind::Base => &self.testbed.base,
            TreeKind::Before => &self.patch.before,
            TreeKind::After => &self.patch.after,
            TreeKind::OldTests => &self.patch.old_tests,
        };
        self.testbed.copy.switch(tree)?;

        let scope = describe_selection(&selection);
        let target = TestTarget {
            project: self.project(),
            tree,
            scratch: self.scratch,
            timeout: self.timeout,
        };
        let suite = run_suite(self.testbed, &target, selection)?;

        let label = self.project().label();
        (self.progress)(TestbedProgress::tested(
            label,
            tree_kind.name(),
            scope,
            &suite,
        ));
        Ok(suite)
    }

    /// Runs the tests of `cases` together, `times` times over, and aligns the ids of each run with
    /// `reference`. Nothing is run if there are no cases.
    pub fn repeat(
        &mut self,
        tree_kind: TreeKind,
        cases: &[&Case],
        times: usize,
        reference: &Suite,
    ) -> Result<Vec<Suite>> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }

        let selection = select_tests_of(cases);
        let mut suites = Vec::new();
        for _ in 0..times {
            let suite = self.run(tree_kind, selection.clone())?;
            suites.push(suite.aligned_with(reference));
        }
        Ok(suites)
    }
}

/// Selects each test that any of `cases` belongs to, with all of its parameters.
fn select_tests_of(cases: &[&Case]) -> Selection {
    let tests: BTreeSet<(&str, &str)> = cases.iter().map(|case| case.test()).collect();
    let names = tests.into_iter().map(|(file, name)| TestName {
        file: file.to_owned(),
        name: name.to_owned(),
        except: Vec::new(),
    });
    Selection::Named(names.collect())
}

fn describe_selection(selection: &Selection) -> String {
    match selection {
        Selection::All => "all tests".into(),
        Selection::Files(files) => pluralize(files.len(), "file"),
        Selection::Named(tests) => format!("{} again", pluralize(tests.len(), "test")),
    }
}
