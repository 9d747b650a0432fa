//! Computes a file's new bytes from an edit, without touching the disk.
//!
//! Nothing outside the edit changes, whatever the file's encoding is, and new lines get the same
//! line ends as their neighbours.

mod apply;
mod indentation;
mod lines;
mod look_alikes;
mod matching;
mod nearest;
mod placeholder;
#[cfg(test)]
mod tests;

pub use apply::{EditedFile, replace, replace_all, rewrite};
