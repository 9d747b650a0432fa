//! Judges a patch by its projects' format, lint and type checks. `docs/checks.md` has the rules.

mod judge;
mod messages;
mod reading;
#[cfg(test)]
mod tests;

pub(super) use judge::{add_checks, checks_line};
pub use judge::{check_feedback, is_check, new_check_messages};
