//! Chooses the sandbox for a command.

use anyhow::Result;

use crate::run::{Event, RunRepository, Session};
use crate::sandbox::{Sandbox, address_space_limit};

/// Finds a sandbox that works, and tells the user what the command will work with.
///
/// `model` describes the models in use, and is only shown.
pub fn start_sandbox(
    session: Session,
    repository: &RunRepository,
    model: Option<String>,
) -> Result<Sandbox> {
    let (sandbox, fallback_reasons) =
        Sandbox::probe(&session.settings.sandbox, &session.network.interrupt)?;
    for reason in fallback_reasons {
        session.warn(format!("Using the {} sandbox ({reason}).", sandbox.name()));
    }
    if sandbox.name() == "none" {
        session.warn(
            "There is no sandbox: the repository's code and the model's commands can reach all \
             that you can.",
        );
    }
    if let Some(bytes) = address_space_limit() {
        session.warn(format!(
            "`ulimit -v` limits the address space to {} MiB, also for the repository's commands. \
             Some toolchains reserve more than they use, and may fail to start.",
            bytes >> 20
        ));
    }

    let commit = repository.base.to_string();
    session.emit(Event::Ready {
        repository: repository.name(),
        base: format!("{} at {commit:.10}", repository.base_name),
        model,
        sandbox: sandbox.name().into(),
    });
    Ok(sandbox)
}
