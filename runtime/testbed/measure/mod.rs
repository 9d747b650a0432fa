//! Takes the evidence for a patch.
//!
//! This file prepares the testbed. `project_runs.rs` then makes the runs that `evidence` asks for,
//! one project at a time, and `evidence` judges their results.

mod early_runs;
mod project_runs;
mod short_limit;
mod single_run;

use std::sync::Arc;

use anyhow::Result;

use self::project_runs::ProjectRuns;
use self::single_run::Subject;
use super::affected::{Link, affected_projects};
use super::baseline::unusable_base_error;
use super::best_setup::take_baselines;
use super::checks::observe_checks;
use super::generators::stale_generated_files;
use super::patched_setup::{installable_before, unseen_manifests, use_dependencies_of};
use super::progress::TestbedProgress;
use super::provenance::provenance_of;
use super::recipe_report::{omitted_suites, setup_notes};
use super::related_tests::narrow_scopes;
use super::setup_choices::installed_as_of;
use super::split_patch::{FileRoleOverrides, SplitPatch, split_patch};
use super::state::Testbed;
use super::untested_projects::compare_with_patched_projects;
use crate::evidence::{Conditions, Evidence, Measurement, Observations, judge};
use crate::sandbox::Sandbox;
use crate::workspace::Tree;

/// A download may have thousands of files, and the evidence names only the first.
const MAX_STALE_FILES: usize = 100;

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
    let mut patch = split_patch(testbed, after, overrides)?;

    let mut conditions = Conditions {
        sandbox: testbed.sandbox.name().into(),
        network_allowed: testbed.sandbox.allows_network(),
        ..Conditions::default()
    };
    let mut projects = Vec::new();
    let mut provenance = None;
    if after.id() != testbed.base.id() {
        projects = observe_projects(testbed, &mut patch, &mut conditions, progress)?;
        provenance = Some(provenance_of(testbed, &patch, &projects)?);
    }

    let mut measurement = Measurement::new(conditions, patch.facts, projects);
    if measurement.conditions.setup_problem.is_none() {
        measurement.checks = observe_checks(testbed, after, progress)?;
    }
    let mut evidence = judge(&measurement)
        .map_err(|unusable| unusable_base_error(testbed, &unusable.project, &unusable.problem))?;
    evidence.provenance = provenance;
    evidence.measurement = Some(Arc::new(measurement));
    Ok(evidence)
}

/// Makes the runs of each affected project, and notes in `conditions` how they were set up.
fn observe_projects(
    testbed: &mut Testbed,
    patch: &mut SplitPatch,
    conditions: &mut Conditions,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Vec<Observations>> {
    if testbed.options.only_related_tests {
        narrow_scopes(testbed, patch);
    }
    let after = &patch.after;

    // The baselines settle which day's dependencies to use, so they come first.
    take_baselines(testbed, progress)?;
    use_dependencies_of(testbed, after, progress)?;
    conditions.setup_problem = testbed.installation().failure.clone();
    if conditions.setup_problem.is_some() {
        testbed.copy.switch(after)?;
        return Ok(Vec::new());
    }

    patch.before = installable_before(testbed, &patch.before, after, progress)?;
    patch.facts.has_fix = patch.before.id() != after.id();

    let manifests = unseen_manifests(testbed, after)?;
    conditions.stale_setup = manifests.all;
    conditions.not_installed = manifests.not_installed;
    conditions.stale_generated = stale_generated_files(testbed, after)
        .iter()
        .take(MAX_STALE_FILES)
        .map(|path| path.display().to_string())
        .collect();
    conditions.dependencies_as_of = installed_as_of(testbed);
    conditions.setup_notes = setup_notes(testbed);

    // Nothing that the model left in a cache may reach the tests.
    testbed.copy.reset_build(&testbed.base)?;

    let mut second_testbed = None;
    let mut projects = Vec::new();
    for (project_index, link) in affected_projects(&testbed.projects, &testbed.base, after)? {
        let project = &testbed.projects[project_index];
        // A mention may be chance, so it must not turn a project that never worked into an error.
        if link == Link::Mentioned && !project.has_usable_baseline() {
            continue;
        }
        conditions.suites_not_run.extend(omitted_suites(project));
        if let Some(failure) = &project.setup_failure
            && project.project_runner.is_found_suite()
        {
            let description = project.id().describe_unusable_suite(&failure.message);
            conditions.suites_not_run.push(description);
            continue;
        }

        let mut runs = ProjectRuns {
            testbed,
            second_testbed: &mut second_testbed,
            subject: Subject {
                project_index,
                patch,
            },
            early_runs: Vec::new(),
            progress,
        };
        projects.push(runs.observe_all()?);
    }
    compare_with_patched_projects(testbed, after, &mut projects, conditions)?;

    testbed.copy.switch(after)?;
    Ok(projects)
}
