//! Tests of every test runner against its real tool, mostly on a project whose `add` subtracts.

mod command;
mod compiled;
mod dependencies;
mod interpreted;
mod javascript;
mod python;
mod sample;
pub mod toolchains;
