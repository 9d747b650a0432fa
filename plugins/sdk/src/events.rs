//! Reads a report made of JSON lines, for frameworks that accept a custom reporter.
//!
//! The reporter writes each line as soon as the event happens, so the report shows which test
//! crashed or hung, and which tests never began. Each line is an object with an `event` field:
//!
//! | `event` | Meaning | Other fields |
//! |---|---|---|
//! | `due` | A case is going to run. | `index`, `id`, `file`, `name` |
//! | `began` | The case has started. | `index`, `id`, `message` |
//! | `passed`, `failed`, `skipped` | The case has ended. | `index`, `id`, `message` |
//! | `unbuilt` | A file could not be compiled or imported. | `file`, `message` |
//! | `outside` | Something failed [outside the tests](outside_tests). | `file`, `message` |
//! | `end` | The run is over. | `index`, `status` |
//!
//! `index` is the case's position among the `due` lines, counting from 0. In the `end` line it is
//! the number of `due` lines, and `status` is the exit status that the results call for. If the
//! process then fails with another status, that is a failure outside the tests. `file` is relative
//! to the project's folder.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::runner::{BuildFailure, Case, Outcome, Output, Report, Selection};
use crate::{outside_tests, path, report};

/// One line of the report. The module's documentation says which fields each event has.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Line {
    event: String,
    index: Option<usize>,
    id: String,
    file: String,
    name: String,
    message: String,
    status: Option<i32>,
}

/// The error for a line that is not a known event, or that contradicts the lines before it.
struct DamagedLine;

/// Reads the events in `output.reports`. `root` is the project's folder, which is put in front of
/// each path to make it relative to the repository.
///
/// Reading stops at the first damaged line, because later indexes can no longer be trusted. The
/// report then holds the cases read so far, and is not complete.
pub fn parse(root: &str, output: &Output) -> Report {
    let mut report = report::empty();
    let mut outside_failures = Vec::new();
    let mut expected_status = None;
    let mut has_failed_after_end = false;

    for text in output.reports.iter().flat_map(|report| report.lines()) {
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            return report;
        };
        if line.event == "end" {
            let count_matches = line.index == Some(report.cases.len());
            expected_status = line.status.filter(|_| count_matches);
        } else if line.event == "outside" {
            let place = path::join(root, &line.file);
            outside_failures.push(outside_tests::case(&place, &line.message));
            has_failed_after_end = expected_status.is_some();
        } else if apply_event(&mut report, root, line).is_err() {
            return report;
        }
    }

    let has_ended = expected_status.is_some();
    // A framework that exits with 0 has passed, so it chose to overlook these errors.
    if output.exit_status == Some(0) {
        return report::finish(report, has_ended, output);
    }

    if let Some(status) = output.exit_status
        && expected_status.is_some_and(|expected| expected != status)
        && !has_failed_after_end
    {
        outside_failures.push(outside_tests::exit_status_case(root, status, &output.text));
    }
    report.cases.extend(outside_failures);
    report::conclude(root, report, has_ended, output)
}

fn apply_event(report: &mut Report, root: &str, line: Line) -> Result<(), DamagedLine> {
    match line.event.as_str() {
        "due" => add_case(report, root, line),
        "began" => set_outcome(report, line, Outcome::Interrupted),
        "passed" => set_outcome(report, line, Outcome::Passed),
        "failed" => set_outcome(report, line, Outcome::Failed),
        "skipped" => set_outcome(report, line, Outcome::Skipped),
        "unbuilt" => {
            report.build_failures.push(BuildFailure {
                path: path::join(root, &line.file),
                message: line.message,
            });
            Ok(())
        }
        _ => Err(DamagedLine),
    }
}

fn add_case(report: &mut Report, root: &str, line: Line) -> Result<(), DamagedLine> {
    if line.index != Some(report.cases.len()) {
        return Err(DamagedLine);
    }
    report.cases.push(Case {
        id: line.id,
        file: path::join(root, &line.file),
        name: line.name,
        outcome: Outcome::Unreported,
        message: String::new(),
    });
    Ok(())
}

