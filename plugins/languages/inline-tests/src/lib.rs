//! Finds the tests that are written among the code, such as doctests and nested test modules.
//!
//! If an edit to such a test counted as part of the fix, changing only what a failing test expects
//! would look like fixing it. Each module here gives the role of a changed file in one language.
//! They share a crate because the `command` runner can meet any language.

pub mod c;
pub mod cmake;
mod halves;
pub mod javascript;
pub mod make;
mod project_facts;
pub mod python;
pub mod rust;
mod syntax_nodes;

pub use patchproof_sdk::roles::text_of;
pub use project_facts::ProjectFacts;
