//! Runs the projects' format, lint and type checks. `evidence` decides what their results mean.

mod observe;
mod rule_files;
mod run_check;

pub use observe::observe_checks_of_draft;
pub(super) use observe::{may_check_early, observe_checks};
