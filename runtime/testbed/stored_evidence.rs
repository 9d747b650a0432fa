//! Keeps the evidence of a `verify`, so that asking again about the same trees runs no test.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::plan_setup::{plan_setup, use_recipes};
use super::state::Testbed;
use crate::evidence::{Evidence, Measurement, TreeKind};
use crate::skills::Scope;
use crate::toolchains::Fetching;
use crate::workspace::{Scratch, Tree};
use crate::{digest, sandbox};

/// The date and the machine's programs change, and no key covers those.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(24);

/// What the evidence is taken of, besides all that the testbed knows.
pub struct EvidenceRequest<'a> {
    pub after: &'a Tree,
    /// The repository's settings and skills are read from this tree.
    pub settings: &'a Tree,
    pub hunks: bool,
    pub mutants: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredEvidence {
    key: String,
    taken_at: Timestamp,
    evidence: Evidence,
    measurement: Measurement,
}

/// Returns the evidence that an earlier run took for `request`. The testbed must have its projects,
/// and need not be set up.
pub fn recall_evidence(
    testbed: &mut Testbed,
    request: &EvidenceRequest,
) -> Result<Option<Evidence>> {
    if testbed.options.fresh_results {
        return Ok(None);
    }
    let note_name = note_name(request);
    let Some(stored) = testbed
        .copy
        .read_note::<Option<StoredEvidence>>(&note_name)
        .flatten()
    else {
        return Ok(None);
    };

    use_recipes(testbed, testbed.choice.ci_lines, Fetching::Later)?;
    let setup_key = plan_setup(testbed, testbed.choice.date, &Scratch::new()?)?;
    let age = Timestamp::now().duration_since(stored.taken_at);
    if stored.key != key_of(testbed, &setup_key, request)? || age.abs() > MAX_AGE {
        return Ok(None);
    }
    Ok(Some(Evidence {
        taken_at: Some(stored.taken_at),
        measurement: Some(Arc::new(stored.measurement)),
        ..stored.evidence
    }))
}

/// Keeps `evidence` for [`recall_evidence`], unless another try may well end differently. It
/// replaces any earlier evidence for `request` even then.
pub fn store_evidence(
    testbed: &Testbed,
    request: &EvidenceRequest,
    evidence: &Evidence,
) -> Result<()> {
    let mut stored = None;
    if let Some(measurement) = &evidence.measurement
        && is_settled(evidence)
        && !has_unsteady_break(evidence, measurement)
        && !testbed.has_met_outage
        && testbed.projects.iter().all(|it| it.setup_failure.is_none())
    {
        stored = Some(StoredEvidence {
            key: key_of(testbed, &testbed.setup_key, request)?,
            taken_at: Timestamp::now(),
            evidence: evidence.clone(),
            measurement: Measurement::clone(measurement),
        });
    }
    testbed.copy.write_note(&note_name(request), &stored)
}

fn is_settled(evidence: &Evidence) -> bool {
    // A test that can reach the network may fail through something outside.
    let has_failures = !evidence.broken.is_empty() || !evidence.already_failing.is_empty();
    let may_rest_on_outside = evidence.network_allowed && has_failures;
    evidence.unfinished.is_none()
        && evidence.flaky.is_empty()
        && evidence.unproven_checks.is_empty()
        && !may_rest_on_outside
}

/// Returns whether a broken test has hung or has also passed with the patch.
fn has_unsteady_break(evidence: &Evidence, measurement: &Measurement) -> bool {
    let runs = measurement
        .projects
        .iter()
        .flat_map(|project| &project.runs);
    let mut runs_on_after = runs.filter(|run| run.request.tree == TreeKind::After);
    runs_on_after.any(|run| {
        let mut cases = evidence
            .broken
            .iter()
            .filter_map(|test| run.suite.get(&test.id));
        cases.any(|case| case.passed() || case.hung())
    })
}

/// Trees share a few names, so that the notes do not pile up with every edit.
fn note_name(request: &EvidenceRequest) -> String {
    format!("evidence-{:.1}", request.after.id().to_string())
}

/// Returns a digest of everything that the evidence depends on.
fn key_of(testbed: &Testbed, setup_key: &str, request: &EvidenceRequest) -> Result<String> {
    // Another build may judge by other rules, even if it has the same version.
    let executable = sandbox::current_executable()?.metadata()?;
    // The number of files shows whether submodules and a partial clone's files could be fetched.
    let trees = [&testbed.base, request.after, request.settings];
    let options = &testbed.options;
    let facts = (
        (executable.len(), executable.modified()?),
        trees.map(|tree| (tree.id(), tree.files().len())),
        (
            options.base_commit,
            options.command_timeout,
            &options.setup_flags,
        ),
        (request.hunks, request.mutants),
        testbed.sandbox.identity(),
        setup_key,
    );
    let mut parts = vec![format!("{facts:?}")];

    for project in &testbed.projects {
        let runner = &project.project_runner;
        let recipe = (&project.active_recipe, &runner.settings, &runner.commands);
        parts.push(format!("{:?}", (project.id(), recipe)));
        for toolchain in &project.toolchains {
            let provider = &options.toolchain_provider;
            let exact = provider.with_version(toolchain, &testbed.sandbox, project.skill())?;
            parts.push(exact.identity());
        }
    }
    for skill in testbed.runner_chooser.iter().flat_map(|it| &it.skills) {
        if skill.scope != Scope::BuiltIn {
            parts.push(format!(
                "{} {} {}",
                skill.name,
                skill.digest(),
                skill.granted
            ));
        }
    }
    Ok(digest::sha256_hex(parts))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Finding;

    #[test]
    fn evidence_that_chance_or_the_network_may_have_shaped_is_not_kept() {
        let failed = Evidence {
            broken: vec![Finding::default()],
            ..Evidence::default()
        };
        let with = |change: fn(&mut Evidence)| {
            let mut evidence = failed.clone();
            change(&mut evidence);
            is_settled(&evidence)
        };

        assert!(with(|_| {}));
        assert!(!with(|evidence| evidence.network_allowed = true));
        assert!(!with(|evidence| evidence.flaky.push(Finding::default())));
        assert!(!with(|evidence| evidence.unfinished = Some("slow".into())));
    }
}
