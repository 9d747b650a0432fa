//! Ranks a tree's files by how likely it is that the fix for an issue belongs in them.
//!
//! A file's score is a weighted sum of signals. A signal is one kind of evidence, expressed as a
//! number between 0 and about 1, such as how well the file's words match the issue or whether it
//! appears in a stack trace. `signals` lists them all with their weights. Those that compare a text
//! with the issue use BM25, which `bm25` explains.
//!
//! Parsing is slow, so there are two passes. The first scores every file by its cached terms, its
//! path and its history. The second parses only the best few, and adds the signals that need an
//! outline. Start reading at `ranker`.
//!
//! Throughout this module, a `file_index` is a position in the list of files that is being ranked.

mod analysis;
mod bm25;
mod candidates;
mod contents;
mod history;
mod issue_parts;
mod meaning;
mod mentions;
mod names;
mod query;
mod ranker;
mod score_table;
mod second_pass;
mod signals;
mod suitable_tests;

pub use analysis::{FileAnalysis, RankedFile};
pub use ranker::{Ranker, order_by_words};
pub use suitable_tests::TestFile;
