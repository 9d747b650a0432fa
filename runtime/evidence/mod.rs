//! Decides what the test results of a patch prove. `docs/evidence.md` defines the terms.
//!
//! This module is pure: it touches no file, process or clock. `testbed` runs the tests and hands
//! the results over, and they then pass through three steps:
//!
//! 1. [`Observations`] holds the results of one project's test runs, one [`Suite`] for each run.
//! 2. [`classify()`] sorts the tests into fixed, broken, lost and the other classes. The findings
//!    of all projects are joined into one [`Evidence`].
//! 3. [`verdict()`] turns the evidence into `verified`, `unverified` or `failed`.

mod base_health;
mod classify;
mod findings;
mod observations;
mod patch;
mod report;
mod similarity;
mod suite;
mod suite_report;
#[cfg(test)]
mod tests;
mod verdict;

pub use base_health::{fatal_build_failure, is_base_healthy};
pub use classify::{classify, find_fixes, fix_candidates, flaky_suspects, regressions_to_repeat};
pub use findings::{AfterRun, Evidence, Finding, Hunk};
pub use observations::{FixSearch, Observations, TreeKind};
pub use patch::{PatchFacts, TestFile};
pub use report::{caveats, report_text};
pub use similarity::words;
pub use suite::{BuildFailure, Case, CaseStatus, Counts, Suite};
pub use suite_report::suite_text;
pub use verdict::{Verdict, verdict};
