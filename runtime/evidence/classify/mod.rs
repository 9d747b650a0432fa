//! The rules that sort a project's tests into classes.
//!
//! | A test that                        | May be                            | Decided in   |
//! |------------------------------------|-----------------------------------|--------------|
//! | passes on after, fails on before   | fixed, flaky or broken            | `fixed.rs`   |
//! | fails on after                     | broken, already failing or flaky  | `blame.rs`   |
//! | fails on after under another id    | already failing                   | `moved.rs`   |
//! | does not build on after            | broken or already failing         | `unbuilt.rs` |
//! | passed on base                     | lost or changed                   | `lost.rs`    |
//! | the patch adds, and has no result  | not run                           | `not_run.rs` |
//!
//! The first two need repeats. Each answers with a [`Step`], which is either its decision or the
//! run that it needs, so one rule both chooses the runs and reads them. Both ask `load.rs`
//! before they blame the patch for a failure that was seen only beside another run.

mod blame;
mod fixed;
mod load;
mod lost;
mod moved;
mod not_run;
mod step;
mod unbuilt;

pub(super) use blame::blame_failures;
pub(super) use fixed::{FixOutcome, STEADY_RUN_COUNT, fix_outcomes};
pub(super) use moved::may_mistake_break_for_move;
pub(super) use step::{Need, Step};

use super::comparison::Comparison;
use super::findings::Findings;

/// Sorts the tests of one project into classes, once all of its runs have been made.
///
/// A test that passes on every tree is in no class. A test can also be in two: one whose
/// expectation was corrected together with the code is both fixed and changed.
pub(super) fn classify(comparison: &Comparison) -> Findings {
    let mut findings = Findings::default();
    unbuilt::add_build_failures(comparison, &mut findings);
    blame::add_failures(comparison, &mut findings);
    fixed::add_fixes(comparison, &mut findings);
    lost::add_losses(comparison, &mut findings);
    findings.not_run = not_run::find_not_run(comparison);
    findings.patch_tests_run = not_run::count_patch_tests_run(comparison);
    findings
}
