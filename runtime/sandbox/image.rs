//! Asks the container engine for images, from the host and before any container runs.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::backend::Backend;
use super::container::ContainerBackend;
use super::job::Job;
use super::launch;
use crate::failure::FailureKind;
use crate::network::Interrupt;
use crate::text;

/// This is long enough to pull a large image.
const ENGINE_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_REPLY_BYTES: usize = 300;

/// Fails unless the engine answers.
pub fn check_engine(container: &ContainerBackend, interrupt: &Interrupt) -> Result<()> {
    run_engine(container, &["version"], interrupt)?;
    Ok(())
}

/// Returns the id of the image `name`, after pulling it if it is missing.
///
/// Containers are started by id, so a tag that moves in the middle of a run changes nothing.
pub fn resolve_id(
    container: &ContainerBackend,
    name: &str,
    interrupt: &Interrupt,
) -> Result<String> {
    let image_id = inspect_or_pull(container, name, interrupt);
    // An interrupted pull must not be reported as a missing image.
    interrupt.check()?;

    image_id.map_err(|error| {
        FailureKind::External.error(
            format!("cannot get the image {name}: {error:#}"),
            "Pull it, or name another with --image.",
        )
    })
}

fn inspect_or_pull(
    container: &ContainerBackend,
    name: &str,
    interrupt: &Interrupt,
) -> Result<String> {
    let inspect = ["image", "inspect", "--format={{.Id}}", "--", name];
    if let Ok(image_id) = run_engine(container, &inspect, interrupt) {
        return Ok(image_id);
    }

    run_engine(container, &["pull", "--quiet", "--", name], interrupt)?;
    run_engine(container, &inspect, interrupt)
}

/// Runs the engine's client and returns the last line that it prints. If the client fails, that
/// line is the error.
fn run_engine(
    container: &ContainerBackend,
    arguments: &[&str],
    interrupt: &Interrupt,
) -> Result<String> {
    let program = container
        .program
        .to_str()
        .context("the engine's path is not text")?;
    let mut command = vec![program.to_owned(), "--log-level=error".to_owned()];
    command.extend(arguments.iter().copied().map(String::from));

    let job = Job {
        variables: container.variables.clone(),
        timeout: ENGINE_TIMEOUT,
        ..Job::internal(command)
    };
    let outcome = launch::run(&Backend::EngineClient, &job, interrupt)?;

    let last_line = outcome.output.trim().lines().last().unwrap_or_default();
    let reply = text::truncate(last_line, MAX_REPLY_BYTES);
    ensure!(outcome.status == Some(0), "{reply}");
    Ok(reply)
}
