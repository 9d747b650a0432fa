//! Tests the private copy of the repository in which the model works.

mod isolation;
mod patch_contents;
mod submodules;
