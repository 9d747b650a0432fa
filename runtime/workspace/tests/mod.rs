//! Compares what this module reads and writes with what the real `git` does.

mod branches;
mod clone;
mod conversions;
mod patches;
mod working_tree;
