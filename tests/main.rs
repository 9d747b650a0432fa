//! Tests that drive the real executable, with real components, git and test runners. Only the
//! model and GitHub are fakes, on loopback.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::disallowed_methods)]

mod action;
mod attempts;
mod bad_input;
mod budget;
mod container;
mod context;
mod conventions;
mod demo;
mod doctor;
mod edits;
mod emulated_github;
mod eval;
mod evidence;
mod faults;
#[cfg(feature = "fleet")]
mod fleet;
mod follow_up;
mod github;
mod github_access;
mod graph;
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
mod released;
mod runs;
mod sandbox;
mod saved_files;
mod server;
mod settings;
mod setup;
mod skills;
mod support;
mod traces;
mod verify;
