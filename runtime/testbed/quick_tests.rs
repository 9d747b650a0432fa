//! Runs tests on the copy as it stands, for the model and for `patchproof test`.
//!
//! Such a run gives quick feedback. It proves nothing about a patch; only `measure` does that.

use anyhow::Result;

use super::affected::files_of_project;
use super::generators::generator_steps;
use super::project::Project;
use super::run_suite::run_suite;
use super::state::Testbed;
use super::steps::run_steps;
use super::test_process::TestTarget;
use super::tree_run::{build_steps, unbuilt_suite};
use crate::evidence::Suite;
use crate::plugin::types::runner::{Selection, TestName};
use crate::skills::ProjectRunner;
use crate::workspace::{Scratch, Tree};

/// Runs the tests in `files`, or all tests if `files` is empty, and returns the results of each
/// project that was involved. `test_name` narrows the run to one test in those files.
///
/// `tree` must be the tree that is in the copy.
pub fn run_tests<'a>(
    testbed: &'a Testbed,
    tree: &Tree,
    files: &[String],
    test_name: Option<&str>,
) -> Result<Vec<(&'a ProjectRunner, Suite)>> {
    let mut results = Vec::new();
    for (index, project) in testbed.projects.iter().enumerate() {
        // A plain command would run all of its tests, whichever files are selected.
        let ignores_selection = project.is_plain_further_suite() && !files.is_empty();
        if !ignores_selection
            && project.found_suite_problem().is_none()
            && let Some(selection) = select_tests(&testbed.projects, index, files, test_name)
        {
            let suite = run_project_tests(testbed, index, tree, selection)?;

            // A further suite that has none of the selected tests has nothing to say.
            let is_silent =
                !project.is_main_suite() && !files.is_empty() && suite.cases().is_empty();
            if !is_silent {
                results.push((&project.project_runner, suite));
            }
        }
    }
    Ok(results)
}

/// Returns the base's results for the suite of `runner`, if they have been taken.
pub fn baseline_of<'a>(testbed: &'a Testbed, runner: &ProjectRunner) -> Option<&'a Suite> {
    let project = testbed.projects.iter().find(|project| {
        let other = &project.project_runner;
        other.is_same_project(runner) && other.suite_name() == runner.suite_name()
    })?;
    project.baseline.as_ref()
}

/// Returns what one project has to run, or `None` if none of `files` concerns it.
fn select_tests(
    projects: &[Project],
    project_index: usize,
    files: &[String],
    test_name: Option<&str>,
) -> Option<Selection> {
    // An entry of `files` may also be a folder that contains the whole project.
    let root = projects[project_index].root();
    if files.is_empty() || files.iter().any(|folder| root.starts_with(folder)) {
        return Some(Selection::All);
    }

    let project_files = files_of_project(projects, project_index, files);
    if project_files.is_empty() {
        return None;
    }

    let Some(name) = test_name else {
        return Some(Selection::Files(project_files));
    };
    let tests = project_files.into_iter().map(|file| TestName {
        file,
        name: name.to_owned(),
        except: Vec::new(),
    });
    Some(Selection::Named(tests.collect()))
}

fn run_project_tests(
    testbed: &Testbed,
    project_index: usize,
    tree: &Tree,
    selection: Selection,
) -> Result<Suite> {
    let project = &testbed.projects[project_index];
    if let Some(failure) = &project.setup_failure {
        return Ok(Suite::unfinished(&failure.message));
    }

    let is_base = tree.id() == testbed.base.id();
    if is_base
        && matches!(selection, Selection::All)
        && let Some(baseline) = &project.baseline
    {
        return Ok(baseline.clone());
    }

    let mut steps = generator_steps(testbed, tree).to_vec();
    steps.extend(build_steps(testbed, project_index, tree)?);
    if let Some(failure) = run_steps(testbed, &steps)? {
        return Ok(unbuilt_suite(project, failure));
    }

    let target = TestTarget {
        project,
        tree,
        scratch: &Scratch::new()?,
        timeout: testbed.command_timeout(),
    };
    let mut suite = run_suite(testbed, &target, selection)?;
    if !is_base && let Some(baseline) = &project.baseline {
        suite.mark_failures_shared_with(baseline);
    }
    Ok(suite)
}
