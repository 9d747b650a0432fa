//! Compares the tests that a command's arguments select with those that run without arguments.

pub mod cargo;
pub mod groups;
mod kind;
pub mod pytest;
pub mod switches;

pub use kind::Selection;
