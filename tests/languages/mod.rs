//! Tests of every test runner against its real tool, mostly on a project whose `add` subtracts.

mod cargo_features;
mod command;
mod compiled;
mod dependencies;
mod inline_tests;
mod interpreted;
mod javascript;
mod javascript_suites;
mod outside_tests;
mod python;
mod sample;
pub mod toolchains;
mod workspaces;
