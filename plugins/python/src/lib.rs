//! What the pytest and unittest runners share: finding projects, set-up, telling tests from code,
//! and the report format that their helper scripts write.

mod classify;
mod commands;
mod report;
mod survey;

pub use classify::classify;
pub use commands::{invoke, prepare};
pub use report::parse;
pub use survey::{Survey, survey};
