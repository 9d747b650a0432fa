//! Putting a report together.

use crate::runner::{BuildFailure, Outcome, Output, Report};

pub fn empty() -> Report {
    Report {
        cases: Vec::new(),
        build_failures: Vec::new(),
        complete: false,
    }
}

/// Marks `report` complete if its source `ended` properly, every case has a result, and the exit
/// status agrees with them.
pub fn finish(mut report: Report, ended: bool, output: &Output) -> Report {
    let any = |outcome| report.cases.iter().any(|case| case.outcome == outcome);
    let faults = any(Outcome::Failed) || !report.build_failures.is_empty();
    let agrees = output
        .exit_status
        .is_some_and(|status| faults == (status != 0));
    report.complete = ended && agrees && !any(Outcome::Interrupted) && !any(Outcome::Unreported);
    report
}

/// Nothing under `path` could be built. The cause is the first line of `log` that `is_error` picks.
pub fn build_failure(path: &str, log: &str, is_error: impl Fn(&str) -> bool) -> BuildFailure {
    let lines: Vec<&str> = log.lines().collect();
    let first = lines
        .iter()
        .position(|line| is_error(line))
        .unwrap_or(lines.len().saturating_sub(20));
    BuildFailure {
        path: path.to_owned(),
        message: lines[first..]
            .iter()
            .take(60)
            .copied()
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

/// `text` without terminal colours.
pub fn uncoloured(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next().unwrap_or_default();
    std::iter::once(first)
        .chain(parts.map(|part| part.split_once('m').map_or(part, |(_, rest)| rest)))
        .collect()
}
