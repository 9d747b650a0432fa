//! Tests that drive the real executable, with real components, git and test runners. Only the
//! model and GitHub are fakes, on loopback.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::disallowed_methods)]

mod bad_input;
mod context;
mod demo;
mod doctor;
mod edits;
mod emulated_github;
mod evidence;
mod github;
mod graph;
mod house_rules;
mod interruption;
mod languages;
mod models;
mod output;
mod plugins;
mod private_copy;
mod project_settings;
mod publishing;
mod sandbox;
mod settings;
mod setup;
mod skills;
mod support;
mod verify;
