//! Takes the place of `mod.rs` in a build without the `fleet` feature.
//!
//! It has the same functions, which `mod.rs` documents. They ignore a fleet's variables, and fail
//! if the user asks for something that only a fleet can do.

use anyhow::Result;

use crate::config::Settings;
use crate::dispatch::{Dispatcher, Launcher};
use crate::failure::FailureKind;
use crate::network::Network;
use crate::store::ledger::Ledger;

const HINT: &str = "Install Patchproof with `--features fleet`.";

pub fn attach_cache(_settings: &mut Settings) {}

pub fn attach_vectors(_settings: &mut Settings, _network: &Network) {}

pub fn attach_database(
    _settings: &mut Settings,
    _network: &Network,
    _turn: i64,
) -> Result<Option<Ledger>> {
    Ok(None)
}

pub fn start_pruning(_settings: &Settings, _network: &Network) -> Result<()> {
    Ok(())
}

pub fn dispatcher(settings: &Settings, _network: &Network) -> Result<Option<Dispatcher>> {
    if settings.fleet.temporal_address.is_some() {
        tracing::warn!("TEMPORAL_ADDRESS is ignored, and runs are done on this machine. {HINT}");
    }
    Ok(None)
}

pub fn run_worker(
    _settings: Settings,
    _network: &Network,
    _launcher: Launcher,
    _task_queue: &str,
    _slots: usize,
) -> Result<()> {
    Err(missing_feature_error())
}

pub fn configured_services(_settings: &Settings) -> Vec<&'static str> {
    Vec::new()
}

pub fn check_service(_service: &str, _settings: &Settings, _network: &Network) -> Result<String> {
    Err(missing_feature_error())
}

fn missing_feature_error() -> anyhow::Error {
    FailureKind::Usage.error("this build cannot be part of a fleet", HINT)
}
