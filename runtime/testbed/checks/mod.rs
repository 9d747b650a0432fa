//! Runs the projects' format, lint and type checks. `evidence` decides what their results mean.

mod observe;
mod rule_files;
mod run_check;

pub(super) use observe::observe_checks;
pub use observe::observe_checks_of_draft;
