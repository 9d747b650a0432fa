//! Installs the projects' dependencies, unless the private copy already has the same ones.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::command::{CommandEnvironment, project_grant, run_script, shell_command};
use super::generators::{generate, plan_base_generators, stale_generated_files};
use super::installation::{DependencyDate, Installation};
use super::outage::find_outage;
use super::progress::TestbedProgress;
use super::project::Project;
use super::state::Testbed;
use crate::failure::{Failure, FailureKind};
use crate::plugin::types::runner::Settings;
use crate::sandbox::JobOutcome;
use crate::secret::without_url_credentials;
use crate::workspace::{Scratch, glob_set, make_empty_folder};
use crate::{digest, store, text};

const MAX_WARNING_BYTES: usize = 200;
const MAX_OUTPUT_BYTES: usize = 3000;
/// A shell exits with this status when it cannot find a program.
const COMMAND_NOT_FOUND_STATUS: i32 = 127;

/// Installs the base's dependencies as of `date`, and leaves the base in the copy.
///
/// A project whose set-up fails is only marked, since the patch may not affect it. It is an error
/// only if every project fails.
pub(super) fn install(
    testbed: &mut Testbed,
    date: DependencyDate,
    progress: &dyn Fn(TestbedProgress),
) -> Result<()> {
    testbed.select_installation(0)?;
    testbed.installations = vec![Installation::new(testbed.base.clone())];
    testbed.installation_by_tree.clear();
    testbed.last_build = None;

    let scratch = Scratch::new()?;
    testbed.setup_key = plan_setup(testbed, date, &scratch)?;
    let as_of = testbed.as_of(date);
    for project in &mut testbed.projects {
        project.runner_settings.as_of = as_of.clone();
        project.baseline = None;
        project.setup_failure = None;
    }

    if !reuse_earlier_setup(testbed)? {
        testbed.installations[0].generated.clear();
        testbed.copy.begin_setup(&testbed.base, &[])?;
        install_projects(testbed, &scratch, progress)?;
        let added_files = save_setup_output(testbed)?;
        testbed.installations[0].generators = plan_base_generators(testbed, added_files)?;
        keep_for_later_runs(testbed)?;
    }

    testbed.copy.reset_build(&testbed.base)?;
    testbed.copy.switch(&testbed.base)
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

/// Asks each project's runner how to make the selected installation, and stores the answers there
/// and in the projects. Returns a cache key for everything that decides what would be installed.
pub(super) fn plan_setup(
    testbed: &mut Testbed,
    date: DependencyDate,
    scratch: &Scratch,
) -> Result<String> {
    let tree = testbed.installation().tree.clone();
    let mut plans = Vec::new();
    let mut key_parts = Vec::new();
    for index in 0..testbed.projects.len() {
        let project = &testbed.projects[index];
        let places = testbed.places(project, scratch);
        let settings = Settings {
            as_of: testbed.as_of(date),
            ..project.runner_settings.clone()
        };

        let runner = &project.project_runner.setup_runner;
        let mut setup =
            runner.prepare(&tree, &project.project_runner.project, &settings, &places)?;
        let details = runner.describe_setup(&tree, &testbed.tree_project(project))?;
        if let Some(user_command) = &project.user_settings().setup {
            setup.install = vec![shell_command(user_command)];
        } else if testbed.has_patched_manifests() {
            let fetch_commands = details.fetch.iter().map(|line| shell_command(line));
            setup.install.extend(fetch_commands);
        }

        plans.push((setup.clone(), details.clone()));
        testbed.projects[index].setup = setup;
        testbed.projects[index].details = details;

        // The exchange folder has a new path in every run, so it must stay out of the key.
        let description = describe_setup(testbed, &testbed.projects[index]);
        key_parts.push(description.replace(&places.exchange, ""));
    }

    testbed.installation_mut().plans = plans;
    Ok(digest::sha256_hex(key_parts))
}

/// Describes everything that decides what one project's set-up installs, for use in a cache key.
fn describe_setup(testbed: &Testbed, project: &Project) -> String {
    let grant = project_grant(testbed, project);
    // What a set-up made without a sandbox may depend on anything on the host.
    let is_unconfined = testbed.sandbox.name() == "none";

    let facts = (
        project.label(),
        (&project.setup, &project.details),
        &project.project_runner.setup_runner.digest,
        project.user_settings().prepare.is_some(),
        project.describe_setup_inputs(&testbed.installation().tree),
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

fn install_project(testbed: &Testbed, project: &Project, scratch: &Scratch) -> Result<()> {
    let finished = run_install(testbed, project, scratch)?;
    if finished.status == Some(0) {
        return Ok(());
    }
    Err(setup_error(testbed, project, &finished))
}

/// Runs one project's set-up commands. These are the only commands that may use the network.
pub(super) fn run_install(
    testbed: &Testbed,
    project: &Project,
    scratch: &Scratch,
) -> Result<JobOutcome> {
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

    let output = without_url_credentials(finished.output.trim()).to_string();
    tracing::debug!(
        "set-up said: {}",
        text::truncate_middle(&output, MAX_OUTPUT_BYTES)
    );
    Ok(JobOutcome { output, ..finished })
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

/// Explains why a project's set-up did not succeed.
pub(super) fn setup_error(
    testbed: &Testbed,
    project: &Project,
    finished: &JobOutcome,
) -> anyhow::Error {
    let mut output = text::truncate_middle(&finished.output, MAX_OUTPUT_BYTES);
    let outage = find_outage(&finished.output);
    if let Some(line) = outage
        && !output.contains(line)
    {
        output = format!("{}\n{output}", text::truncate(line, MAX_OUTPUT_BYTES));
    }

    let (ending, hint) = match finished.status {
        _ if outage.is_some() => (
            "the package registry cannot be reached".into(),
            "This is not the patch's fault. Check the network and the settings for mirrors and \
             proxies, and try again.",
        ),
        Some(COMMAND_NOT_FOUND_STATUS) => (
            "a program is missing".into(),
            "Install the toolchain; `patchproof doctor` shows which are found.",
        ),
        Some(status) => (
            format!("exit status {status}"),
            "Give a command that works as `setup` in patchproof.toml.",
        ),
        None => (
            format!("stopped after {} s", testbed.command_timeout().as_secs()),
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
