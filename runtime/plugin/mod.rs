//! The plugin host: it compiles WebAssembly components, gives them their imports, and holds each
//! call to its limits. No other module names wasmtime.
//!
//! The rest of the program loads a [`Runner`], an [`Extractor`] or a [`Tool`], and talks to it in
//! the plain Rust types of [`types`]. Each served version of the WIT package has a folder, such as
//! `v0_1`, that holds its generated bindings and converts them to and from those types. The table
//! in `versions.rs` decides which folder serves a component, and says how to add one.

mod adapter;
mod call;
mod call_state;
mod effects;
mod engine;
mod extractor;
mod grammars;
mod limits;
mod loader;
mod recipe_reader;
mod runner;
mod syntax;
#[cfg(test)]
mod tests;
mod tool;
pub mod types;
mod v0_1;
mod v0_2;
mod versions;

pub use effects::{Effect, EffectResult};
pub use engine::Engine;
pub use extractor::Extractor;
pub use grammars::Grammar;
pub use limits::Limits;
pub use recipe_reader::RecipeReader;
pub use runner::Runner;
pub use syntax::first_syntax_error;
pub use tool::Tool;
