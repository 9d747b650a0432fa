//! Semantic search, which finds code that means what a query does, whatever its words.
//!
//! An embedding model turns a text into a vector, so that texts of like meaning get vectors that
//! point the same way. `passage_texts` chooses the texts of a file, `embedder` asks the model,
//! `search` compares the query with the cached vectors, and `indexing` adds some that are missing.

mod allowance;
mod embedder;
mod indexing;
mod options;
mod passage_texts;
mod search;
mod vector_cache;

pub use allowance::Allowance;
pub use embedder::Embedder;
pub use options::{EmbeddingLimits, SemanticOptions};
pub use search::{Comparison, SemanticSearch};
pub use vector_cache::VectorCache;
