//! Sets projects up and runs their tests in the sandbox, on the base, before and after trees.
//!
//! A [`Testbed`] holds the state, and the functions exported here act on it. The usual order is
//! [`add_projects`], [`set_up`], [`take_baselines`] and [`measure()`]. This module runs the tests.
//! `evidence` decides which ones to run, and what their results mean.

mod affected;
mod baseline;
mod best_setup;
mod checkers;
mod checks;
mod command;
mod cross_check;
mod drop_tests;
mod generators;
mod grade;
mod hunks;
mod idle_steps;
mod install;
mod install_commands;
mod installation;
mod manifests;
mod measure;
mod mentions;
mod merge_manifests;
mod named_files;
mod outage;
mod patched_setup;
mod plan_setup;
mod progress;
mod project;
mod provenance;
mod quick_tests;
mod recipe_report;
mod related_tests;
mod run_suite;
mod setup;
mod setup_choices;
mod split_patch;
mod state;
mod steps;
mod stored_evidence;
mod strength;
mod test_data;
mod test_lines;
mod test_names;
mod test_process;
mod tree_run;
mod trial;
mod untested_projects;

pub use baseline::check_baselines;
pub use best_setup::{take_baselines, take_fresh_baselines};
pub use checkers::run_checker;
pub use checks::observe_checks_of_draft;
pub use command::run_command;
pub use cross_check::passes_tests_of;
pub use drop_tests::drop_broken_tests;
pub use grade::{Grade, ReferenceFix, grade_against_reference};
pub use hunks::check_hunks;
pub use measure::{empty_evidence, measure};
pub use patched_setup::install_new_dependencies;
pub use progress::TestbedProgress;
pub use quick_tests::{baseline_of, run_tests};
pub use recipe_report::{ProjectRecipe, project_recipes, recipe_note};
pub use setup::{add_projects, set_up};
pub use split_patch::FileRoleOverrides;
pub use state::{TestFinder, Testbed, TestbedOptions};
pub use stored_evidence::{EvidenceRequest, recall_evidence, store_evidence};
pub use strength::{StrengthRequest, measure_strength};
pub use test_lines::add_test_lines;
pub use trial::{TrialFile, check_is_test_file, run_trial, run_trial_with_patch};
