//! The rules that sort a project's tests into classes. Each class is decided in one file:
//!
//! | Class                   | File         |
//! |-------------------------|--------------|
//! | fixed                   | `fixed.rs`   |
//! | broken, already failing | `broken.rs`  |
//! | flaky                   | `flaky.rs`   |
//! | lost, changed           | `lost.rs`    |
//! | not run                 | `not_run.rs` |
//!
//! Some rules need a test to be run several times. The other functions that are exported here tell
//! `testbed` which tests those are.

mod broken;
mod fixed;
mod flaky;
mod lost;
mod not_run;

pub use broken::regressions_to_repeat;
pub use fixed::{find_fixes, fix_candidates};
pub use flaky::flaky_suspects;

use super::findings::Findings;
use super::observations::Observations;

/// Sorts the tests of one project into classes, once all of its runs have been made.
///
/// A test that passes on every tree is in no class. A test can also be in two: one whose
/// expectation was corrected together with the code is both fixed and changed.
pub fn classify(observations: &Observations) -> Findings {
    let fixes = find_fixes(observations);
    let flaky = flaky::find_flaky(observations, &fixes);
    let failures = broken::find_failures(observations, &fixes);
    let losses = lost::find_losses(observations);

    Findings {
        fixed: fixes.fixed,
        broken: failures.broken,
        already_failing: failures.already_failing,
        flaky,
        lost: losses.lost,
        changed: losses.changed,
        not_run: not_run::find_not_run(observations),
        patch_tests_run: not_run::count_patch_tests_run(observations),
    }
}
