//! Bindings and helpers for writing Patchproof plugins. The files in `wit/` document each call.
//!
//! To write a plugin, implement a world's `Guest` trait for a type of yours, pass that type to the
//! world's macro, and build a `cdylib` for `wasm32-wasip2`.
//!
//! | World | Implement | Export with |
//! |---|---|---|
//! | `runner` | [`runner::Guest`] | [`export_runner!`] |
//! | `context` | [`extractor::Guest`] | [`export_extractor!`] |
//! | `mutation-source`, beside `context` | [`mutations::Guest`] | [`export_mutations!`] |
//! | `tool` | [`tool::Guest`] | [`export_tool!`] |
//! | `tree-support`, beside `runner` | [`trees::Guest`] | [`export_trees!`] |
//! | `recipe-source`, alone or beside `runner` | [`recipes::Guest`] | [`export_recipes!`] |
//! | `check-source`, beside `recipe-source` | [`checks::Guest`] | [`export_checks!`] |
//!
//! The other modules do the work that most plugins need:
//!
//! - A runner builds commands with [`script`], tells tests from code with [`roles`] and
//!   [`outline`], and reads results with [`junit`], [`tap`], [`events`] and [`report`]. It explains
//!   failures with [`cause`] and [`outside_tests`], and compares dependencies with [`manifest`].
//! - A runner for JavaScript or TypeScript gets its whole set-up from [`npm`].
//! - An extractor outlines files with [`tags`] and describes the project with [`facts`]. It finds
//!   mutations with [`mutate`], and literals with [`literals`].
//! - A tool asks the host for things through [`run`], [`edit`] and [`process`].
//! - Every plugin may use [`repo`], [`path`], [`syntax`] and [`log`], and its unit tests may use
//!   [`testing`].

#![warn(missing_docs)]

// The export macros expand to paths in these modules, so they must be public.
#[doc(hidden)]
pub mod bindings;
#[doc(hidden)]
pub mod checks_bindings;
#[doc(hidden)]
pub mod context_bindings;
#[doc(hidden)]
pub mod mutations_bindings;
#[doc(hidden)]
pub mod recipes_bindings;
#[doc(hidden)]
pub mod tool_bindings;
#[doc(hidden)]
pub mod trees_bindings;

// Unit tests run as native code, where there is no host to call.
#[cfg_attr(not(target_family = "wasm"), path = "fake_host.rs")]
mod host;

mod captures;
mod colour;

pub mod cause;
pub mod events;
pub mod facts;
pub mod junit;
pub mod literals;
pub mod manifest;
pub mod mutate;
pub mod npm;
pub mod outline;
pub mod outside_tests;
pub mod path;
pub mod repo;
pub mod report;
pub mod roles;
pub mod script;
pub mod tags;
pub mod tap;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

/// Exports a type that implements [`runner::Guest`] as the component's runner.
pub use bindings::export_runner;
/// Exports a type that implements [`checks::Guest`] beside the component's source of recipes.
pub use checks_bindings::export_checks;
/// Exports a type that implements [`extractor::Guest`] as the component's extractor.
pub use context_bindings::export_extractor;
/// Exports a type that implements [`mutations::Guest`] beside the component's extractor.
pub use mutations_bindings::export_mutations;
/// Exports a type that implements [`recipes::Guest`] as the component's source of recipes.
pub use recipes_bindings::export_recipes;
/// Exports a type that implements [`tool::Guest`] as the component's tools.
pub use tool_bindings::export_tool;
/// Exports a type that implements [`trees::Guest`] beside the component's runner.
pub use trees_bindings::export_trees;

/// The trait that a runner implements, with the types that it exchanges with the host.
pub use bindings::exports::patchproof::skill::tests as runner;
/// The trait with which a plugin finds a project's format, lint and type checks.
pub use checks_bindings::exports::patchproof::skill::checks;
/// The trait that an extractor implements, with the types that it exchanges with the host.
pub use context_bindings::exports::patchproof::skill::extractor;
/// The trait with which an extractor proposes mutations and lists literals.
pub use mutations_bindings::exports::patchproof::skill::mutations;
/// The trait with which a plugin reads how a repository wants to be set up and tested.
pub use recipes_bindings::exports::patchproof::skill::recipes;
/// The trait that a tool plugin implements, with the types that it exchanges with the host.
pub use tool_bindings::exports::patchproof::skill::tools as tool;
/// The trait with which a runner gives each tree its own dependencies, generated files and builds.
pub use trees_bindings::exports::patchproof::skill::trees;

pub use host::{edit, log, process, run, syntax};
