//! Writes `checkpoint.json`, and reads it back in any released version of the format.

use anyhow::Result;
use serde_json::Value;

use super::v1;
use crate::config::{Flags, Settings};
use crate::failure::FailureKind;
use crate::run::request::Request;
use crate::run::state::State;
use crate::secret::Redactor;
use crate::store::{Journal, SharedArchive, StoredRun};

const CHECKPOINT_FILE: &str = "checkpoint.json";

/// A run that was read from its checkpoint. No other process can work on it while this exists.
pub struct StoppedRun {
    /// The flags that the run was started with.
    pub flags: Flags,
    pub request: Request,
    pub state: State,
    /// The GitHub server that the run was started for.
    pub server_url: String,
    pub journal: Journal,
    /// Whether a person has opened the run from the command line.
    pub by_command_line: bool,
}

impl StoppedRun {
    /// Locks the run `run_id`, and reads its checkpoint.
    pub fn open(runs: &SharedArchive, run_id: &str, redactor: &Redactor) -> Result<Self> {
        let journal = Journal::open(runs, run_id, redactor)?;
        let Some(bytes) = runs.read_file(run_id, CHECKPOINT_FILE)? else {
            return Err(FailureKind::Usage.error(
                format!("run {run_id} has nothing to go on from"),
                "Run its command again.",
            ));
        };
        let checkpoint = parse_and_migrate(&bytes, run_id)?;
        Ok(Self {
            flags: checkpoint.flags,
            state: checkpoint.state.into_state(&checkpoint.request),
            request: checkpoint.request,
            server_url: checkpoint.server_url,
            journal,
            by_command_line: false,
        })
    }
}

/// Whether the run can be opened as a [`StoppedRun`].
pub fn has_checkpoint(stored: &StoredRun) -> Result<bool> {
    Ok(stored.read_file(CHECKPOINT_FILE)?.is_some())
}

/// Reads a checkpoint of any released version, and returns it in the newest.
///
/// A new version gets a file beside `v1.rs`, and each older arm here converts to it.
fn parse_and_migrate(bytes: &[u8], run_id: &str) -> Result<v1::Checkpoint> {
    let damaged = |error| {
        FailureKind::External.error(
            format!("run {run_id} is damaged: {error}"),
            "Its patch.diff may still apply. Start a new run.",
        )
    };
    let json: Value = serde_json::from_slice(bytes).map_err(damaged)?;
    match json["version"].as_u64() {
        Some(v1::VERSION) => serde_json::from_value(json).map_err(damaged),
        _ => Err(FailureKind::Usage.error(
            format!(
                "run {run_id} has version {}, and this Patchproof reads {}",
                json["version"],
                v1::VERSION
            ),
            "Upgrade Patchproof.",
        )),
    }
}

/// Replaces the run's checkpoint. Credentials are masked in it.
pub fn write(
    journal: &Journal,
    settings: &Settings,
    request: &Request,
    state: &State,
) -> Result<()> {
    let checkpoint = v1::Checkpoint {
        version: v1::VERSION,
        server_url: settings.github.server_url.clone(),
        flags: flags_with_models(settings),
        request: request.clone(),
        state: v1::StoredState::from(state.clone()),
    };
    let json = serde_json::to_string(&checkpoint)?;
    journal.write_file(CHECKPOINT_FILE, settings.redactor.redact(&json).as_bytes())?;
    Ok(())
}

/// Names the models and their effort in the flags, so that a resumed run keeps them.
fn flags_with_models(settings: &Settings) -> Flags {
    let mut flags = settings.flags.clone();
    if let Ok(endpoint) = &settings.model {
        flags.model.get_or_insert_with(|| endpoint.name());
        flags.reasoning_effort = endpoint.reasoning_effort;
    }
    if let Some(Ok(endpoint)) = &settings.review_model {
        flags.review_model.get_or_insert_with(|| endpoint.name());
    }
    flags
}
