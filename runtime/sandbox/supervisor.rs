//! The process between the host and a command. It reads its orders from standard input, and ends
//! every descendant when the command exits or that input closes.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use rustix::process::{self, Pid, Signal};

use super::{Backend, Job, container, linux};

pub const SUPERVISOR_ARGUMENT: &str = "__supervise";
const COULD_NOT_START: u8 = 127;

pub fn supervise() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        // This stream is the command's output, not the user's terminal.
        let _ = writeln!(io::stderr(), "{error:#}");
        COULD_NOT_START
    }))
}

fn run() -> Result<u8> {
    let mut orders = String::new();
    io::stdin().read_line(&mut orders)?;
    let (backend, job): (Backend, Job) = serde_json::from_str(&orders)?;
    withhold_inherited_files()?;
    let code = match &backend {
        Backend::Container(container) => container::attend(container, &job)?,
        Backend::Client => attend_group(&job)?,
        _ => linux::attend(&backend, &job)?,
    };
    Ok(code
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(u8::MAX))
}

/// Unconfined. Only the command's process group ends with it, so an engine's own services live on.
pub(super) fn attend_group(job: &Job) -> Result<Option<i32>> {
    let (program, arguments) = job.command.split_first().context("the command is empty")?;
    let child = bare_command(program)
        .args(arguments)
        .current_dir(&job.folder)
        .envs(&job.variables)
        .process_group(0)
        .spawn();
    let mut child = child.with_context(|| format!("cannot start {program}"))?;
    let group = Pid::from_child(&child);
    std::thread::spawn(move || {
        let _ = io::stdin().read(&mut [0]);
        let _ = process::kill_process_group(group, Signal::KILL);
    });
    let status = child.wait()?;
    let _ = process::kill_process_group(group, Signal::KILL);
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)))
}

#[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
pub(super) fn bare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null());
    command
}

/// Whatever started Patchproof may have left it open files or sockets.
fn withhold_inherited_files() -> io::Result<()> {
    for entry in std::fs::read_dir(if cfg!(target_os = "linux") {
        "/proc/self/fd"
    } else {
        "/dev/fd"
    })? {
        if let Some(number) = entry?
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok())
            .filter(|n| *n > 2)
        {
            // SAFETY: this only sets a flag, and fails harmlessly on a closed descriptor.
            unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
