//! Replaces the `linux` module on other systems, where only a container can confine a command.

use anyhow::{Result, bail};

use super::backend::Backend;
use super::job::Job;
use super::process_group::supervise_process_group;

/// Always fails, because Landlock is a feature of Linux.
pub fn usable_landlock_abi(_max_abi: Option<u8>) -> Result<u8> {
    bail!("only Linux has it")
}

/// Always returns false, because there is no seccomp filter to refuse a socket.
pub fn is_socket_refusal(_message: &str) -> bool {
    false
}

/// Runs an unconfined command, and refuses any other. Only Linux has subreapers, so the most that
/// can be cleaned up here is the command's process group.
pub fn supervise_as_subreaper(backend: &Backend, job: &Job) -> Result<Option<i32>> {
    match backend {
        Backend::None => supervise_process_group(job),
        _ => bail!("only Linux has it"),
    }
}
