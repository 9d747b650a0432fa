//! Runs on many machines: Temporal hands them out, PostgreSQL holds them, and Redis spares repeated work.
//!
//! `docs/fleet.md` is the manual. `absent.rs` has the same functions for a build without the feature.

mod archive;
mod caches;
mod forwarder;
mod postgres;
mod temporal;
mod worker;
mod workflow;

use std::sync::Arc;

use anyhow::{Result, ensure};
use archive::SharedArchive;
use caches::Redis;
use postgres::Postgres;

use crate::config::Settings;
use crate::dispatch::{Dispatcher, Foreman, Launcher};
use crate::failure::FailureKind;
use crate::network::Network;
use crate::secret::Secret;
use crate::store::caches::Retention;
use crate::store::ledger::Ledger;
use crate::store::sql;

const SCHEMA: [&str; 1] = [include_str!("schema-1.sql")];

/// A password alone may be a common word, whose masking would mangle prompts and patches.
fn mask(settings: &Settings, url: &Secret) {
    if url.expose().contains('@') || url.expose().contains("password") {
        settings.redactor.add(url);
    }
}

/// It connects only when it is used.
pub fn attach_cache(settings: &mut Settings) {
    if let Some(url) = &settings.fleet.redis {
        mask(settings, url);
        settings
            .caches
            .add(Arc::new(Redis(url.clone())), Retention::Short);
    }
}

/// Has runs kept in PostgreSQL, if one is named, and gives its ledger. What this process writes belongs to `turn`.
pub fn attach_database(
    settings: &mut Settings,
    network: &Network,
    turn: i64,
) -> Result<Option<Ledger>> {
    let Some(url) = &settings.fleet.database else {
        return Ok(None);
    };
    mask(settings, url);
    let database = Postgres::connect(url, network)?;
    sql::migrate(&database, "fleet", &SCHEMA)?;
    settings.runs = Arc::new(SharedArchive {
        database: database.clone(),
        turn,
        superseded: network.interrupt.clone(),
    });
    settings
        .caches
        .add(Arc::new(database.clone()), Retention::Durable);
    Ledger::open(Box::new(database)).map(Some)
}

fn no_database() -> anyhow::Error {
    FailureKind::Usage.error(
        "a fleet needs PostgreSQL",
        "Set DATABASE_URL, as postgres://user:password@host/name.",
    )
}

/// One that hands runs to Temporal, if that is named.
pub fn dispatcher(settings: &Settings, network: &Network) -> Result<Option<Dispatcher>> {
    if settings.fleet.temporal.is_none() {
        return Ok(None);
    }
    ensure!(settings.fleet.database.is_some(), no_database());
    let client = temporal::connect(settings, network)?;
    Ok(Some(Box::new(move |foreman, allowance, bell| {
        forwarder::forward(&client, foreman, allowance, bell)
    })))
}

/// Does runs from `queue` until the network's interrupt is raised.
pub fn work(
    mut settings: Settings,
    network: &Network,
    launcher: Launcher,
    queue: &str,
    slots: usize,
) -> Result<()> {
    let client = temporal::connect(&settings, network)?;
    let ledger = attach_database(&mut settings, network, 0)?.ok_or_else(no_database)?;
    worker::work(
        client,
        Foreman {
            settings,
            network: network.clone(),
            ledger,
            launcher,
        },
        queue,
        slots,
    )
}

/// Those that the settings name.
pub fn services(Settings { fleet, .. }: &Settings) -> Vec<&'static str> {
    let all = [
        ("temporal", fleet.temporal.is_some()),
        ("postgres", fleet.database.is_some()),
        ("redis", fleet.redis.is_some()),
    ];
    all.into_iter()
        .filter_map(|(name, is_named)| is_named.then_some(name))
        .collect()
}

/// Changes nothing in the service.
pub fn check(service: &str, settings: &Settings, network: &Network) -> Result<String> {
    let no_redis =
        || FailureKind::Usage.error("no Redis is named", "Set REDIS_URL, as redis://host:6379.");
    match service {
        "temporal" => temporal::check(settings, network),
        "postgres" => Postgres::connect(
            settings.fleet.database.as_ref().ok_or_else(no_database)?,
            network,
        )?
        .check(),
        _ => Redis(settings.fleet.redis.clone().ok_or_else(no_redis)?).check(),
    }
}
