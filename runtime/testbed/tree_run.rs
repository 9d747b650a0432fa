//! Runs tests on a tree in such a way that the result depends on that tree alone.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::generators::generate;
use super::installation::{LastBuild, MadeFiles, Step, StepFailure, StepOrigin};
use super::patched_setup::use_dependencies_of;
use super::progress::TestbedProgress;
use super::project::Project;
use super::run_suite::run_suite;
use super::state::Testbed;
use super::steps::run_steps;
use super::test_process::TestTarget;
use crate::evidence::{BuildFailure, Suite};
use crate::plugin::types::runner::Selection;
use crate::workspace::{Overlay, Scratch, Tree};

const BUILD_OVERLAY: &str = "build";

/// One run of some of a project's tests.
pub(super) struct TreeRun<'a> {
    pub project_index: usize,
    pub tree: &'a Tree,
    pub selection: Selection,
    /// This is the time limit for each test process. Installing and building have the usual one.
    pub timeout: Duration,
}

/// Gives the tree its own dependencies, generated files and build, and runs the tests there with a
/// fresh home. Nothing that earlier tests left behind is kept, except in caches keyed by content.
///
/// A tree that does not install gives an unfinished suite, and one that does not build gives a
/// build failure. An error, such as a registry's outage, is never the tree's fault.
pub(super) fn run_on_tree(
    testbed: &mut Testbed,
    run: TreeRun,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    use_dependencies_of(testbed, run.tree, progress)?;
    if let Some(failure) = &testbed.installation().failure {
        return Ok(Suite::unfinished(failure));
    }

    let build_start = Instant::now();
    let made_files = build_once(testbed, run.project_index, run.tree)?;
    let build_seconds = build_start.elapsed().as_secs_f64();
    let project = &testbed.projects[run.project_index];
    let overlays = match made_files {
        Ok(overlays) => overlays,
        Err(failure) => return Ok(unbuilt_suite(project, failure)),
    };
    let caches = testbed.cache_folders();
    let overlays: Vec<&Overlay> = overlays.iter().collect();
    testbed.copy.reset(run.tree, &overlays, &caches)?;

    let target = TestTarget {
        project,
        tree: run.tree,
        scratch: &Scratch::new()?,
        timeout: run.timeout,
    };
    let mut suite = run_suite(testbed, &target, run.selection)?;
    suite.build_seconds = build_seconds;
    Ok(suite)
}

/// Makes the copy hold `tree` with its own dependencies, generated files and build, for a check. A
/// tree that does not build is checked out without the last two. A build that runs out of time is an
/// error.
pub(super) fn check_out_built(
    testbed: &mut Testbed,
    project_index: usize,
    tree: &Tree,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    use_dependencies_of(testbed, tree, progress)?;
    if let Some(failure) = &testbed.installation().failure {
        bail!("{failure}");
    }
    let overlays = match build_once(testbed, project_index, tree)? {
        Err(failure) if failure.has_timed_out => bail!("the build ran out of time"),
        made_files => made_files.unwrap_or_default(),
    };
    let base_checks = testbed.copy.base_checks_overlay();
    let overlays: Vec<&Overlay> = [&base_checks].into_iter().chain(&overlays).collect();
    testbed
        .copy
        .reset(tree, &overlays, &testbed.cache_folders())
}

/// Builds a project unless the last run did. Older builds are of no use, because build tools go by
/// the times of the sources, and a switch to another tree has changed those.
fn build_once(testbed: &mut Testbed, project_index: usize, tree: &Tree) -> Result<MadeFiles> {
    if let Some(last_build) = &testbed.last_build
        && last_build.tree == tree.id()
        && last_build.project_index == project_index
    {
        return Ok(last_build.files.clone());
    }

    // A build that ends in an error may already have overwritten the last one's files.
    testbed.last_build = None;
    let files = build(testbed, project_index, tree)?;
    testbed.last_build = Some(LastBuild {
        tree: tree.id(),
        project_index,
        files: files.clone(),
    });
    Ok(files)
}

fn build(testbed: &mut Testbed, project_index: usize, tree: &Tree) -> Result<MadeFiles> {
    let mut overlays = match generate(testbed, tree)? {
        Ok(overlays) => overlays,
        Err(failure) => return Ok(Err(failure)),
    };
    let steps = build_steps(testbed, project_index, tree)?;
    if steps.is_empty() {
        return Ok(Ok(overlays));
    }

    let caches = testbed.cache_folders();
    let generated: Vec<&Overlay> = overlays.iter().collect();
    testbed.copy.reset(tree, &generated, &caches)?;
    if let Some(failure) = run_steps(testbed, &steps)? {
        return Ok(Err(failure));
    }
    overlays.push(testbed.copy.save_overlay(BUILD_OVERLAY, tree, &caches)?);
    Ok(Ok(overlays))
}

/// Returns the user's `prepare` commands for the projects that this one uses and for itself, and
/// then the commands with which its runner builds it.
pub(super) fn build_steps(
    testbed: &Testbed,
    project_index: usize,
    tree: &Tree,
) -> Result<Vec<Step>> {
    let project = &testbed.projects[project_index];
    let step = |project_index, command| Step {
        project_index,
        command,
        inputs: Vec::new(),
        origin: StepOrigin::Runner,
        is_idle: false,
    };

    let mut steps = Vec::new();
    for (index, other) in testbed.projects.iter().enumerate() {
        let is_other_project = other.is_main_suite() && !other.shares_setup_with(project);
        if is_other_project && project.depends_on(other.root()) {
            let command = other.user_settings().prepare.clone();
            steps.extend(command.map(|command| step(index, command)));
        }
    }

    let runner = &project.project_runner.setup_runner;
    let runner_commands = runner.build(tree, &testbed.tree_project(project))?;
    let user_command = project.user_settings().prepare.clone();
    for command in user_command.into_iter().chain(runner_commands) {
        steps.push(step(project_index, command));
    }
    Ok(steps)
}

/// Returns the results of a project that does not build.
pub(super) fn unbuilt_suite(project: &Project, failure: StepFailure) -> Suite {
    // A slow machine is not the tree's fault.
    if failure.has_timed_out {
        let mut suite = Suite::unfinished(&failure.message);
        suite.too_slow = true;
        suite.is_build_too_slow = true;
        return suite;
    }

    let mut suite = Suite::default();
    suite.build_failures.push(BuildFailure {
        path: project.project_runner.project.root.clone(),
        message: failure.message,
    });
    suite
}
