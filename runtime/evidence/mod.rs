//! Decides which tests to run for a patch, and what their results prove. `docs/evidence.md` defines
//! the terms.
//!
//! This module is pure: it touches no file, process or clock.
//!
//! 1. [`next_runs()`] looks at a project's [`Observations`] and asks for the runs that are still
//!    missing. `testbed` makes them and adds their results, until nothing more is asked for.
//!    [`likely_runs()`] tells which of them can be made early, beside another.
//! 2. [`judge()`] sorts the tests of all projects into fixed, broken, lost and the other classes,
//!    which gives the [`Evidence`].
//! 3. [`verdict()`] turns the evidence into `verified`, `unverified` or `failed`.
//! 4. For `verify`, [`RequirementResult`] says whether that is enough for the repository.

mod align;
mod base_health;
mod cached_base;
mod cause;
mod challenge;
mod change_kind;
mod check_runs;
mod checks;
mod classify;
mod comparison;
mod findings;
mod forecast;
mod full_runs;
mod further_suites;
mod judge;
mod later_run;
mod moved_across;
mod next_runs;
mod observations;
mod patch;
mod provenance;
mod renames;
mod report;
mod request;
mod requirement;
mod similarity;
mod strength;
mod suite;
mod suite_report;
#[cfg(test)]
mod tests;
mod verdict;

pub use base_health::is_base_healthy;
pub use challenge::ChallengeResult;
pub use check_runs::{CheckObservations, CheckRun, CheckStatus, OldRulesRun};
pub use checks::{check_feedback, is_check, new_check_messages};
pub use findings::{Evidence, Finding, Hunk};
pub use forecast::likely_runs;
pub use judge::judge;
pub use next_runs::next_runs;
pub use observations::{Conditions, Measurement, Observations, ProjectId, TestRun};
pub use patch::{PatchFacts, TestFile};
pub use provenance::{ProjectProvenance, Provenance, TreeIds};
pub use report::{caveats, report_text, strength_totals};
pub use request::{Purpose, RunRequest, TestSelection, TreeKind};
pub use requirement::{Requirement, RequirementResult, RequirementSource};
pub use similarity::words;
pub use strength::{Echo, Mutant};
pub use suite::{BuildFailure, Case, CaseStatus, Counts, Suite};
pub use suite_report::suite_text;
pub use verdict::{Verdict, objection, verdict};
