//! Supervises an unconfined command by its process group alone.

use std::os::unix::process::{CommandExt, ExitStatusExt};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use super::job::Job;
use super::process::{bare_command, shell_status, wait_for_stop_request};

/// Runs `job` with no confinement, and returns its exit status.
///
/// Only the command's process group is killed at the end. Processes that left the group live on,
/// which a container engine's background services need.
pub fn supervise_process_group(job: &Job) -> Result<Option<i32>> {
    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    let mut child = bare_command(program)
        .args(arguments)
        .current_dir(&job.folder)
        .envs(&job.variables)
        .process_group(0)
        .spawn()
        .with_context(|| format!("cannot start {program}"))?;

    let group = Pid::from_child(&child);
    std::thread::spawn(move || {
        wait_for_stop_request();
        let _ = kill_process_group(group, Signal::KILL);
    });

    let status = child.wait()?;
    let _ = kill_process_group(group, Signal::KILL);
    Ok(shell_status(status.code(), status.signal()))
}
