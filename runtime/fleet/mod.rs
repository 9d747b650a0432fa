//! Spreads runs over many machines. Temporal assigns runs to workers, PostgreSQL stores them, and
//! Redis caches work that would otherwise be repeated. `docs/fleet.md` is the manual.
//!
//! A build without the `fleet` feature uses `absent.rs` instead of this file, so the two must have
//! the same public functions.

mod postgres;
mod redis_cache;
mod temporal;

use std::sync::Arc;

use anyhow::{Result, ensure};
use postgres::{Postgres, PostgresArchive, PostgresVectors};
use redis_cache::RedisCache;

use crate::config::Settings;
use crate::dispatch::{Dispatcher, Launcher, RunExecutor};
use crate::failure::FailureKind;
use crate::network::Network;
use crate::secret::Secret;
use crate::store::caches::Retention;
use crate::store::ledger::Ledger;
use crate::store::sql;

const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

/// Adds Redis to the settings' caches, if it is configured. This does not connect to it yet.
pub fn attach_cache(settings: &mut Settings) {
    if let Some(url) = &settings.fleet.redis_url {
        redact_credentials(settings, url);
        let cache = RedisCache::new(url.clone());
        settings.caches.add(Arc::new(cache), Retention::Short);
    }
}

/// Makes pgvector the settings' store of vectors, if it is configured. This does not connect to it yet.
pub fn attach_vectors(settings: &mut Settings, network: &Network) {
    if let Some(url) = settings.fleet.vectors_url.clone() {
        redact_credentials(settings, &url);
        let network = network.clone();
        settings.shared_vectors = Some(Box::new(move || {
            Ok(Box::new(PostgresVectors::open(&url, &network)?))
        }));
    }
}

/// Makes PostgreSQL the settings' storage for runs and one of their caches, if it is configured.
/// Returns the ledger that is in that database.
///
/// `turn` identifies the start of the run that this process will write to. A process that writes to
/// no run passes 0.
pub fn attach_database(
    settings: &mut Settings,
    network: &Network,
    turn: i64,
) -> Result<Option<Ledger>> {
    let Some(url) = &settings.fleet.database_url else {
        return Ok(None);
    };
    redact_credentials(settings, url);
    let database = Postgres::connect(url, network)?;
    sql::migrate(&database, "fleet", &MIGRATIONS)?;

    settings.runs = Arc::new(PostgresArchive {
        database: database.clone(),
        turn,
        taken_over: network.interrupt.clone(),
    });
    let cache = Arc::new(database.clone());
    settings.caches.add(cache, Retention::Durable);

    let ledger = Ledger::open(Box::new(database))?;
    Ok(Some(ledger))
}

/// Starts removing old runs from the database, if the settings have both that and a retention.
/// [`attach_database`] must have made its tables.
pub fn start_pruning(settings: &Settings, network: &Network) -> Result<()> {
    if let Some(url) = &settings.fleet.database_url
        && let Some(days) = settings.fleet.retention_days
    {
        // With a connection of its own, pruning keeps no request waiting.
        postgres::prune_regularly(Postgres::connect(url, network)?, days);
    }
    Ok(())
}

/// Returns a dispatcher that forwards queued runs to Temporal, if Temporal is configured.
pub fn dispatcher(settings: &Settings, network: &Network) -> Result<Option<Dispatcher>> {
    if settings.fleet.temporal_address.is_none() {
        return Ok(None);
    }
    ensure!(settings.fleet.database_url.is_some(), no_database_error());
    let client = temporal::connect(settings, network)?;
    Ok(Some(Box::new(move |executor, limits, queue_signal| {
        temporal::forward_commands(&client, executor, limits, queue_signal)
    })))
}

/// Executes runs from `task_queue`, up to `slots` at once, until the network's interrupt is raised.
pub fn run_worker(
    mut settings: Settings,
    network: &Network,
    launcher: Launcher,
    task_queue: &str,
    slots: usize,
) -> Result<()> {
    let client = temporal::connect(&settings, network)?;
    let ledger = attach_database(&mut settings, network, 0)?.ok_or_else(no_database_error)?;
    let executor = RunExecutor {
        settings,
        network: network.clone(),
        ledger,
        launcher,
    };
    temporal::run_worker(client, executor, task_queue, slots)
}

/// Lists the services that the settings have an address for.
pub fn configured_services(settings: &Settings) -> Vec<&'static str> {
    let mut names = Vec::new();
    if settings.fleet.temporal_address.is_some() {
        names.push("temporal");
    }
    if settings.fleet.database_url.is_some() {
        names.push("postgres");
    }
    if settings.fleet.redis_url.is_some() {
        names.push("redis");
    }
    names
}

/// Checks that a service can be used, without changing anything in it. Returns the line that
/// `doctor` shows. `service` is `temporal`, `postgres` or `redis`.
pub fn check_service(service: &str, settings: &Settings, network: &Network) -> Result<String> {
    let fleet = &settings.fleet;
    match service {
        "temporal" => temporal::check_connection(settings, network),
        "postgres" => {
            let url = fleet.database_url.as_ref().ok_or_else(no_database_error)?;
            Postgres::connect(url, network)?.check_privileges()
        }
        _ => {
            let url = fleet.redis_url.clone().ok_or_else(no_redis_error)?;
            RedisCache::new(url).ping()
        }
    }
}

/// Has the redactor hide `url`, if it may hold a password. The password is not hidden by itself,
/// because it may be a common word, and hiding that would damage prompts and patches.
fn redact_credentials(settings: &Settings, url: &Secret) {
    let text = url.expose();
    if text.contains('@') || text.contains("password") {
        settings.redactor.add(url);
    }
}

fn no_database_error() -> anyhow::Error {
    FailureKind::Usage.error(
        "a fleet needs PostgreSQL",
        "Set DATABASE_URL, as postgres://user:password@host/name.",
    )
}

fn no_redis_error() -> anyhow::Error {
    FailureKind::Usage.error("no Redis is named", "Set REDIS_URL, as redis://host:6379.")
}
