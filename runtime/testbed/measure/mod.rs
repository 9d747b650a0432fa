//! Takes the evidence for a patch.
//!
//! This file prepares the testbed and joins the results of the projects. For each project,
//! `observe.rs` makes the test runs, `selections.rs` chooses the tests for each run, and
//! `evidence::classify` sorts the tests by their results.

mod observe;
mod project_runs;
mod selections;

use anyhow::Result;

use self::observe::measure_project;
use self::project_runs::ProjectRuns;
use super::affected::affected_projects;
use super::baseline::take_baselines;
use super::dated_dependencies::installed_as_of;
use super::progress::TestbedProgress;
use super::setup::{install_new_dependencies, stale_setup_inputs};
use super::split_patch::{FileRoleOverrides, split_patch};
use super::state::Testbed;
use crate::evidence::Evidence;
use crate::sandbox::Sandbox;
use crate::workspace::{Scratch, Tree};

/// Returns evidence in which nothing is measured yet, and which only describes `sandbox`.
pub fn empty_evidence(sandbox: &Sandbox) -> Evidence {
    Evidence {
        scope: Evidence::SCOPE_ALL.into(),
        sandbox: sandbox.name().into(),
        network_allowed: sandbox.allows_network(),
        ..Evidence::default()
    }
}

/// Runs the tests of each project that the change from the base to `after` affects, and returns
/// what they show. It leaves `after` in the copy.
///
/// A bad patch is not an error: it gives evidence against itself. An error means that nothing could
/// be measured, for example because the tests do not run on the base.
pub fn measure(
    testbed: &mut Testbed,
    after: &Tree,
    overrides: &FileRoleOverrides,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Evidence> {
    let patch = split_patch(testbed, after, overrides)?;

    let mut evidence = empty_evidence(&testbed.sandbox);
    evidence.test_files = patch.facts.test_files.keys().cloned().collect();
    evidence
        .test_files
        .extend(patch.facts.support_files.clone());
    evidence.code_files = patch.facts.code_files.clone();
    if evidence.is_patch_empty() {
        return Ok(evidence);
    }

    // The first baselines settle which day's dependencies to use. Installing new dependencies
    // discards them, so they may have to be taken again.
    take_baselines(testbed, progress)?;
    if let Err(error) = install_new_dependencies(testbed, after, progress) {
        testbed.sandbox.interrupt.check()?;
        evidence.unfinished = Some(format!("{error:#}"));
        return Ok(evidence);
    }
    take_baselines(testbed, progress)?;

    evidence.stale_setup = stale_setup_inputs(testbed, after)
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    evidence.dependencies_as_of = installed_as_of(testbed);

    // Nothing that the model left in a home, a cache or the build folder may reach the tests.
    let scratch = Scratch::new()?;
    testbed.copy.reset_build(&testbed.base)?;

    let changed_paths = testbed.base.changed_paths(after);
    for project_index in affected_projects(&testbed.projects, &changed_paths) {
        let mut runs = ProjectRuns::new(testbed, project_index, &patch, &scratch, progress);
        measure_project(&mut runs, &mut evidence)?;
    }

    // This reads the whole failure messages, so it must come before they are shortened.
    let failures = evidence.broken.iter().chain(&evidence.already_failing);
    evidence.refused_sockets = failures
        .filter(|finding| testbed.sandbox.is_socket_refusal(&finding.details))
        .cloned()
        .collect();
    evidence.shorten_details();

    testbed.copy.switch(after)?;
    Ok(evidence)
}
