//! Drives the whole judgement with made-up projects, whose true behaviour is known.
//!
//! `world.rs` describes such a project and its patch, `generate.rs` makes one from a seed, and
//! `runner.rs` answers requests for test runs. `properties.rs` says what must hold in every world.

mod early_runs;
mod flakiness;
mod generate;
mod properties;
mod runner;
mod world;
