//! One file for each stage. `Stage` says what each does, and `route.rs` in which order they run.

pub mod challenge;
pub mod drop_tests;
pub mod execute_step;
pub mod load_context;
pub mod plan;
pub mod preflight;
pub mod publish;
pub mod read_issue;
pub mod reflect;
pub mod review;
mod strength;
pub mod test;
pub mod test_with_challenge;
