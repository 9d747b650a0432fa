//! Makes the test runs that the rules ask for, for one project and one patch.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::evidence::{
    Observations, Purpose, RunRequest, Suite, TestRun, TestSelection, TreeKind, next_runs,
};
use crate::testbed::affected::{files_of_project, related_test_files};
use crate::testbed::baseline::retake_baseline;
use crate::testbed::progress::TestbedProgress;
use crate::testbed::project::Project;
use crate::testbed::split_patch::SplitPatch;
use crate::testbed::state::Testbed;
use crate::testbed::tree_run::{TreeRun, run_on_tree};
use crate::text::pluralize;

/// What all the test runs for one project and one patch have in common.
pub(super) struct ProjectRuns<'a> {
    pub testbed: &'a mut Testbed,
    pub project_index: usize,
    pub patch: &'a SplitPatch,
    pub progress: &'a dyn Fn(TestbedProgress),
}

impl ProjectRuns<'_> {
    /// Makes runs until the rules ask for no more, and returns all of their results.
    pub fn observe_all(&mut self) -> Result<Observations> {
        if let Some(failure) = &self.project().setup_failure {
            return Err(failure.clone().into());
        }

        let mut observations = self.start_observations();
        loop {
            let requests = next_runs(&self.patch.facts, &observations);
            if requests.is_empty() {
                return Ok(observations);
            }
            for request in requests {
                self.testbed.sandbox.interrupt.check()?;
                let suite = self.observe(&request)?;
                observations.runs.push(TestRun {
                    refused_sockets: self.refused_sockets(&suite),
                    request,
                    suite,
                });
            }
        }
    }

    fn project(&self) -> &Project {
        &self.testbed.projects[self.project_index]
    }

    /// Returns observations with no runs yet, which hold the facts that the rules cannot look up.
    fn start_observations(&self) -> Observations {
        let projects = &self.testbed.projects;
        let project = self.project();
        let changed_test_files = self.patch.facts.test_files.keys();
        let test_files = files_of_project(projects, self.project_index, changed_test_files);
        let neighbours = self
            .testbed
            .main_suites()
            .filter(|other| other.root() == project.root());

        Observations {
            project: project.id(),
            shares_folder: neighbours.count() > 1,
            is_optional: project.project_runner.is_found_suite(),
            may_miss_test_changes: self.may_miss_test_changes(),
            test_files: test_files.into_iter().collect(),
            related_files: self.related_files(),
            time_limit: self.testbed.command_timeout(),
            runs: Vec::new(),
        }
    }

    /// Returns whether a file that counts as the fix could hold the tests of this suite. In a suite
    /// that the user wrote, that is one which the command names, or which is in another language.
    fn may_miss_test_changes(&self) -> bool {
        let project = self.project();
        let command = project.user_settings().test.as_deref().unwrap_or_default();
        let may_hold_tests =
            |path: &Path| project.names_file(command, path) || !project.owns_source(path);
        let mut code_paths = self.patch.facts.code_files.iter().map(Path::new);

        project.is_plain_further_suite()
            && (project.project_runner.is_found_suite() || code_paths.any(may_hold_tests))
    }

    /// Returns the test files that are related to the change, on the base or on after. Finding them
    /// reads every test file, so it is done only if the whole suite is too slow.
    fn related_files(&self) -> BTreeSet<String> {
        let project = self.project();
        let mut files = BTreeSet::new();
        if project.baseline.as_ref().is_some_and(|base| base.too_slow) {
            let changed_paths = self.testbed.base.changed_paths(&self.patch.after);
            for tree in [&self.testbed.base, &self.patch.after] {
                files.extend(related_test_files(project, tree, &changed_paths));
            }
        }
        files
    }

    /// Makes one run and reports it to the user. Nothing else in judging a patch does any I/O.
    fn observe(&mut self, request: &RunRequest) -> Result<Suite> {
        if request.purpose == Purpose::ReplaceCache {
            return retake_baseline(self.testbed, self.project_index, self.progress);
        }
        let is_baseline = request.purpose == Purpose::Full
            && request.tree == TreeKind::Base
            && request.selection == TestSelection::All;
        if is_baseline && let Some(baseline) = &self.project().baseline {
            return Ok(baseline.clone());
        }

        let base = self.testbed.base.clone();
        let tree = match request.tree {
            TreeKind::Base => &base,
            TreeKind::Before => &self.patch.before,
            TreeKind::After => &self.patch.after,
            TreeKind::OldTests => &self.patch.old_tests,
        };
        // A runner would report an error here, but the tests have only been taken away.
        if self.project().is_removed(&base, tree) {
            return Ok(Suite::default());
        }
        let run = TreeRun {
            project_index: self.project_index,
            tree,
            selection: request.selection.for_runner(),
            timeout: request.timeout,
        };
        let suite = run_on_tree(self.testbed, run, self.progress)?;

        (self.progress)(TestbedProgress::tested(
            self.project().label(),
            request.tree.name(),
            self.project().describe_scope(&describe_scope(request)),
            &suite,
        ));
        Ok(suite)
    }

    /// Returns the ids and paths in `suite` whose failure shows that the sandbox refused a socket.
    fn refused_sockets(&self, suite: &Suite) -> BTreeSet<String> {
        let cases = suite.failed_cases().map(|case| (&case.id, &case.message));
        let build_failures = suite.build_failures.iter();
        let paths = build_failures.map(|failure| (&failure.path, &failure.message));
        cases
            .chain(paths)
            .filter(|(_, message)| self.testbed.sandbox.is_socket_refusal(message))
            .map(|(key, _)| key.clone())
            .collect()
    }
}

fn describe_scope(request: &RunRequest) -> String {
    let tests = match &request.selection {
        TestSelection::All => "all tests".into(),
        TestSelection::Files(files) => pluralize(files.len(), "file"),
        TestSelection::Named(tests) => pluralize(tests.len(), "test"),
    };
    match request.purpose {
        Purpose::Full | Purpose::FindFix | Purpose::OldTests => tests,
        _ => format!("{tests} again"),
    }
}
