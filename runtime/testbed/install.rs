//! Installs the projects' dependencies, unless the private copy already has the same ones.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

use super::command::{CommandEnvironment, project_grant, run_script};
use super::dated_dependencies::DependencyDate;
use super::progress::TestbedProgress;
use super::project::Project;
use super::state::Testbed;
use crate::failure::{Failure, FailureKind};
use crate::secret::without_url_credentials;
use crate::workspace::{Scratch, glob_set, make_empty_folder};
use crate::{digest, store, text};

const MAX_WARNING_BYTES: usize = 200;
const MAX_OUTPUT_BYTES: usize = 3000;
/// A shell exits with this status when it cannot find a program.
const COMMAND_NOT_FOUND_STATUS: i32 = 127;

/// Installs the dependencies as of `date`, and leaves the base in the copy.
///
/// A project whose set-up fails is only marked, since the patch may not affect it. It is an error
/// only if every project fails.
pub(super) fn install(
    testbed: &mut Testbed,
    date: DependencyDate,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let scratch = Scratch::new()?;
    testbed.setup_key = plan_setup(testbed, date, &scratch)?;
    for project in &mut testbed.projects {
        project.baseline = None;
        project.setup_failure = None;
    }

    if !testbed.copy.is_set_up(&testbed.setup_key) {
        testbed.copy.begin_setup(&testbed.installed_from)?;
        install_projects(testbed, &scratch, progress)?;
        save_setup_output(testbed)?;
    }

    testbed.copy.reset_build(&testbed.base)?;
    testbed.copy.switch(&testbed.base)
}

/// Asks each project's runner how to set the project up, and stores the answer in the project.
/// Returns a cache key for everything that decides what would be installed.
pub(super) fn plan_setup(
    testbed: &mut Testbed,
    date: DependencyDate,
    scratch: &Scratch,
) -> Result<String> {
    let as_of = match date {
        DependencyDate::Today => None,
        DependencyDate::BaseDay => Some(testbed.options.base_day.clone()),
    };

    let mut key_parts = Vec::new();
    for index in 0..testbed.projects.len() {
        let places = testbed.places(&testbed.projects[index], scratch);

        let project = &mut testbed.projects[index];
        project.runner_settings.as_of = as_of.clone();
        project.setup = project.project_runner.setup_runner.prepare(
            &testbed.installed_from,
            &project.project_runner.project,
            &project.runner_settings,
            &places,
        )?;
        if let Some(user_command) = &project.user_settings().setup {
            project.setup.install = vec![vec!["sh".into(), "-ec".into(), user_command.clone()]];
        }

        // The exchange folder has a new path in every run, so it must stay out of the key.
        let description = describe_setup(testbed, &testbed.projects[index]);
        key_parts.push(description.replace(&places.exchange, ""));
    }

    // A random key keeps later runs from reusing what a patch's manifests installed.
    if testbed.has_patched_manifests() {
        key_parts.push(fastrand::u128(..).to_string());
    }
    Ok(digest::sha256_hex(key_parts))
}

/// Describes everything that decides what one project's set-up installs, for use in a cache key.
fn describe_setup(testbed: &Testbed, project: &Project) -> String {
    let grant = project_grant(testbed, project);
    // What a set-up made without a sandbox may depend on anything on the host.
    let is_unconfined = testbed.sandbox.name() == "none";

    let facts = (
        project.label(),
        &project.setup,
        project.describe_setup_inputs(&testbed.installed_from),
        grant.path,
        grant.variables,
        (is_unconfined, testbed.sandbox.image_id()),
    );
    format!("{facts:?}")
}

