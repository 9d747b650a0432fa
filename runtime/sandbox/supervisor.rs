//! The entry point of the supervisor, the process that stands between the host and a command.
//!
//! It reads one line of JSON from standard input, which holds the backend and the job. It then runs
//! the command, and cleans up when the command exits or standard input closes. There are three ways
//! to clean up:
//!
//! - `supervise_as_subreaper` adopts and kills every descendant of a command that runs on the host.
//! - `supervise_container` removes the container that the command runs in.
//! - `supervise_process_group` kills only the command's process group.

use std::io::{self, Write};
use std::os::fd::RawFd;
use std::process::ExitCode;

use anyhow::Result;

use super::backend::Backend;
use super::container::supervise_container;
use super::job::Job;
use super::linux::supervise_as_subreaper;
use super::process_group::supervise_process_group;

/// With this as its first argument, the executable acts as a supervisor.
pub const SUPERVISOR_ARGUMENT: &str = "__supervise";

/// Shells use the same status for a command that they cannot find.
const COULD_NOT_START_STATUS: u8 = 127;
const UNKNOWN_STATUS: u8 = u8::MAX;

/// Acts as a supervisor, and returns the command's exit status for this process to exit with.
pub fn supervisor_main() -> ExitCode {
    match run_requested_job() {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            // This stream is the command's output, not the user's terminal.
            let _ = writeln!(io::stderr(), "{error:#}");
            ExitCode::from(COULD_NOT_START_STATUS)
        }
    }
}

fn run_requested_job() -> Result<u8> {
    let mut request = String::new();
    io::stdin().read_line(&mut request)?;
    let (backend, job): (Backend, Job) = serde_json::from_str(&request)?;

    close_inherited_descriptors_on_exec()?;
    let status = match &backend {
        Backend::Container(container) => supervise_container(container, &job)?,
        Backend::EngineClient => supervise_process_group(&job)?,
        Backend::Namespaces { .. } | Backend::Landlock { .. } | Backend::None => {
            supervise_as_subreaper(&backend, &job)?
        }
    };

    let status = status.and_then(|status| u8::try_from(status).ok());
    Ok(status.unwrap_or(UNKNOWN_STATUS))
}

/// Keeps the command from inheriting any descriptor but the three standard streams. Whatever
/// started Patchproof may have left files or sockets open.
fn close_inherited_descriptors_on_exec() -> io::Result<()> {
    let descriptor_folder = if cfg!(target_os = "linux") {
        "/proc/self/fd"
    } else {
        "/dev/fd"
    };

    for entry in std::fs::read_dir(descriptor_folder)? {
        let name = entry?.file_name();
        let descriptor: Option<RawFd> = name.to_str().and_then(|name| name.parse().ok());
        if let Some(descriptor) = descriptor
            && descriptor > libc::STDERR_FILENO
        {
            // SAFETY: this only sets a flag, and fails harmlessly on a closed descriptor.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
