//! Decides what the runs of one check say about a patch.

use super::messages::new_messages;
use crate::evidence::check_runs::{CheckObservations, CheckRun, OldRulesRun};

/// What the runs of one check say.
pub(super) enum Reading<'a> {
    NothingNew,
    /// The check fails with these new messages, and that leaves the status alone.
    Reports(Vec<String>),
    /// The patch makes a configured check fail, with this output.
    Broken(&'a str),
    /// A configured check passes only because the patch changes the files of this run.
    Loosened(&'a OldRulesRun),
    /// A configured check may be broken, and gave no result for this reason.
    Unproven(&'a str),
    /// The check counts for nothing, for this reason.
    LeftOut(&'a str),
}

pub(super) fn read(check: &CheckObservations) -> Reading<'_> {
    let base_problem = match &check.base {
        Some(base) => base.problem(),
        None => Some("it did not run on the base"),
    };
    let problem = check.after.problem().or(base_problem);
    let base_output = check.base.as_ref().and_then(CheckRun::failure_output);

    // Nothing can break a check that fails on the base.
    if check.is_configured && base_output.is_none() {
        return read_binding_check(check, problem);
    }
    if let Some(problem) = problem {
        return Reading::LeftOut(problem);
    }
    let Some(output) = check.after.failure_output() else {
        return Reading::NothingNew;
    };
    let messages = new_messages(base_output.unwrap_or_default(), output);
    if messages.is_empty() && base_output.is_some() {
        return Reading::NothingNew;
    }
    Reading::Reports(messages)
}

/// Reads a configured check that is not known to fail on the base.
fn read_binding_check<'a>(check: &'a CheckObservations, problem: Option<&'a str>) -> Reading<'a> {
    if check.after == CheckRun::Passed {
        let old_runs = || check.old_rules.iter();
        // The runs with one old file come last, and name the cause best.
        let failure = old_runs().rfind(|old| old.run.failure_output().is_some());
        return match (failure, old_runs().find_map(|old| old.run.problem())) {
            (Some(old), _) => Reading::Loosened(old),
            (None, Some(problem)) => Reading::Unproven(problem),
            (None, None) => problem.map_or(Reading::NothingNew, Reading::LeftOut),
        };
    }
    match (check.after.failure_output(), &check.repeat) {
        (_, Some(CheckRun::Passed)) => {
            Reading::LeftOut("it failed with the patch, and passed when run again")
        }
        (_, Some(CheckRun::Unfinished { reason })) => Reading::Unproven(reason),
        (Some(output), _) if check.base == Some(CheckRun::Passed) => Reading::Broken(output),
        _ => Reading::Unproven(problem.unwrap_or_default()),
    }
}
