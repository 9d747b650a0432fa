//! Tests of semantic search, with a fake embedding server, a real one, and a real pgvector.

mod failures;
mod fake_embedder;
mod indexing;
#[cfg(feature = "fleet")]
mod pgvector;
mod project;
mod ranking;
mod real_server;
mod runs;
