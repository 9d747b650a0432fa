//! Takes each project's baseline, which is the result of the tests in its scope on the base commit.
//!
//! Baselines are cached for later runs.

use anyhow::Result;

use super::progress::TestbedProgress;
use super::project::Project;
use super::state::Testbed;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::{Suite, TreeKind};
use crate::failure::FailureKind;
use crate::{digest, text};

const MAX_PROBLEM_BYTES: usize = 2500;

/// Returns an error if there is only one project and its tests do not finish on the base. No patch
/// could then be verified, so a run can stop before it spends more.
pub fn check_baselines(testbed: &Testbed) -> Result<()> {
    let projects: Vec<&Project> = testbed.main_suites().collect();
    if let [project] = projects[..]
        && let Some(baseline) = &project.baseline
        && let Some(problem) = &baseline.unfinished
        && !baseline.too_slow
    {
        return Err(unusable_base_error(testbed, &project.label(), problem));
    }
    Ok(())
}

/// Returns the error for the project with this label, whose tests do not run on the base commit.
pub(super) fn unusable_base_error(testbed: &Testbed, label: &str, problem: &str) -> anyhow::Error {
    const HINT: &str = "See `patchproof test`, and mend it with `setup`, `test_args` or `runner` \
                        in patchproof.toml, or raise SANDBOX_TIMEOUT.";

    let problem = text::truncate_middle(problem, MAX_PROBLEM_BYTES);
    let hint = testbed
        .main_suites()
        .filter(|project| project.label() == label)
        .find_map(Project::missing_requirement_hint);
    FailureKind::External.error(
        format!("the tests in {label} do not run on the base commit: {problem}"),
        format!(
            "This is not the patch's fault. {}",
            hint.as_deref().unwrap_or(HINT)
        ),
    )
}

/// Takes the baseline of each project that has none yet. If any tests have to run, the base is left
/// in the copy.
pub(super) fn take_missing_baselines(
    testbed: &mut Testbed,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        if project.baseline.is_none() && project.setup_failure.is_none() {
            let baseline = load_or_run_baseline(testbed, index, progress)?;
            testbed.projects[index].baseline = Some(baseline);
        }
    }
    Ok(())
}

fn load_or_run_baseline(
    testbed: &mut Testbed,
    project_index: usize,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    let project = &testbed.projects[project_index];

    if !testbed.options.fresh_results
        && let Some(mut suite) = testbed
            .copy
            .read_note::<Suite>(&cache_key(testbed, project))
    {
        suite.is_cached = true;
        report_baseline(project, &suite, progress);
        return Ok(suite);
    }
    retake_baseline(testbed, project_index, progress)
}

/// Runs a project's whole scope on the base, and puts the results in the place of any earlier ones.
pub(super) fn retake_baseline(
    testbed: &mut Testbed,
    project_index: usize,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    let suite = run_baseline(testbed, project_index, progress)?;
    let project = &testbed.projects[project_index];

    // A slow suite will be slow again, but any other failure to finish deserves another try.
    if suite.unfinished.is_none() || suite.too_slow {
        let key = cache_key(testbed, project);
        testbed.copy.write_note(&key, &suite)?;
    }
    report_baseline(project, &suite, progress);
    testbed.projects[project_index].baseline = Some(suite.clone());
    Ok(suite)
}

fn report_baseline(project: &Project, suite: &Suite, progress: &dyn Fn(TestbedProgress)) {
    let mut scope = project.scope.describe();
    if suite.is_cached {
        scope += ", from an earlier run";
    }
    let tree_name = TreeKind::Base.name();
    let event = TestbedProgress::tested(
        project.label(),
        tree_name,
        project.describe_scope(&scope),
        suite,
    );
    progress(event);
}

fn run_baseline(
    testbed: &mut Testbed,
    project_index: usize,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    // The result is stored, so no cache that a patch could have written may reach this run.
    testbed.select_installation(0)?;
    testbed.copy.begin_base_runs(&testbed.base)?;

    let base = testbed.base.clone();
    let run = TreeRun {
        project_index,
        tree: &base,
        selection: testbed.projects[project_index].scope.for_runner(),
        timeout: testbed.command_timeout(),
    };
    let suite = run_on_tree(testbed, run, progress)?;

    // A process that was killed may have left a part of an entry.
    if !suite.has_met_deadline() {
        testbed.copy.keep_base_caches(&testbed.cache_folders())?;
    }
    // Resetting removes whatever else the tests left behind.
    testbed.copy.reset(&testbed.base, &[], &[])?;
    testbed.last_build = None;
    Ok(suite)
}

/// Returns a digest of everything that a project's baseline depends on.
fn cache_key(testbed: &Testbed, project: &Project) -> String {
    // A tree has the same id whether or not its submodules and a partial clone's files could be
    // fetched. The number of files tells those cases apart.
    let base = (testbed.base.id(), testbed.base.files().len());
    let sandbox = (testbed.sandbox.name(), testbed.sandbox.allows_network());

    let facts = (
        &testbed.setup_key,
        base,
        (project.id(), &project.scope),
        &project.runner().digest,
        project.user_settings(),
        &project.runner_settings.arguments,
        sandbox,
        testbed.command_timeout(),
    );
    digest::sha256_hex([format!("{facts:?}")])
}