/// Runs each project's set-up, and warns of those that fail. Returns an error if all of them do.
fn install_projects(
    testbed: &mut Testbed,
    scratch: &Scratch,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    let mut failures = Vec::new();
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        progress(TestbedProgress::SettingUp {
            project: project.label(),
            as_of: project.runner_settings.as_of.clone(),
        });
        if let Err(error) = install_project(testbed, project, scratch) {
            let failure = Failure::from_error(&error);
            testbed.projects[index].setup_failure = Some(failure.clone());
            failures.push(failure);
        }
        testbed.sandbox.interrupt.check()?;
    }

    if failures.len() == testbed.projects.len()
        && let Some(first_failure) = failures.first()
    {
        return Err(first_failure.clone().into());
    }
    for failure in &failures {
        progress(TestbedProgress::Warning {
            text: text::first_line(&failure.message, MAX_WARNING_BYTES),
        });
    }
    Ok(())
}

/// Makes the files that set-up added a part of every tree, and caches them for later runs.
fn save_setup_output(testbed: &mut Testbed) -> Result<()> {
    let projects = &testbed.projects;
    let stale_patterns: Vec<&String> = projects
        .iter()
        .flat_map(|project| &project.setup.stale)
        .collect();

    // An empty key matches no later run, so a set-up that partly failed is tried again.
    let has_failure = projects
        .iter()
        .any(|project| project.setup_failure.is_some());
    let key = if has_failure { "" } else { &testbed.setup_key };

    testbed
        .copy
        .finish_setup(&testbed.installed_from, &glob_set(&stale_patterns), key)
        .context("cannot keep set-up's output")
}

/// Runs one project's set-up commands. These are the only commands that may use the network.
fn install_project(testbed: &Testbed, project: &Project, scratch: &Scratch) -> Result<()> {
    let mut script = project.setup.script.clone();
    let mut writable = vec![testbed.downloads_folder(scratch)];
    if testbed.options.user_environment.is_none() {
        script.commands.extend(project.setup.install.clone());
        writable.push(store::create_private_folder(&project.environment)?);
    }
    prepare_home(testbed, project, scratch)?;

    let host = &testbed.options.host;
    let skill_grant = project.skill().setup_host_access(host, &testbed.sandbox);
    let command_environment = CommandEnvironment {
        grant: project.extend_grant(skill_grant),
        writable,
        ..CommandEnvironment::offline(testbed, &[], scratch)
    };
    let finished = run_script(testbed, project, "prepare", &script, &command_environment)?;

    let output = without_url_credentials(&finished.output);
    let output = text::truncate_middle(output.trim(), MAX_OUTPUT_BYTES);
    tracing::debug!("set-up said: {output}");

    if finished.status == Some(0) {
        return Ok(());
    }
    let timeout = command_environment.timeout;
    Err(setup_error(project, finished.status, timeout, &output))
}

/// Empties the scratch home, and copies into it the user's settings files that the skill asks for.
fn prepare_home(testbed: &Testbed, project: &Project, scratch: &Scratch) -> Result<()> {
    make_empty_folder(&scratch.home())?;
    for (path_in_home, original) in project.skill().setup_home_files(&testbed.options.host) {
        let destination = scratch.home().join(path_in_home);
        fs::create_dir_all(destination.parent().context("no folder")?)?;
        fs::copy(&original, destination)
            .with_context(|| format!("cannot read {}", original.display()))?;
    }
    Ok(())
}

fn setup_error(
    project: &Project,
    exit_status: Option<i32>,
    timeout: Duration,
    output: &str,
) -> anyhow::Error {
    let (ending, hint) = match exit_status {
        Some(COMMAND_NOT_FOUND_STATUS) => (
            "a program is missing".into(),
            "Install the toolchain; `patchproof doctor` shows which are found.",
        ),
        Some(status) => (
            format!("exit status {status}"),
            "Give a command that works as `setup` in patchproof.toml.",
        ),
        None => (
            format!("stopped after {} s", timeout.as_secs()),
            "Raise SANDBOX_TIMEOUT.",
        ),
    };
    let message = format!(
        "set-up for {} in {} failed ({ending}):\n{output}",
        project.skill().name,
        project.label()
    );
    FailureKind::External.error(message, hint)
}