fn set_outcome(report: &mut Report, line: Line, outcome: Outcome) -> Result<(), DamagedLine> {
    let index = line.index.ok_or(DamagedLine)?;
    let case = report.cases.get_mut(index).ok_or(DamagedLine)?;
    if case.id != line.id {
        return Err(DamagedLine);
    }

    // A failure is final, even if the framework retries the test and it then passes.
    if case.outcome != Outcome::Failed {
        case.outcome = outcome;
        case.message = line.message;
    }
    Ok(())
}

/// Encodes a selection as JSON, for a reporter that picks the tests to run.
///
/// The result is `null` for all tests, and otherwise a list of `[file, name, excluded_ids]` rows.
/// `file` is relative to `root`, and `name` is `null` when the whole file or folder is selected.
pub fn selection_json(root: &str, selection: &Selection) -> String {
    let rows: Value = match selection {
        Selection::All => Value::Null,
        Selection::Files(files) => files
            .iter()
            .map(|file| json!([path::relative(root, file), null, []]))
            .collect(),
        Selection::Named(tests) => tests
            .iter()
            .map(|test| json!([path::relative(root, &test.file), test.name, test.except]))
            .collect(),
    };
    rows.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check_damage, check_lost_cases, output};

    const SAMPLE: &str = r#"{"event":"due","index":0,"id":"t.py::a","file":"t.py","name":"a"}
{"event":"due","index":1,"id":"t.py::b[1]","file":"t.py","name":"b"}
{"event":"began","index":0,"id":"t.py::a"}
{"event":"passed","index":0,"id":"t.py::a"}
{"event":"began","index":1,"id":"t.py::b[1]"}
{"event":"failed","index":1,"id":"t.py::b[1]","message":"assert 1 == 2"}
{"event":"end","index":2,"status":1}"#;

    #[test]
    fn reads_outcomes_and_makes_paths_relative_to_the_repository() {
        let report = parse("lib", &output(SAMPLE, 1));
        let cases: Vec<_> = report
            .cases
            .iter()
            .map(|case| (case.file.as_str(), case.name.as_str(), case.outcome))
            .collect();
        assert_eq!(
            cases,
            [
                ("lib/t.py", "a", Outcome::Passed),
                ("lib/t.py", "b", Outcome::Failed)
            ]
        );
    }

    /// Returns the id and the cause of each case that follows the two of the sample.
    fn extra_cases(events: &str, printed: &str, exit_status: i32) -> Vec<String> {
        let output = Output {
            text: printed.into(),
            ..output(events, exit_status)
        };
        let report = parse("", &output);
        assert!(report.complete);
        let describe = |case: &Case| format!("{}: {}", case.id, case.message);
        report.cases[2..].iter().map(describe).collect()
    }

    #[test]
    fn a_crash_at_exit_is_seen_behind_a_failed_test() {
        assert_eq!(
            extra_cases(SAMPLE, "Error: leak", 7),
            ["(outside the tests) exit status 7: Error: leak"]
        );
    }

    #[test]
    fn each_distinct_error_outside_the_tests_is_one_case() {
        let events = format!(
            r#"{SAMPLE}
{{"event":"outside","message":"port 81 is open"}}
{{"event":"outside","message":"port 9000 is open"}}
{{"event":"outside","file":"t.py","message":"no log"}}"#
        );
        assert_eq!(
            extra_cases(&events, "", 7),
            [
                "(outside the tests): port 81 is open",
                "(outside the tests) t.py: no log"
            ]
        );
    }

    #[test]
    fn an_error_that_the_framework_overlooks_is_no_failure() {
        let passing_run = SAMPLE.replace("failed", "passed");
        let events = passing_run + "\n" + r#"{"event":"outside","message":"no log"}"#;
        assert!(extra_cases(&events, "", 0).is_empty());
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, |output| parse("", output));
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, |output| parse("", output));
    }
}
