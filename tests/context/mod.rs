//! Tests of finding the code for an issue: `locate`, its index, the extractors, and what the model
//! is told about the project.

mod briefing;
mod extractors;
mod index;
mod locate;
pub mod locate_command;
mod tools;
