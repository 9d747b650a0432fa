//! Supports a plugin's unit tests, which run as native code without a host.
//!
//! - [`repository`], [`commands`] and [`situation`] set what the fake host answers in this test.
//! - [`project`], [`settings`], [`places`] and [`output`] make arguments for a runner's calls.
//! - [`check_damage`] and [`check_lost_cases`] try a runner's parser on damaged reports.

mod fixtures;
mod parser_checks;

pub use fixtures::{
    commands, output, places, project, repository, settings, situation, tree_project,
};
pub use parser_checks::{check_damage, check_lost_cases};
