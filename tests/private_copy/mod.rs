//! Tests the private copy of the repository in which the model works.

mod isolation;
mod moves;
mod patch_contents;
mod submodules;
