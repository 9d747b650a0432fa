//! Supervises a command that runs on the host, and ends its whole process tree.
//!
//! The supervisor makes itself a subreaper, which means that the kernel gives it the command's
//! orphaned descendants as children. It can then find and kill even those that left their session.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};

use super::landlock::Confinement;
use super::memory::enforce_memory_limit;
use super::namespaces::bubblewrap_arguments;
use super::process_table::all_processes;
use crate::sandbox::backend::Backend;
use crate::sandbox::job::Job;
use crate::sandbox::process::{bare_command, shell_status, wait_for_stop_request};

const KILL_RETRY_INTERVAL: Duration = Duration::from_millis(1);

/// Runs `job` under `backend`, and returns its exit status once all its descendants have ended.
pub fn supervise_as_subreaper(backend: &Backend, job: &Job) -> Result<Option<i32>> {
    process::set_child_subreaper(Some(process::getpid()))?;

    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    let mut command = base_command(backend, job, program)?;
    command.args(arguments);

    let mut confinement = match *backend {
        Backend::Landlock { abi, allow_tcp, .. } => {
            Some(Confinement::prepare(abi, allow_tcp, &job.access)?)
        }
        _ => None,
    };
    // SAFETY: this process has one thread until the child is running, so the child may allocate.
    unsafe {
        command.pre_exec(move || {
            process::setsid()?;
            match confinement.take() {
                Some(confinement) => confinement.enter(),
                None => Ok(()),
            }
        });
    }
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {program}"))?;

    let child_pid = Pid::from_child(&child);
    thread::spawn(move || {
        wait_for_stop_request();
        let _ = process::kill_process(child_pid, Signal::KILL);
    });
    if let Backend::Namespaces { memory_mib, .. } | Backend::Landlock { memory_mib, .. } = *backend
    {
        thread::spawn(move || enforce_memory_limit(memory_mib));
    }

    let status = wait_for_exit(child_pid)?;
    kill_descendants()?;
    Ok(shell_status(
        status.exit_status(),
        status.terminating_signal(),
    ))
}

/// Makes the command that starts `program` in the job's folder and with the job's variables.
fn base_command(backend: &Backend, job: &Job, program: &str) -> Result<Command> {
    if let Backend::Namespaces { bubblewrap, .. } = backend {
        let mut command = bare_command(bubblewrap);
        command.args(bubblewrap_arguments(job)?).arg(program);
        return Ok(command);
    }

    let mut command = bare_command(program);
    command.current_dir(&job.folder).envs(&job.variables);
    Ok(command)
}

/// Waits for `child` to exit, and reaps any orphans that exit in the meantime.
fn wait_for_exit(child: Pid) -> Result<WaitStatus> {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == child => return Ok(status),
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// Kills and reaps children until none is left. The children of each one that dies become ours, so
/// this reaches the whole tree.
fn kill_descendants() -> Result<()> {
    let mut has_slept = false;
    loop {
        match process::wait(WaitOptions::NOHANG) {
            // No child is left.
            Err(Errno::CHILD) => return Ok(()),
            // One child was reaped, and others may be ready too.
            Ok(Some(_)) => continue,
            // Some child is still running.
            Ok(None) | Err(_) => {}
        }

        // Bubblewrap's last process exits by itself within a moment. Sleeping once before the first
        // search of /proc usually makes that search unnecessary.
        if has_slept {
            for child in list_children()? {
                // Killing the whole group at once outruns a process that forks in a loop.
                let _ = process::kill_process_group(child, Signal::KILL);
                let _ = process::kill_process(child, Signal::KILL);
            }
        }
        thread::sleep(KILL_RETRY_INTERVAL);
        has_slept = true;
    }
}

/// Searches /proc for the children of this process.
fn list_children() -> io::Result<Vec<Pid>> {
    let supervisor_pid = process::getpid();
    let children = all_processes()?.filter(|process| process.parent == supervisor_pid);
    Ok(children.map(|child| child.pid).collect())
}
