//! Finds the code that an issue is about, without a model, and describes the project to the model.
//!
//! This is a small search engine whose query is the issue:
//!
//! 1. `terms` turns any text into terms, which are normalised words.
//! 2. `index` caches the terms of each file, its outline, and the recent commits.
//! 3. `rank` scores every file against the issue, and picks the best passages of the best files.
//!    If the user has an embedding model, `semantic` adds how close each file is in meaning.
//! 4. `briefing` puts those passages (`map`), an overview of the project (`summary`) and the
//!    project's `instructions` into the model's first request.

mod briefing;
mod budget;
mod contributing;
mod index;
mod instructions;
mod map;
mod passages;
mod paths;
mod prose;
mod rank;
mod related_tests;
mod semantic;
mod summary;
mod terms;

pub use briefing::{Briefing, BriefingRequest, ProjectContext};
pub use index::{Definition, Document, Index, IndexedFile};
pub use paths::PathResolver;
pub use rank::{Ranker, order_by_words};
pub use related_tests::find_related_tests;
pub use semantic::{
    Allowance, Embedder, EmbeddingLimits, SemanticOptions, SemanticSearch, VectorCache,
};
