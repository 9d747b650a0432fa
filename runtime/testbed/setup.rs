//! Gets a testbed ready to run tests.

use anyhow::Result;

use super::affected::affected_projects;
use super::dated_dependencies::{cache_date, cached_date, is_dating_possible};
use super::install::{install, plan_setup};
use super::installation::DependencyDate;
use super::progress::TestbedProgress;
use super::project::Project;
use super::state::Testbed;
use crate::failure::FailureKind;
use crate::skills::ProjectRunner;
use crate::workspace::{Scratch, Tree};

/// Installs the dependencies of the projects that `runners` describe, and leaves the base in the
/// copy, ready to test. If `patched_tree` is given, only the projects that it affects are kept.
pub fn set_up(
    testbed: &mut Testbed,
    runners: Vec<ProjectRunner>,
    patched_tree: Option<&Tree>,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let user_environment = testbed.options.user_environment.as_deref();
    testbed.projects = runners
        .into_iter()
        .enumerate()
        .map(|(index, runner)| Project::new(runner, index, user_environment, &testbed.copy))
        .collect();

    // The plans say which files set-up reads. Both the affected projects and the cached date
    // depend on those files.
    plan_setup(testbed, DependencyDate::Today, &Scratch::new()?)?;
    if let Some(patched_tree) = patched_tree {
        keep_affected_projects(testbed, patched_tree)?;
    }
    choose_image(testbed, progress)?;

    match cached_date(testbed) {
        Some(date) => install(testbed, date, progress),
        None => install_with_fallback(testbed, progress),
    }
}

fn keep_affected_projects(testbed: &mut Testbed, patched_tree: &Tree) -> Result<()> {
    let affected = affected_projects(&testbed.projects, &testbed.base, patched_tree)?;

    let all_projects = std::mem::take(&mut testbed.projects);
    for (index, project) in all_projects.into_iter().enumerate() {
        if affected.contains_key(&index) {
            testbed.projects.push(project);
        }
    }
    Ok(())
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

/// Installs today's dependencies or, if that fails, those of the base's day.
fn install_with_fallback(testbed: &mut Testbed, progress: &dyn Fn(TestbedProgress)) -> Result<()> {
    let Err(first_error) = install(testbed, DependencyDate::Today, progress) else {
        return Ok(());
    };
    if !is_dating_possible(testbed) || testbed.sandbox.interrupt.is_raised() {
        return Err(first_error);
    }

    match install(testbed, DependencyDate::BaseDay, progress) {
        Ok(()) => cache_date(testbed, DependencyDate::BaseDay),
        // The first error is the one that the user can reproduce with an ordinary install.
        Err(_) => Err(first_error),
    }
}
