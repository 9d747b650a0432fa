//! Makes one test run that the rules ask for, in either copy.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::evidence::{Purpose, RunRequest, Suite, TestRun, TreeKind};
use crate::testbed::progress::TestbedProgress;
use crate::testbed::split_patch::SplitPatch;
use crate::testbed::state::Testbed;
use crate::testbed::tree_run::{TreeRun, run_on_tree};

/// The project and the patch that some runs are for.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub project_index: usize,
    pub patch: &'a SplitPatch,
}

impl Subject<'_> {
    /// Makes the run, and does not report it. `progress` hears only of set-up.
    pub fn run(
        self,
        testbed: &mut Testbed,
        request: &RunRequest,
        progress: &dyn Fn(TestbedProgress),
    ) -> Result<Suite> {
        let base = testbed.base.clone();
        let tree = match request.tree {
            TreeKind::Base => &base,
            TreeKind::Before => &self.patch.before,
            TreeKind::After => &self.patch.after,
            TreeKind::OldTests => &self.patch.old_tests,
        };
        // A runner would report an error here, but the tests have only been taken away.
        if testbed.projects[self.project_index].is_removed(&base, tree) {
            return Ok(Suite::default());
        }

        testbed.copy.fill(&base)?;
        let run = TreeRun {
            project_index: self.project_index,
            tree,
            selection: request.selection.for_runner(),
            timeout: request.timeout,
        };
        run_on_tree(testbed, run, progress)
    }

    /// Returns the event that tells the user of a run.
    pub fn event(self, testbed: &Testbed, request: &RunRequest, suite: &Suite) -> TestbedProgress {
        let tests = request.selection.describe();
        let scope = match request.purpose {
            Purpose::Full | Purpose::FindFix | Purpose::OldTests => tests,
            _ => format!("{tests} again"),
        };
        let project = &testbed.projects[self.project_index];
        let scope = project.describe_scope(&scope);
        TestbedProgress::tested(project.label(), request.tree.name(), scope, suite)
    }
}

/// Returns the observation of a run, which notes the failures that the sandbox has caused.
pub(super) fn observation(testbed: &Testbed, request: RunRequest, suite: Suite) -> TestRun {
    let cases = suite.failed_cases().map(|case| (&case.id, &case.message));
    let build_failures = suite.build_failures.iter();
    let paths = build_failures.map(|failure| (&failure.path, &failure.message));
    let refused_sockets: BTreeSet<String> = cases
        .chain(paths)
        .filter(|(_, message)| testbed.sandbox.is_socket_refusal(message))
        .map(|(key, _)| key.clone())
        .collect();
    TestRun {
        refused_sockets,
        ..TestRun::new(request, suite)
    }
}
