//! Tests of semantic search, with a fake embedding server, a real one, and a real pgvector.

mod failures;
pub mod fake_embedder;
mod indexing;
#[cfg(feature = "fleet")]
mod pgvector;
pub mod project;
mod ranking;
mod real_server;
mod runs;
