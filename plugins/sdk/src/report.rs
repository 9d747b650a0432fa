//! Builds the report that a runner's `parse` returns.

use crate::runner::{BuildFailure, Outcome, Output, Report};

const MAX_BUILD_FAILURE_LINES: usize = 60;
/// If no line of a log looks like an error, this many lines from its end are shown instead.
const FALLBACK_TAIL_LINES: usize = 20;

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

/// Describes a failure to build the file or folder at `path`.
///
/// The message is an excerpt of `log` that starts at the first line for which `is_error` is true.
/// If there is no such line, it is the end of the log.
pub fn build_failure(path: &str, log: &str, is_error: impl Fn(&str) -> bool) -> BuildFailure {
    let lines: Vec<&str> = log.lines().collect();
    let first_error = lines.iter().position(|line| is_error(line));
    let start = first_error.unwrap_or(lines.len().saturating_sub(FALLBACK_TAIL_LINES));
    let end = lines.len().min(start + MAX_BUILD_FAILURE_LINES);

    BuildFailure {
        path: path.to_owned(),
        message: lines[start..end].join("\n"),
    }
}

/// Removes terminal colour codes from `text`.
pub fn uncoloured(text: &str) -> String {
    // A colour code starts with `ESC [` and ends with `m`.
    let mut parts = text.split("\u{1b}[");
    let mut plain_text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        plain_text += part.split_once('m').map_or(part, |(_code, rest)| rest);
    }
    plain_text
}
