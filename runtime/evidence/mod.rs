//! Runs a patch's tests on the base, before and after trees, and says what that proves.
//! `docs/evidence.md` defines the terms.

mod baseline;
mod bench;
mod cross;
mod drop_tests;
mod findings;
mod hunks;
mod judge;
mod measure;
mod project;
mod report;
mod rerun;
mod setup;
mod split;
mod suite;
mod trial;

pub use bench::{Bench, Options, Progress, environment};
pub use findings::{Evidence, Verdict};
pub use judge::{Judgement, Reference};
pub use split::Overrides;
pub use suite::{Counts, Suite};
