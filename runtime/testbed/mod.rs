//! Sets projects up, and runs their tests on the base, before and after trees.

mod baseline;
mod bench;
mod cross;
mod drop_tests;
pub mod hunks;
mod judge;
mod measure;
mod project;
mod rerun;
mod setup;
mod split;
mod trial;

use crate::evidence::{Evidence, Suite, findings, suite};
pub use bench::{Options, Progress, Testbed, environment};
pub use judge::{Grade, Reference};
pub use split::Overrides;
