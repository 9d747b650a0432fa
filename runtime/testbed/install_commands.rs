//! Runs the commands of one project's set-up. These are the only commands of a repository that may
//! use the network.

use std::fs;

use anyhow::{Context, Result};

use super::command::{CommandEnvironment, run_script, shell_command};
use super::outage::find_outage;
use super::project::Project;
use super::state::Testbed;
use crate::failure::FailureKind;
use crate::plugin::types::runner::Script;
use crate::sandbox::JobOutcome;
use crate::secret::without_url_credentials;
use crate::workspace::{Scratch, make_empty_folder};
use crate::{store, text};

const MAX_OUTPUT_BYTES: usize = 3000;
/// A shell exits with this status when it cannot find a program.
const COMMAND_NOT_FOUND_STATUS: i32 = 127;

/// The two parts of set-up. Every project's first part runs before any second part.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum InstallPhase {
    /// This makes the environment, and installs what the manifests name.
    Runner,
    /// This runs the steps that the recipe adds.
    Recipe,
}

/// Runs one phase of the set-up of the project at `index`. Returns how it ended, if it failed.
pub(super) fn run_install_phase(
    testbed: &Testbed,
    index: usize,
    phase: InstallPhase,
    scratch: &Scratch,
) -> Result<Option<JobOutcome>> {
    let project = &testbed.projects[index];
    let mut writable = vec![testbed.downloads_folder(scratch)];
    if testbed.options.user_environment.is_none() {
        writable.push(store::create_private_folder(&project.environment)?);
    }

    // An earlier suite of the same project has run most of the commands already.
    let mut commands = phase_commands(testbed, project, phase);
    for earlier in &testbed.projects[..index] {
        if earlier.shares_setup_with(project) {
            let earlier_commands = phase_commands(testbed, earlier, phase);
            commands.retain(|command| !earlier_commands.contains(command));
        }
    }
    // The runner's answer is checked even if it has no commands.
    let is_first_phase = phase == InstallPhase::Runner && project.is_main_suite();
    if commands.is_empty() && !is_first_phase {
        return Ok(None);
    }
    prepare_home(testbed, project, scratch)?;

    let host = &testbed.options.host;
    let skill_grant = project.skill().setup_host_access(host, &testbed.sandbox);
    let mut grant = project.extend_grant(skill_grant);
    for toolchain in &project.toolchains {
        grant.variables.extend(toolchain.pin_variable());
        grant.variables.extend(toolchain.fetch_variable());
    }
    let command_environment = CommandEnvironment {
        grant,
        writable,
        ..CommandEnvironment::offline(testbed, &[], scratch)
    };
    let script = Script {
        helpers: project.setup.script.helpers.clone(),
        commands,
    };
    let finished = run_script(testbed, project, "prepare", &script, &command_environment)?;
    testbed.sandbox.interrupt.check()?;

    let output = without_url_credentials(finished.output.trim()).to_string();
    tracing::debug!(
        "set-up said: {}",
        text::truncate_middle(&output, MAX_OUTPUT_BYTES)
    );
    Ok((finished.status != Some(0)).then_some(JobOutcome { output, ..finished }))
}

fn phase_commands(testbed: &Testbed, project: &Project, phase: InstallPhase) -> Vec<Vec<String>> {
    if phase == InstallPhase::Recipe {
        // The output of a step that fails does not always show which step it was.
        let announced = |command: &String| {
            let mut words = shell_command(&format!("printf '+ %s\\n' \"$1\"; shift\n{command}"));
            words.extend(["sh".into(), command.clone()]);
            words
        };
        let steps = project.active_recipe.steps.iter();
        return steps.map(|step| announced(&step.command)).collect();
    }

    let mut commands = project.setup.script.commands.clone();
    if testbed.options.user_environment.is_none() {
        commands.extend(project.setup.install.clone());
    }
    commands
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
            "Give a command that works as `setup` in patchproof.toml. `patchproof test --explain` \
             shows the recipe.",
        ),
        None => (
            format!("stopped after {} s", testbed.command_timeout().as_secs()),
            "Raise SANDBOX_TIMEOUT.",
        ),
    };
    // Without its grant, set-up has no network, which looks like an outage.
    let is_real_outage = outage.is_some() && !project.skill().lacks_grant();
    let requirement_hint = project
        .missing_requirement_hint()
        .filter(|_| !is_real_outage);
    let hint = requirement_hint.unwrap_or_else(|| hint.to_owned());

    let message = format!(
        "set-up for {} in {} failed ({ending}):\n{}",
        project.skill().name,
        project.label(),
        anstream::adapter::strip_str(&output)
    );
    FailureKind::External.error(message, hint)
}
