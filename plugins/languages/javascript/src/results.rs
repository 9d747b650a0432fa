//! Reads the results of a run, from the events that our reporters write.

use patchproof_sdk::runner::{Output, Project, Report};
use patchproof_sdk::{events, outside_tests, path, report};

use crate::failed_steps::{self, BUILD_FAILED_MARKER};

/// A line with one of these shows that the code could not be compiled or loaded.
const LOAD_ERROR_MARKERS: &[&str] = &[
    "SyntaxError",
    "ReferenceError",
    "TypeError",
    "Cannot find module",
    "error TS",
];

/// Reads the events that one of our reporters wrote.
pub fn parse_events(project: &Project, output: &Output) -> Report {
    if output.reports.iter().all(String::is_empty) {
        return explain_missing_results(project, output);
    }

    let mut report = parse_with_failed_steps(&project.root, output);
    // A framework's settings can reach the tests of a folder beside the project's.
    let resolve = |file: &str| path::resolve("", file).unwrap_or_else(|| file.to_owned());
    for case in &mut report.cases {
        case.file = resolve(&case.file);
        case.message = report::uncoloured(&case.message).trim_start().to_owned();
    }
    for failure in &mut report.build_failures {
        failure.path = resolve(&failure.path);
        failure.message = report::uncoloured(&failure.message).trim_start().to_owned();
    }
    report
}

/// The framework's results are read with its own exit status, so that a failed step neither hides a
/// crash at exit nor is hidden by a failing test.
fn parse_with_failed_steps(root: &str, output: &Output) -> Report {
    let step_failures = failed_steps::cases(root, output);
    if step_failures.is_empty() || output.exit_status == Some(0) {
        return events::parse(root, output);
    }
    let output_of_tests = Output {
        exit_status: failed_steps::status_of_tests(output),
        ..output.clone()
    };
    let mut report = events::parse(root, &output_of_tests);
    report.cases.extend(step_failures);
    report
}

/// Does what [`parse_events`] does, with ids that start at the repository's root. Those of jest and
/// vitest have that form.
pub fn parse_events_with_full_ids(project: &Project, output: &Output) -> Report {
    let mut report = parse_events(project, output);
    for case in &mut report.cases {
        if case.name != outside_tests::NAME
            && let Some((_, rest)) = case.id.split_once("::")
        {
            case.id = format!("{}::{rest}", case.file);
        }
    }
    report
}

/// Makes the report for a run that left no results. It is complete only if the output shows that
/// the project could not be built or loaded.
fn explain_missing_results(project: &Project, output: &Output) -> Report {
    let text = report::uncoloured(&output.text);
    let shows_error = text.contains(BUILD_FAILED_MARKER) || text.lines().any(is_load_error);
    let has_build_failed = output.exit_status.is_some() && shows_error;

    let mut report = report::empty();
    if has_build_failed {
        let failure = report::build_failure(&project.root, &text, is_load_error);
        report.build_failures.push(failure);
    }
    report::finish(report, has_build_failed, output)
}

fn is_load_error(line: &str) -> bool {
    LOAD_ERROR_MARKERS
        .iter()
        .any(|marker| line.contains(marker))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases, output, project};

    use super::*;

    const SAMPLE: &str = r#"{"event":"due","index":0,"id":"a.js::a","file":"a.js","name":"a"}
{"event":"passed","index":0,"id":"a.js::a"}
{"event":"due","index":1,"id":"../b.js::b","file":"../b.js","name":"b"}
{"event":"failed","index":1,"id":"../b.js::b","message":"\u001b[31m1 is not 2"}
{"event":"end","index":2,"status":1}"#;

    fn parse(output: &Output) -> Report {
        let project = Project {
            root: "lib".into(),
            ..project()
        };
        parse_events_with_full_ids(&project, output)
    }

    #[test]
    fn ids_start_at_the_repository_and_messages_have_no_colour() {
        let report = parse(&output(SAMPLE, 1));

        assert_eq!(report.cases[0].id, "lib/a.js::a");
        assert_eq!(report.cases[1].id, "b.js::b");
        assert_eq!(report.cases[1].message, "1 is not 2");
    }

    #[test]
    fn a_failed_step_is_the_same_case_whether_or_not_a_test_fails() {
        let failed_step = "patchproof: this step failed: ./cli.sh\n";
        let passing_run = SAMPLE.replace("failed", "passed").replace(":1}", ":0}");
        for (events, last_line) in [
            (SAMPLE, ""),
            (&passing_run, "patchproof: the tests themselves passed"),
        ] {
            let report = parse(&Output {
                text: format!("{failed_step}{last_line}"),
                ..output(events, 1)
            });

            assert!(report.complete);
            assert_eq!(report.cases.len(), 3);
            assert_eq!(report.cases[2].id, "(outside the tests) step ./cli.sh");
        }
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse);
    }
}
