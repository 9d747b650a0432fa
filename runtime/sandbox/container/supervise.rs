//! The supervisor's side of a container: starts it, and removes it however the command ends.

use std::io::Write;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{getegid, geteuid};

use super::arguments::{User, run_arguments};
use super::chown_tree::chown_tree;
use super::engine::{ContainerBackend, Engine};
use super::script::job_script;
use crate::sandbox::job::Job;
use crate::sandbox::process::{bare_command, wait_for_stop_request};

const REMOVAL_RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `job` in a new container, and returns its exit status once the container is gone. There is
/// no status if the host stopped the command or the engine's client was killed.
pub fn supervise_container(container: &ContainerBackend, job: &Job) -> Result<Option<i32>> {
    let user = prepare_user(job)?;
    let name = format!("patchproof-{:016x}", fastrand::u64(..));
    let script = job_script(job)?;

    let mut client = client_command(container)
        .args(run_arguments(container, job, &name, user)?)
        .stdin(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", container.program.display()))?;

    let mut container_input = client.stdin.take().context("the engine has no input")?;
    // This fails if the engine has already failed, and then the engine's output says why.
    let _ = container_input.write_all(script.as_bytes());

    wait_and_remove(container, &name, client, container_input)
}

/// Chooses the user that the command runs as. Root is replaced by `nobody`, who must then be given
/// the folders that the job writes.
fn prepare_user(job: &Job) -> Result<User> {
    if !geteuid().is_root() {
        return Ok(User {
            uid: geteuid().as_raw(),
            gid: getegid().as_raw(),
        });
    }

    for folder in &job.access.writable {
        chown_tree(User::NOBODY.uid, folder)?;
    }
    Ok(User::NOBODY)
}

/// Waits until the `client` exits or the host asks to stop, and then sees that the container goes.
fn wait_and_remove(
    container: &ContainerBackend,
    name: &str,
    mut client: Child,
    container_input: ChildStdin,
) -> Result<Option<i32>> {
    let (exit_sender, receiver) = mpsc::channel();
    let stop_sender = exit_sender.clone();
    thread::spawn(move || {
        wait_for_stop_request();
        stop_sender.send(None)
    });
    let client_waiter = thread::spawn(move || {
        let exit_code = client.wait().ok().and_then(|status| status.code());
        exit_sender.send(exit_code)
    });

    let status = receiver.recv()?;
    // Closing its input makes the container's init script kill the command.
    drop(container_input);

    // The container may not have been created yet, so keep removing it until the client exits.
    while status.is_none() && !client_waiter.is_finished() {
        remove_container(container, name);
        thread::sleep(REMOVAL_RETRY_INTERVAL);
    }
    // If the engine itself failed, it may have left the container behind in spite of `--rm`.
    if status != Some(0) {
        remove_container(container, name);
    }
    Ok(status)
}

/// Removes the container `name`. A failure is ignored, because it is usually gone already.
fn remove_container(container: &ContainerBackend, name: &str) {
    let mut command = client_command(container);
    command.args(["rm", "--force", "--volumes"]);
    if container.engine == Engine::Podman {
        // Podman would otherwise give the container some seconds to stop by itself.
        command.arg("--time=0");
    }
    let _ = command.arg(name).output();
}

fn client_command(container: &ContainerBackend) -> Command {
    let mut command = bare_command(&container.program);
    command.envs(&container.variables).arg("--log-level=error");
    command
}
