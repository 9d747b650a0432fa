//! Runs a patch's tests on the base, before and after trees, and says what that proves.
//! `docs/evidence.md` defines the terms.

mod bench;
mod drop_tests;
mod findings;
mod measure;
mod report;
mod rerun;
mod setup;
mod split;
mod suite;

pub use bench::{Bench, Progress};
pub use findings::{Evidence, Verdict};
pub use split::Overrides;
pub use suite::Counts;
