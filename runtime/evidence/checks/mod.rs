//! Judges a patch by its projects' format, lint and type checks. `docs/checks.md` has the rules.

mod judge;
mod messages;
mod reading;
#[cfg(test)]
mod tests;

pub use judge::check_feedback;
pub(super) use judge::{add_checks, checks_line, is_check};
