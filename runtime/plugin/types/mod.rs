//! The values that pass between the host and its plugins, as plain Rust types.
//!
//! They follow the records in `wit/`, but belong to no one version of it. Unless a field says
//! otherwise, a path is relative to the repository's root and uses `/`.

pub mod checks;
pub mod extractor;
pub mod mutations;
pub mod recipes;
pub mod runner;
pub mod syntax;
pub mod tool;
pub mod trees;
