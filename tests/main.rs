//! These tests drive the real executable, with real plugins, git and test runners. Only the model
//! and GitHub are fakes, which listen on loopback.
//!
//! Most tests start from a `World`: a temporary machine with a clone of a small Python project,
//! whose `add` function subtracts. The test gives the fake model a script of answers, runs a
//! command, and checks what came of it. `support/` holds those pieces.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::disallowed_methods)]

mod agents;
mod attempts;
mod bad_input;
mod budget;
mod changes;
mod checks;
mod ci;
mod container;
mod context;
mod conventions;
mod demo;
mod doctor;
mod edits;
mod emulated_github;
mod eval;
mod evidence;
mod fake_program;
mod faults;
#[cfg(feature = "fleet")]
mod fleet;
mod follow_up;
mod github;
mod github_access;
mod house_rules;
mod interruption;
mod languages;
mod manual;
mod models;
mod output;
mod plugins;
mod private_copy;
mod project_settings;
mod publishing;
mod recipes;
mod released;
mod repository_rules;
mod runs;
mod sandbox;
mod saved_files;
mod semantic;
mod server;
mod settings;
mod setup;
mod skills;
mod snapshots;
mod speed;
mod stages;
mod strength;
mod support;
mod traces;
mod trees;
mod verify;
