//! Reports failures that belong to no test, such as an error in a global hook or a crash at exit.
//!
//! Each one becomes a failed case with the name [`NAME`], which the host compares between trees.
//! Report such a failure even if a test failed too. Otherwise that test would explain the exit
//! status, and hide it.

use std::collections::BTreeSet;

use crate::cause;
use crate::runner::{Case, Outcome};

/// The host knows these cases by this name. It takes the absence of one as a pass.
pub const NAME: &str = "(outside the tests)";

/// Makes the case for one failure. `place` is the file or folder that it arose in. It is the
/// project's root if nothing more is known.
pub fn case(place: &str, message: &str) -> Case {
    Case {
        id: format!("{NAME} {place}").trim_end().to_owned(),
        file: place.to_owned(),
        name: NAME.to_owned(),
        outcome: Outcome::Failed,
        message: message.to_owned(),
    }
}

/// Makes the case for an exit status that no result explains. `log` is what the process printed.
pub fn exit_status_case(root: &str, status: i32, log: &str) -> Case {
    Case {
        id: format!("{NAME} exit status {status}"),
        ..case(root, &cause::excerpt(log))
    }
}

/// Keeps only the first of the failures that have the same place and, apart from its numbers, the
/// same cause. An old error that one more test runs into is then not taken for a new one.
pub(crate) fn remove_repeats(cases: &mut Vec<Case>) {
    let mut seen = BTreeSet::new();
    cases.retain(|case| {
        if case.name != NAME {
            return true;
        }
        let cause = case.message.lines().next().unwrap_or_default();
        seen.insert((case.id.clone(), cause.replace(char::is_numeric, "")))
    });
}
