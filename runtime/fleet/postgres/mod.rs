//! Uses PostgreSQL as the database of the ledger, as the archive of runs, as a cache, and as the
//! store of vectors.
//!
//! `../schema-1.sql` defines the tables of the archive and the cache.

mod archive;
mod cache;
mod connect;
mod database;
mod json;
mod retention;
mod session;
mod vectors;
mod writer;

pub use archive::PostgresArchive;
pub use database::Postgres;
pub use retention::prune_regularly;
pub use vectors::PostgresVectors;
