//! A plugin that misbehaves on request, so that the host's tests can check its limits.
//!
//! One component implements all three worlds. Each module says how a test tells it what to do.

mod extractor;
mod instruction;
mod runner;
mod tool;
