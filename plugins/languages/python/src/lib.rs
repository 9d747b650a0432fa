//! What the Python runners share: finding projects, set-up, and telling tests from code.

mod classify;
mod commands;
mod survey;

pub use classify::classify;
pub use commands::{invoke, prepare};
pub use survey::{Survey, survey};
