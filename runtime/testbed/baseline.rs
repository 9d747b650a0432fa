//! Takes each project's baseline, which is the result of its whole suite on the base commit.
//!
//! Baselines are cached for later runs. They also show whether today's dependencies work, or
//! whether those of the base's day are needed.

use anyhow::Result;

use super::dated_dependencies::{cache_date, cached_date, is_dating_possible};
use super::install::install;
use super::installation::DependencyDate;
use super::progress::TestbedProgress;
use super::project::Project;
use super::state::Testbed;
use super::tree_run::{TreeRun, run_on_tree};
use crate::evidence::{Suite, TreeKind, is_base_healthy};
use crate::failure::FailureKind;
use crate::plugin::types::runner::Selection;
use crate::{digest, text};

const MAX_PROBLEM_BYTES: usize = 2500;

/// Takes the baseline of each project that has none yet, so calling it again is cheap. If any
/// tests have to run, the base is left in the copy.
///
/// If the base looks unhealthy, this also tries the dependencies of the base's day.
pub fn take_baselines(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    take_missing_baselines(testbed, progress)?;

    let may_try_base_day = !baselines(testbed).all(is_base_healthy)
        && is_dating_possible(testbed)
        && cached_date(testbed).is_none();
    if may_try_base_day {
        choose_dependency_date(testbed, progress)?;
    }
    Ok(())
}

/// Does the same as [`take_baselines`], but never reuses the results of an earlier run.
pub fn take_fresh_baselines(
    testbed: &mut Testbed,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    testbed.ignore_cached_baselines = true;
    take_baselines(testbed, progress)
}

/// Returns an error if there is only one project and its tests do not finish on the base. No patch
/// could then be verified, so a run can stop before it spends more.
pub fn check_baselines(testbed: &Testbed) -> Result<()> {
    if let [project] = testbed.projects.as_slice()
        && let Some(baseline) = &project.baseline
        && let Some(problem) = &baseline.unfinished
        && !baseline.too_slow
    {
        return Err(unusable_base_error(&project.label(), problem));
    }
    Ok(())
}

/// Returns the error for a project whose tests do not run on the base commit.
pub(super) fn unusable_base_error(project: &str, problem: &str) -> anyhow::Error {
    let problem = text::truncate_middle(problem, MAX_PROBLEM_BYTES);
    FailureKind::External.error(
        format!("the tests in {project} do not run on the base commit: {problem}"),
        "This is not the patch's fault. See `patchproof test`, and mend it with `setup`, \
         `test_args` or `runner` in patchproof.toml, or raise SANDBOX_TIMEOUT.",
    )
}

/// Installs the dependencies of the base's day, and keeps them if more tests pass than with
/// today's. Otherwise it goes back to today's.
fn choose_dependency_date(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    let passed_today = count_passed(testbed);

    let attempt = install(testbed, DependencyDate::BaseDay, progress)
        .and_then(|()| take_missing_baselines(testbed, progress));
    testbed.sandbox.interrupt.check()?;
    if let Err(error) = &attempt {
        tracing::debug!("set-up as of the base's day failed: {error:#}");
    }
    if attempt.is_ok() && count_passed(testbed) > passed_today {
        return cache_date(testbed, DependencyDate::BaseDay);
    }

    install(testbed, DependencyDate::Today, progress)?;
    take_missing_baselines(testbed, progress)?;
    cache_date(testbed, DependencyDate::Today)
}

fn baselines(testbed: &Testbed) -> impl Iterator<Item = &Suite> {
    let projects = testbed.projects.iter();
    projects.filter_map(|project| project.baseline.as_ref())
}

fn count_passed(testbed: &Testbed) -> usize {
    baselines(testbed).map(|suite| suite.counts().passed).sum()
}

fn take_missing_baselines(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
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

    // An environment that the user manages can change without the key changing.
    let may_use_cache =
        !testbed.ignore_cached_baselines && testbed.options.user_environment.is_none();
    if may_use_cache
        && let Some(mut suite) = testbed
            .copy
            .read_note::<Suite>(&cache_key(testbed, project))
    {
        suite.is_cached = true;
        report_baseline(project, "all tests, from an earlier run", &suite, progress);
        return Ok(suite);
    }
    retake_baseline(testbed, project_index, progress)
}

/// Runs a project's whole suite on the base, and puts the results in the place of any earlier ones.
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
    report_baseline(project, "all tests", &suite, progress);
    testbed.projects[project_index].baseline = Some(suite.clone());
    Ok(suite)
}

fn report_baseline(
    project: &Project,
    scope: &str,
    suite: &Suite,
    progress: &dyn Fn(TestbedProgress),
) {
    let tree_name = TreeKind::Base.name();
    let event = TestbedProgress::tested(project.label(), tree_name, scope.into(), suite);
    progress(event);
}

fn run_baseline(
    testbed: &mut Testbed,
    project_index: usize,
    progress: &dyn Fn(TestbedProgress),
) -> Result<Suite> {
    // The result is stored, so no cache that a patch could have written may reach this run.
    testbed.copy.reset_build(&testbed.base)?;

    let base = testbed.base.clone();
    let run = TreeRun {
        project_index,
        tree: &base,
        selection: Selection::All,
        timeout: testbed.command_timeout(),
    };
    let suite = run_on_tree(testbed, run, progress)?;

    // Switching again removes whatever the tests left behind.
    testbed.copy.switch(&testbed.base)?;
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
        project.id(),
        &project.runner().digest,
        project.user_settings(),
        sandbox,
        testbed.command_timeout(),
    );
    digest::sha256_hex([format!("{facts:?}")])
}
