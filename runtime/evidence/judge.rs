//! Joins the findings of all projects into the evidence for a patch.

use super::checks::add_checks;
use super::classify::classify;
use super::findings::{Evidence, Finding};
use super::full_runs::{FullRuns, full_runs};
use super::further_suites::{drop_unproven_fixes, join_suites};
use super::moved_across::excuse_failures_moved_across_projects;
use super::observations::{Measurement, Observations};
use super::patch::PatchFacts;
use super::request::TestSelection;

/// Says that a project's tests do not run on the base, so that there is nothing to compare with.
#[derive(Debug)]
pub struct UnusableBase {
    /// This is the project's label.
    pub project: String,
    pub problem: String,
}

/// Returns what the runs in `measurement` show. Where a run that `next_runs` would ask for is
/// missing, the reading that is worse for the patch wins.
pub fn judge(measurement: &Measurement) -> Result<Evidence, UnusableBase> {
    let patch = &measurement.patch;
    let conditions = measurement.conditions.clone();
    let test_files = patch.test_files.keys().chain(&patch.support_files);

    let mut evidence = Evidence {
        scope: Evidence::SCOPE_ALL.into(),
        sandbox: conditions.sandbox,
        network_allowed: conditions.network_allowed,
        test_files: test_files.cloned().collect(),
        code_files: patch.code_files.clone(),
        stale_setup: conditions.stale_setup,
        not_installed: conditions.not_installed,
        stale_generated: conditions.stale_generated,
        untested_projects: conditions.untested_projects,
        changed_recipe: conditions.changed_recipe,
        suites_not_run: conditions.suites_not_run,
        setup_notes: conditions.setup_notes,
        unfinished: conditions.setup_problem,
        dependencies_as_of: conditions.dependencies_as_of,
        ..Evidence::default()
    };
    for observations in &measurement.projects {
        add_project(&mut evidence, patch, observations)?;
    }
    excuse_failures_moved_across_projects(measurement, &mut evidence);
    join_suites(measurement, &mut evidence);
    add_checks(&mut evidence, &measurement.checks);
    evidence.shorten_details();
    Ok(evidence)
}

fn add_project(
    evidence: &mut Evidence,
    patch: &PatchFacts,
    observations: &Observations,
) -> Result<(), UnusableBase> {
    let unusable = |problem: &str| UnusableBase {
        project: observations.project.label().to_owned(),
        problem: problem.to_owned(),
    };

    let after_run = observations.full_after_run();
    if after_run.is_some_and(|run| run.request.selection != TestSelection::All) {
        evidence.scope = Evidence::SCOPE_RELATED.into();
        evidence.is_scope_chosen |= observations.is_scope_chosen;
    }

    match full_runs(patch, observations) {
        FullRuns::Need(_) => return Err(unusable("a run of the tests is missing")),
        FullRuns::UnusableBase(problem) if observations.is_optional => {
            let description = observations.project.describe_unusable_suite(problem);
            evidence.suites_not_run.push(description);
        }
        FullRuns::UnusableBase(problem) => return Err(unusable(problem)),
        FullRuns::Unfinished {
            base,
            after,
            problem,
            too_slow,
        } => {
            evidence.base += base.counts();
            evidence.after += after.counts();
            evidence.add_unfinished(problem, too_slow);
        }
        FullRuns::Finished(comparison) => {
            evidence.base += comparison.base.suite.counts();
            evidence.after += comparison.after.suite.counts();

            let mut findings = classify(&comparison);
            drop_unproven_fixes(&comparison, &mut findings);
            let project = &observations.project;
            for finding in findings.classes_mut().into_iter().flatten() {
                finding.runner = observations.shares_folder.then(|| project.runner.clone());
                finding.suite = project.suite.clone();
            }

            let was_refused = |finding: &&Finding| {
                let is_path = finding.name.is_empty();
                let key = if is_path { &finding.file } else { &finding.id };
                after_run.is_some_and(|run| run.refused_sockets.contains(key))
            };
            let failures = findings.broken.iter().chain(&findings.already_failing);
            let refusals = failures.filter(was_refused).cloned();
            evidence.refused_sockets.extend(refusals);
            evidence.add(findings);
        }
    }
    Ok(())
}
