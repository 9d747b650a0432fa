//! Sets projects up and runs their tests in the sandbox, on the base, before and after trees.
//!
//! A [`Testbed`] holds the state, and the functions exported here act on it. The usual order is
//! [`set_up`], [`take_baselines`] and [`measure()`]. This module runs the tests. `evidence` decides
//! which ones to run, and what their results mean.

mod affected;
mod baseline;
mod checkers;
mod command;
mod cross_check;
mod dated_dependencies;
mod drop_tests;
mod generators;
mod grade;
mod hunks;
mod install;
mod installation;
mod manifests;
mod measure;
mod mentions;
mod merge_manifests;
mod outage;
mod patched_setup;
mod progress;
mod project;
mod quick_tests;
mod run_suite;
mod setup;
mod split_patch;
mod state;
mod steps;
mod test_data;
mod test_names;
mod test_process;
mod tree_run;
mod untested_projects;

pub use baseline::{check_baselines, take_baselines, take_fresh_baselines};
pub use checkers::run_checker;
pub use command::{command_variables, run_command};
pub use cross_check::passes_tests_of;
pub use drop_tests::drop_broken_tests;
pub use grade::{Grade, ReferenceFix, grade_against_reference};
pub use hunks::check_hunks;
pub use measure::{empty_evidence, measure};
pub use patched_setup::install_new_dependencies;
pub use progress::TestbedProgress;
pub use quick_tests::run_tests;
pub use setup::set_up;
pub use split_patch::FileRoleOverrides;
pub use state::{Testbed, TestbedOptions};
