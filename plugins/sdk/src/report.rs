//! Builds the report that a runner's `parse` returns.

use std::ops::Range;

pub use crate::colour::uncoloured;
use crate::runner::{BuildFailure, Outcome, Output, Report};
use crate::{cause, outside_tests};

const MAX_BUILD_FAILURE_LINES: usize = 60;
/// A process that a signal killed has one of these exit statuses.
const SIGNAL_STATUSES: Range<i32> = 129..160;

/// Returns a report that has no cases and is not complete. Fill it in, then call [`finish`].
pub fn empty() -> Report {
    Report {
        cases: Vec::new(),
        build_failures: Vec::new(),
        complete: false,
    }
}

/// Decides whether `report` is complete. It is complete if all of these hold:
///
/// - The framework's output reached its proper end, which the caller says with `has_ended`.
/// - Every case has a result, so none is interrupted or unreported.
/// - The command exited, with 0 if nothing failed and with another status if something did.
pub fn finish(mut report: Report, has_ended: bool, output: &Output) -> Report {
    let has_outcome = |outcome| report.cases.iter().any(|case| case.outcome == outcome);
    let has_failure = has_outcome(Outcome::Failed) || !report.build_failures.is_empty();
    let has_unfinished_case = has_outcome(Outcome::Interrupted) || has_outcome(Outcome::Unreported);
    let exit_status_agrees = match output.exit_status {
        Some(0) => !has_failure,
        Some(_) => has_failure,
        None => false,
    };

    report.complete = has_ended && exit_status_agrees && !has_unfinished_case;
    report
}

/// Does what [`finish`] does, but first accounts for an exit status that no result explains.
///
/// If the tests of the project at `root` ran to their end, such a status becomes a failure
/// [outside the tests](outside_tests). So does a death by a signal, even if a test failed too.
pub fn conclude(root: &str, mut report: Report, has_ended: bool, output: &Output) -> Report {
    if let Some(status) = output.exit_status
        && has_ended
        && is_unexplained(status, &report)
    {
        let case = outside_tests::exit_status_case(root, status, &output.text);
        report.cases.push(case);
    }
    outside_tests::remove_repeats(&mut report.cases);
    finish(report, has_ended, output)
}

fn is_unexplained(status: i32, report: &Report) -> bool {
    let count = |outcome| {
        let cases = report.cases.iter();
        cases.filter(|case| case.outcome == outcome).count()
    };
    let is_cut_short = count(Outcome::Interrupted) + count(Outcome::Unreported) > 0;
    let is_explained = report
        .cases
        .iter()
        .any(|case| case.name == outside_tests::NAME);
    if status == 0 || report.cases.is_empty() || is_cut_short || is_explained {
        return false;
    }

    let failure_count = count(Outcome::Failed) + report.build_failures.len();
    // Some frameworks exit with their number of failures.
    let is_signal = SIGNAL_STATUSES.contains(&status) && status as usize != failure_count;
    failure_count == 0 || is_signal
}

/// Describes a failure to build the file or folder at `path`.
///
/// The message is an excerpt of `log` that starts at the first line for which `is_error` is true.
/// If there is no such line, [`cause::excerpt`] chooses one.
pub fn build_failure(path: &str, log: &str, is_error: impl Fn(&str) -> bool) -> BuildFailure {
    let lines: Vec<&str> = log.lines().collect();
    let message = match lines.iter().position(|line| is_error(line)) {
        Some(start) => {
            let end = lines.len().min(start + MAX_BUILD_FAILURE_LINES);
            lines[start..end].join("\n")
        }
        None => cause::excerpt(log),
    };

    BuildFailure {
        path: path.to_owned(),
        message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{tap, testing};

    #[test]
    fn only_a_status_that_no_result_explains_becomes_a_case() {
        for (text, status, is_case_added, is_complete) in [
            ("1..1\nok 1", 0, false, true),
            ("1..1\nok 1", 1, true, true),
            ("1..1\nnot ok 1", 1, false, true),
            ("1..1\nnot ok 1", 139, true, true),
            ("1..2\nok 1", 1, false, false),
            ("1..0", 1, false, false),
        ] {
            let (cases, has_ended) = tap::parse(text).unwrap();
            let report = Report { cases, ..empty() };

            let report = conclude("lib", report, has_ended, &testing::output(text, status));

            let mut ids = report.cases.iter().map(|case| case.id.as_str());
            let has_case = ids.any(|id| id.ends_with(&format!(") exit status {status}")));
            assert_eq!(has_case, is_case_added, "{text} with {status}");
            assert_eq!(report.complete, is_complete, "{text} with {status}");
        }
    }
}
