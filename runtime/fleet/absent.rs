//! Stands in for this module in a build without the `fleet` feature, which ignores a fleet's variables.

use anyhow::Result;

use crate::config::Settings;
use crate::dispatch::{Dispatcher, Launcher};
use crate::failure::Kind;
use crate::network::Network;
use crate::store::ledger::Ledger;

const HINT: &str = "Install Patchproof with `--features fleet`.";

fn absent() -> anyhow::Error {
    Kind::Usage.error("this build cannot be part of a fleet", HINT)
}

pub fn attach_cache(_: &mut Settings) {}

pub fn attach_database(_: &mut Settings, _: &Network, _turn: i64) -> Result<Option<Ledger>> {
    Ok(None)
}

pub fn dispatcher(settings: &Settings, _: &Network) -> Result<Option<Dispatcher>> {
    if settings.fleet.temporal.is_some() {
        tracing::warn!("TEMPORAL_ADDRESS is ignored, and runs are done on this machine. {HINT}");
    }
    Ok(None)
}

pub fn work(_: Settings, _: &Network, _: Launcher, _queue: &str, _slots: usize) -> Result<()> {
    Err(absent())
}

pub fn services(_: &Settings) -> Vec<&'static str> {
    Vec::new()
}

pub fn check(_service: &str, _: &Settings, _: &Network) -> Result<String> {
    Err(absent())
}
