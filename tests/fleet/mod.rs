//! Tests of the `fleet` feature, against real Temporal, PostgreSQL and Redis servers.

mod caches;
mod database;
mod services;
mod setup;
mod workflows;
