//! Checks that a runner's parser does not trust a damaged report.

use fastrand::Rng;

use super::fixtures::output;
use crate::runner::{Outcome, Output, Report};

const EXIT_SUCCESS: i32 = 0;
const EXIT_FAILURE: i32 = 1;
const GARBLED_SAMPLE_COUNT: u64 = 3000;
const MAX_EDITS_PER_SAMPLE: usize = 3;
const MAX_DELETED_BYTES: usize = 89;

/// Checks that damage never makes a failed run look like a pass, and never makes `parse` panic.
///
/// `sample` is the whole output of a run in which a test failed. The check parses it with a wrong
/// exit status, as a timeout, truncated at every length, and garbled at random with fixed seeds.
///
/// Use [`check_lost_cases`] as well. This check gives every damaged sample the exit status 1, so
/// `report::finish` rejects any that has lost its failure, even if the parser noticed nothing.
///
/// # Panics
///
/// It panics if the sample does not give a complete report with a failure, or if the parser fails
/// the check.
pub fn check_damage(sample: &str, parse: impl Fn(&Output) -> Report) {
    let full_report = parse(&output(sample, EXIT_FAILURE));
    assert!(
        full_report.complete && has_failure(&full_report),
        "the sample itself gave {full_report:?}"
    );

    let wrong_status = output(sample, EXIT_SUCCESS);
    assert!(!parse(&wrong_status).complete, "exit status 0 was accepted");

    let timed_out = Output {
        exit_status: None,
        ..output(sample, EXIT_FAILURE)
    };
    assert!(!parse(&timed_out).complete, "a timeout was accepted");

    for truncated in truncations(sample) {
        let report = parse(&output(truncated, EXIT_FAILURE));
        if claims_every_test_ran(&report) {
            let has_every_case = report.cases.len() == full_report.cases.len();
            assert!(has_every_case, "cut at {}", truncated.len());
        }
    }

    for seed in 0..GARBLED_SAMPLE_COUNT {
        let report = parse(&output(&garble(sample, seed), EXIT_FAILURE));
        if report.complete {
            assert!(has_failure(&report), "seed {seed}");
        }
    }
}

/// Checks that `parse` notices when cases are missing from the end of a report.
///
/// `sample` is the whole output of a run with at least two cases, which may pass or fail. The check
/// truncates it at every length, and parses each piece with the exit statuses 0 and 1. One of the
/// two agrees with the cases that are left, so the exit status cannot give the damage away. The
/// parser must notice it in the text, for example from a count or a missing end marker.
///
/// A piece with no cases at all may be called complete, because a run in which no test was
/// selected can look the same.
///
/// # Panics
///
/// It panics if the sample does not give a complete report with at least two cases, or if a piece
/// gives a complete report that lacks some of them.
pub fn check_lost_cases(sample: &str, parse: impl Fn(&Output) -> Report) {
    let mut full_report = parse(&output(sample, EXIT_FAILURE));
    if !full_report.complete {
        full_report = parse(&output(sample, EXIT_SUCCESS));
    }
    let expected_count = full_report.cases.len();
    assert!(
        full_report.complete && expected_count >= 2,
        "the sample must give a complete report with at least two cases, but gave {full_report:?}"
    );

    for truncated in truncations(sample) {
        for exit_status in [EXIT_SUCCESS, EXIT_FAILURE] {
            let report = parse(&output(truncated, exit_status));
            let count = report.cases.len();
            if claims_every_test_ran(&report) && count > 0 {
                assert!(
                    count >= expected_count,
                    "a report with only {count} of {expected_count} cases was called complete; \
                     the exit status was {exit_status} and the text was {truncated:?}"
                );
            }
        }
    }
}

fn has_failure(report: &Report) -> bool {
    let has_failed_case = report
        .cases
        .iter()
        .any(|case| case.outcome == Outcome::Failed);
    has_failed_case || !report.build_failures.is_empty()
}

/// Tells whether a report is complete and has no build failure that would explain missing cases.
fn claims_every_test_ran(report: &Report) -> bool {
    report.complete && report.build_failures.is_empty()
}

/// Iterates over every prefix of `sample` that is shorter than the whole.
fn truncations(sample: &str) -> impl Iterator<Item = &str> {
    sample.char_indices().map(|(offset, _)| &sample[..offset])
}

/// Makes a few random edits to `sample`. Each one inserts a printable character, inserts an
/// arbitrary byte, or deletes a run of bytes.
fn garble(sample: &str, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut bytes = sample.as_bytes().to_vec();
    for _ in 0..random.usize(1..=MAX_EDITS_PER_SAMPLE) {
        let offset = random.usize(..bytes.len().max(1));
        match random.u8(..3) {
            0 => bytes.insert(offset, random.u8(b' '..b'~')),
            1 => bytes.insert(offset, random.u8(..)),
            _ => {
                let end = offset + random.usize(..=MAX_DELETED_BYTES);
                bytes.drain(offset..end.min(bytes.len()));
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{report, tap};

    const FAILING_RUN: &str = "1..2\nok 1 - keeps\nnot ok 2 - adds";
    const PASSING_RUN: &str = "1..2\nok 1 - keeps\nok 2 - adds";

    /// This parser has the bug that `check_lost_cases` exists to find: it assumes that the output
    /// reached its end, and does not compare the number of results with the plan.
    fn parse_ignoring_the_plan(output: &Output) -> Report {
        let (cases, _is_finished) = tap::parse(&output.text).unwrap_or_default();
        let report = Report {
            cases,
            ..report::empty()
        };
        report::finish(report, true, output)
    }

    #[test]
    fn check_damage_alone_accepts_a_parser_that_loses_cases() {
        check_damage(FAILING_RUN, parse_ignoring_the_plan);
    }

    #[test]
    #[should_panic(expected = "only 1 of 2 cases was called complete")]
    fn check_lost_cases_rejects_that_parser_on_a_failing_run() {
        check_lost_cases(FAILING_RUN, parse_ignoring_the_plan);
    }

    #[test]
    #[should_panic(expected = "only 1 of 2 cases was called complete")]
    fn check_lost_cases_rejects_that_parser_on_a_passing_run() {
        check_lost_cases(PASSING_RUN, parse_ignoring_the_plan);
    }

    #[test]
    #[should_panic(expected = "at least two cases")]
    fn check_lost_cases_rejects_a_sample_that_could_not_show_a_loss() {
        check_lost_cases("1..1\nok 1 - keeps", parse_ignoring_the_plan);
    }
}
