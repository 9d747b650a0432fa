//! Tests how each of a project's tests is classed, and which verdict follows.
//!
//! The review approves the patches in these tests, so the measurement alone decides.

mod check;
mod data_files;
mod edited_tests;
mod fixes;
mod moved_tests;
mod other_projects;
mod stored_observations;
mod unfinished_suites;
mod unreliable_tests;
