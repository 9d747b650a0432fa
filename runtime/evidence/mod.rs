//! What the test results of a patch prove. `docs/evidence.md` defines the terms.

pub mod findings;
mod report;
pub mod suite;

pub use findings::{Evidence, Finding, Verdict};
pub use suite::{Counts, Suite};
