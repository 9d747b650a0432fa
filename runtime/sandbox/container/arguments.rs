//! Builds the arguments of `podman run` or `docker run` for a job.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};

use super::engine::{ContainerBackend, Engine};
use super::script;
use crate::sandbox::job::{Access, DEFAULT_MEMORY_MIB, Job};

const DEFAULT_MAX_PROCESSES: u32 = 2048;
const MAX_OPEN_FILES_ULIMIT: u64 = 1 << 20;
const MAX_PROCESSES_ULIMIT: u64 = 1 << 14;

/// The user and the group that a container's command runs as.
#[derive(Clone, Copy)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
}

impl User {
    /// Commands run as this user when Patchproof runs as root.
    pub const NOBODY: Self = Self {
        uid: 65534,
        gid: 65534,
    };
}

/// Returns the client's arguments for a container called `name`, starting with `run`.
///
/// The job's command and variables are not among them, because other users can read a process's
/// arguments. They are sent to the container's standard input instead.
pub fn run_arguments(
    container: &ContainerBackend,
    job: &Job,
    name: &str,
    user: User,
) -> Result<Vec<String>> {
    let settings = &container.settings;
    let memory_mib = settings.memory_mib.map_or(DEFAULT_MEMORY_MIB, u32::from);
    let max_processes = settings.processes.map_or(DEFAULT_MAX_PROCESSES, u32::from);
    let network = if job.access.network { "host" } else { "none" };

    let mut arguments = vec![
        "run".into(),
        "--rm".into(),
        "--interactive".into(),
        "--pull=never".into(),
        format!("--name={name}"),
        "--label=patchproof".into(),
        "--log-driver=none".into(),
        "--no-healthcheck".into(),
        format!("--user={}:{}", user.uid, user.gid),
        "--cap-drop=ALL".into(),
        "--security-opt=no-new-privileges".into(),
        "--security-opt=label=disable".into(),
        format!("--network={network}"),
        format!("--memory={memory_mib}m"),
        // This limits memory and swap together, so the same number means no swap.
        format!("--memory-swap={memory_mib}m"),
        format!("--pids-limit={max_processes}"),
        "--read-only".into(),
        "--tmpfs=/tmp:rw,exec,mode=1777".into(),
        format!("--shm-size={memory_mib}m"),
        "--entrypoint=/bin/sh".into(),
    ];
    if container.engine == Engine::Podman {
        arguments.extend(podman_arguments(user));
    }
    arguments.extend(mount_arguments(&job.access)?);

    let image_id = container.image_id.clone().context("no image is chosen")?;
    arguments.extend([image_id, "-c".into(), script::init_script()]);
    Ok(arguments)
}

/// Returns the arguments that only Podman needs.
fn podman_arguments(user: User) -> Vec<String> {
    let mut arguments = vec!["--http-proxy=false".into(), "--image-volume=ignore".into()];
    if user.uid != User::NOBODY.uid {
        // A rootless Podman would otherwise map the user to an id that cannot write their folders.
        arguments.push("--userns=keep-id".into());
    }
    if cfg!(target_os = "linux") {
        arguments.push(ulimit("nofile", Resource::Nofile, MAX_OPEN_FILES_ULIMIT));
        arguments.push(ulimit("nproc", Resource::Nproc, MAX_PROCESSES_ULIMIT));
    }
    arguments
}

/// Returns an argument that sets a resource limit to `max`, or to this process's hard limit if that
/// is lower. Podman's defaults can be higher than it is permitted to set.
fn ulimit(name: &str, resource: Resource, max: u64) -> String {
    let limit = match getrlimit(resource).maximum {
        Some(hard_limit) => hard_limit.min(max),
        None => max,
    };
    format!("--ulimit={name}={limit}:{limit}")
}

/// Returns the arguments that mount each of the job's paths at the same path in the container.
fn mount_arguments(access: &Access) -> Result<Vec<String>> {
    // A path that is listed as both readable and writable is mounted once, as writable.
    let mut options_by_path = BTreeMap::new();
    for path in &access.readable {
        options_by_path.insert(path, ",readonly");
    }
    for path in &access.writable {
        options_by_path.insert(path, "");
    }

    let mut arguments = Vec::new();
    for (path, options) in options_by_path {
        let path = path.to_str().context("a folder's path is not text")?;
        // The engine parses the value as CSV, where a quoted field doubles its quotes.
        let path = path.replace('"', "\"\"");
        arguments.push(format!(
            r#"--mount=type=bind,"src={path}","dst={path}"{options}"#
        ));
    }
    Ok(arguments)
}
