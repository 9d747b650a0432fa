//! Runs the commands that generate and build a tree's files. They may come from a patch, so they
//! never have the network.

use std::path::Path;

use anyhow::Result;

use super::command::{CommandEnvironment, run_script, shell_command};
use super::installation::{Step, StepFailure, StepOrigin};
use super::state::Testbed;
use super::test_process::clean_for_display;
use crate::plugin::types::runner::Script;
use crate::text;
use crate::workspace::{ConfinedFolder, Scratch};

const MAX_COMMAND_BYTES: usize = 200;
const MAX_OUTPUT_BYTES: usize = 3000;
/// The shell writes the number of each step to this file in its temporary folder.
const STEP_FILE: &str = "patchproof-step";
const MAX_STEP_FILE_BYTES: u64 = 20;

/// Runs `steps` on the copy as it stands, until one fails.
pub(super) fn run_steps(testbed: &Testbed, steps: &[Step]) -> Result<Option<StepFailure>> {
    let mut steps_done = 0;
    for project_steps in steps.chunk_by(|step, next| step.project_index == next.project_index) {
        if let Some(mut failure) = run_in_one_shell(testbed, project_steps)? {
            failure.index += steps_done;
            return Ok(Some(failure));
        }
        steps_done += project_steps.len();
    }
    Ok(None)
}

/// Runs `steps`, which must be one or more steps of the same project.
fn run_in_one_shell(testbed: &Testbed, steps: &[Step]) -> Result<Option<StepFailure>> {
    let project = &testbed.projects[steps[0].project_index];
    let scratch = Scratch::new()?;
    let command_environment = CommandEnvironment {
        services: Vec::new(),
        ..CommandEnvironment::offline(testbed, &[project], &scratch)
    };
    let script = Script {
        helpers: Vec::new(),
        commands: vec![shell_command(&shell_script(steps))],
    };
    let finished = run_script(testbed, project, "build", &script, &command_environment)?;
    testbed.sandbox.interrupt.check()?;

    let ending = match finished.status {
        Some(0) => return Ok(None),
        Some(status) => format!("ended with status {status}"),
        None => format!(
            "gave no result within {} s",
            testbed.command_timeout().as_secs()
        ),
    };
    let index = last_started_step(&scratch).filter(|index| *index < steps.len());
    let index = index.unwrap_or_default();

    let places = testbed.places(project, &scratch);
    let command = clean_for_display(&steps[index].command, &places);
    let command = text::first_line(command.trim_start_matches("# "), MAX_COMMAND_BYTES);
    let output = clean_for_display(finished.output.trim(), &places);
    let output = text::truncate_middle(&output, MAX_OUTPUT_BYTES);
    let message = format!("`{command}` {ending}\n{output}");
    Ok(Some(StepFailure {
        index,
        message,
        has_timed_out: finished.status.is_none(),
    }))
}

fn shell_script(steps: &[Step]) -> String {
    let mut lines = vec![format!(r#"patchproof_step="$TMPDIR/{STEP_FILE}""#)];
    for (index, step) in steps.iter().enumerate() {
        lines.push(format!(r#"echo {index} >"$patchproof_step""#));
        let command = &step.command;
        lines.push(match (step.origin, step.is_idle) {
            (StepOrigin::UserSetup, false) => command.clone(),
            (_, false) => format!("(:\n{command}\n)"),
            // An idle step fails for want of the network if a patch changes what it installs.
            (StepOrigin::UserSetup, true) => format!("{{ :\n{command}\n}} || true"),
            (_, true) => format!("(:\n{command}\n) || true"),
        });
    }
    lines.join("\n")
}

fn last_started_step(scratch: &Scratch) -> Option<usize> {
    let folder = ConfinedFolder::open(&scratch.temporary()).ok()?;
    let contents = folder
        .read(Path::new(STEP_FILE), MAX_STEP_FILE_BYTES)
        .ok()?;
    str::from_utf8(&contents).ok()?.trim().parse().ok()
}
