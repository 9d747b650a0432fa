//! Gets a testbed ready to run tests.

use anyhow::Result;

use super::affected::affected_projects;
use super::install::install;
use super::installation::DependencyDate;
use super::plan_setup::{plan_setup, use_recipes};
use super::progress::TestbedProgress;
use super::project::Project;
use super::setup_choices::{cached_choice, choices_to_install};
use super::state::Testbed;
use crate::failure::FailureKind;
use crate::skills::{CiLines, ProjectRunner};
use crate::toolchains::{Fetching, Toolchain};
use crate::workspace::{Scratch, Tree};

/// Installs the projects' toolchains and dependencies, and leaves the base in the copy, ready to
/// test. [`add_projects`] must have been called.
pub fn set_up(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    if testbed.is_choice_final {
        install(testbed, testbed.choice, progress)
    } else {
        install_with_fallback(testbed, progress)
    }
}

/// Gives the testbed the projects that `runners` describe, and installs nothing. If `patched_tree`
/// is given, only the projects that it affects are kept.
pub fn add_projects(
    testbed: &mut Testbed,
    runners: Vec<ProjectRunner>,
    patched_tree: Option<&Tree>,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let user_environment = testbed.options.user_environment.as_deref();
    let mut main_index = 0;
    for (index, runner) in runners.into_iter().enumerate() {
        if runner.suite.is_none() {
            main_index = index;
        }
        let project = Project::new(runner, main_index, user_environment, &testbed.copy);
        testbed.projects.push(project);
    }

    // The plans say which files set-up reads. Both the affected projects and the cached choice
    // depend on those files.
    plan_setup(testbed, DependencyDate::Today, &Scratch::new()?)?;
    if let Some(patched_tree) = patched_tree {
        keep_affected_projects(testbed, patched_tree)?;
    }
    choose_image(testbed, progress)?;

    use_recipes(testbed, CiLines::All, Fetching::Later)?;
    for project in &testbed.projects {
        testbed.choice_inputs += &project.describe_setup_inputs(&testbed.base);
        // A choice that was made without the right toolchain must be made again once it is there.
        let mismatches = project.toolchains.iter().filter_map(Toolchain::mismatch);
        testbed.choice_inputs.extend(mismatches);
    }
    if let Some(choice) = cached_choice(testbed) {
        testbed.choice = choice;
        testbed.is_choice_final = true;
        use_recipes(testbed, choice.ci_lines, Fetching::Later)?;
    }
    Ok(())
}

fn keep_affected_projects(testbed: &mut Testbed, patched_tree: &Tree) -> Result<()> {
    let mut affected = Vec::from_iter(
        affected_projects(&testbed.projects, &testbed.base, patched_tree)?.into_keys(),
    );
    if affected.len() < testbed.projects.len() {
        affected.extend(projects_with_another_recipe(testbed, patched_tree));
    }

    // The suites of a project share its set-up, so they stay or go together.
    let folder_name = |index: &usize| testbed.projects[*index].folder_name.clone();
    let folder_names: Vec<String> = affected.iter().map(folder_name).collect();
    testbed
        .projects
        .retain(|project| folder_names.contains(&project.folder_name));
    Ok(())
}

/// A recipe may come from a file outside its project, such as a workflow or a version file above it.
fn projects_with_another_recipe(testbed: &Testbed, patched_tree: &Tree) -> Vec<usize> {
    // If the patched tree has no runners, the evidence says so later.
    let chooser = testbed.runner_chooser.as_ref();
    let patched_runners = chooser.and_then(|chooser| chooser.choose(patched_tree).ok());

    let mut indices = Vec::new();
    for new in patched_runners.iter().flatten() {
        let mut runners = testbed.projects.iter().map(|it| &it.project_runner);
        let has_changed = |old: &ProjectRunner| {
            old.suite.is_none() && old.is_same_project(new) && old.recipe != new.recipe
        };
        if new.suite.is_none() {
            indices.extend(runners.position(has_changed));
        }
    }
    indices
}

/// If the sandbox is a container and the user has named no image, uses the one that the first
/// project's skill suggests.
fn choose_image(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    const HINT: &str = "Name one that has the project's toolchain with --image.";

    if !testbed.sandbox.needs_image() {
        return Ok(());
    }

    let projects = testbed.projects.iter();
    let mut suggested_images = projects.filter_map(|project| project.skill().image());
    let Some(image) = suggested_images.next() else {
        return Err(FailureKind::Usage.error("no runner suggests an image", HINT));
    };
    if let Some(other) = suggested_images.find(|other| *other != image) {
        progress(TestbedProgress::Warning {
            text: format!("Using {image}, though a project suggests {other}. {HINT}"),
        });
    }
    testbed.sandbox.use_image(image)
}

/// Tries each way of setting up, until one works for at least one project.
fn install_with_fallback(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    let mut first_error = None;
    for choice in choices_to_install(testbed) {
        let Err(error) = install(testbed, choice, progress) else {
            return Ok(());
        };
        testbed.sandbox.interrupt.check()?;
        tracing::debug!("one way of setting up failed: {error:#}");
        testbed.failed_choices.push(choice);
        first_error.get_or_insert(error);
    }
    // The first error is the one that the user can reproduce with an ordinary install.
    first_error.map_or(Ok(()), Err)
}
