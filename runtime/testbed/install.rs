//! Installs the projects' dependencies, unless the private copy already has the same ones.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::generators::{generate, plan_base_generators, stale_generated_files};
use super::install_commands::{InstallPhase, run_install_phase, setup_error};
use super::installation::{Installation, SetupChoice};
use super::outage::find_outage;
use super::plan_setup::{plan_setup, use_recipes};
use super::progress::TestbedProgress;
use super::state::Testbed;
use crate::failure::Failure;
use crate::text;
use crate::toolchains::{Fetching, Toolchain};
use crate::workspace::{Scratch, glob_set};

const MAX_WARNING_BYTES: usize = 200;

/// Sets the base up in the way that `choice` says, and leaves the base in the copy.
///
/// A project whose set-up fails is only marked, since the patch may not affect it. It is an error
/// only if every project fails.
pub(super) fn install(
    testbed: &mut Testbed,
    choice: SetupChoice,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    testbed.select_installation(0)?;
    testbed.installations = vec![Installation::new(testbed.base.clone())];
    testbed.installation_by_tree.clear();
    testbed.last_build = None;
    testbed.choice = choice;

    let announce = |package: &str| {
        let package = package.to_owned();
        progress(TestbedProgress::FetchingToolchain { package });
    };
    use_recipes(testbed, choice.ci_lines, Fetching::Now(&announce))?;
    let mut toolchains = testbed
        .projects
        .iter()
        .flat_map(|project| &project.toolchains);
    testbed.has_met_outage |= toolchains.any(Toolchain::has_fetch_failed);

    let scratch = Scratch::new()?;
    testbed.setup_key = plan_setup(testbed, choice.date, &scratch)?;
    let as_of = testbed.as_of(choice.date);
    for project in &mut testbed.projects {
        project.runner_settings.as_of = as_of.clone();
        project.baseline = None;
        project.setup_failure = None;
    }

    if !reuse_earlier_setup(testbed)? {
        testbed.installations[0].generated.clear();
        testbed.copy.begin_setup(&testbed.base, &[])?;
        install_projects(testbed, InstallPhase::Runner, &scratch, progress)?;
        let runner_files = files_before_recipe_steps(testbed)?;
        install_projects(testbed, InstallPhase::Recipe, &scratch, progress)?;
        report_failures(testbed, progress)?;

        let added_files = save_setup_output(testbed)?;
        let plan = plan_base_generators(testbed, added_files, &runner_files)?;
        testbed.installations[0].generators = plan;
        keep_for_later_runs(testbed)?;
    }

    testbed.copy.reset_build(&testbed.base)?;
    testbed.copy.switch(&testbed.base)
}

/// Lists the files that set-up has added so far, if a step of a recipe may generate more.
fn files_before_recipe_steps(testbed: &Testbed) -> Result<HashSet<PathBuf>> {
    let projects = testbed.projects.iter();
    let mut steps = projects.flat_map(|project| &project.active_recipe.steps);
    if steps.all(|step| step.is_install) {
        return Ok(HashSet::new());
    }
    let files = testbed.copy.written_by_products(&testbed.base)?;
    Ok(HashSet::from_iter(files))
}

/// Returns whether an earlier run's set-up can serve. That run may have had another base commit
/// with the same manifests, so the generated files must be made again for this one.
fn reuse_earlier_setup(testbed: &mut Testbed) -> Result<bool> {
    if !testbed.copy.is_set_up(&testbed.setup_key) {
        return Ok(false);
    }
    let Some(plan) = testbed.copy.read_note(&testbed.setup_key) else {
        return Ok(false);
    };
    testbed.installations[0].generators = plan;

    let base = testbed.base.clone();
    Ok(stale_generated_files(testbed, &base).is_empty() && generate(testbed, &base)?.is_ok())
}

/// Caches the set-up, unless it partly failed and so deserves another try.
fn keep_for_later_runs(testbed: &Testbed) -> Result<()> {
    let mut projects = testbed.projects.iter();
    if projects.any(|project| project.setup_failure.is_some()) {
        return Ok(());
    }
    let key = &testbed.setup_key;
    let plan = &testbed.base_installation().generators;
    // A file name that is not text cannot be stored, which only costs the next run a set-up.
    if testbed.copy.write_note(key, plan).is_ok() {
        testbed.copy.mark_set_up(key)?;
    }
    Ok(())
}

/// Runs one phase of each project's set-up, and marks the projects for which it fails.
fn install_projects(
    testbed: &mut Testbed,
    phase: InstallPhase,
    scratch: &Scratch,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        if project.setup_failure.is_some() {
            continue;
        }
        if phase == InstallPhase::Runner && project.is_main_suite() {
            progress(TestbedProgress::SettingUp {
                project: project.label(),
                as_of: project.runner_settings.as_of.clone(),
            });
        }

        let error = match run_install_phase(testbed, index, phase, scratch) {
            Ok(None) => continue,
            Ok(Some(finished)) => setup_error(testbed, project, &finished),
            Err(error) => error,
        };
        testbed.sandbox.interrupt.check()?;

        // The further suites of a project need all that its main suite installs.
        let failure = Failure::from_error(&error);
        testbed.has_met_outage |= find_outage(&failure.message).is_some();
        let affected_count = if project.is_main_suite() {
            let later_projects = testbed.projects[index..].iter();
            later_projects
                .take_while(|other| other.shares_setup_with(project))
                .count()
        } else {
            1
        };
        for project in &mut testbed.projects[index..index + affected_count] {
            project.setup_failure = Some(failure.clone());
        }
    }
    Ok(())
}

/// Warns of the projects whose set-up failed. Returns an error if that is all of them.
fn report_failures(testbed: &Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    let failures: Vec<&Failure> = testbed
        .main_suites()
        .filter_map(|project| project.setup_failure.as_ref())
        .collect();
    if failures.len() == testbed.main_suites().count()
        && let Some(&first_failure) = failures.first()
    {
        return Err(first_failure.clone().into());
    }
    for failure in failures {
        progress(TestbedProgress::Warning {
            text: text::first_line(&failure.message, MAX_WARNING_BYTES),
        });
    }
    Ok(())
}

/// Keeps the files that set-up added for the selected installation, and returns those in the tree.
pub(super) fn save_setup_output(testbed: &mut Testbed) -> Result<Vec<PathBuf>> {
    let projects = &testbed.projects;
    let stale_patterns: Vec<&String> = projects
        .iter()
        .flat_map(|project| &project.setup.stale)
        .collect();

    let stale_files = glob_set(&stale_patterns);
    let tree = testbed.installation().tree.clone();
    testbed
        .copy
        .save_setup(&tree, &stale_files)
        .context("cannot keep set-up's output")
}
