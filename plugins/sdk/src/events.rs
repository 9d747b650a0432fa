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
//! | `end` | The run is over. | `index`, `status` |
//!
//! `index` is the case's position among the `due` lines, counting from 0. In the `end` line it is
//! the number of `due` lines, and `status` is the process's exit status. `file` is relative to the
//! project's folder.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::runner::{BuildFailure, Case, Outcome, Output, Report, Selection};
use crate::{path, report};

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
    let mut has_ended = false;

    for text in output.reports.iter().flat_map(|report| report.lines()) {
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            return report;
        };
        if line.event == "end" {
            let status_matches = line.status.is_some() && line.status == output.exit_status;
            let count_matches = line.index == Some(report.cases.len());
            has_ended = status_matches && count_matches;
        } else if apply_event(&mut report, root, line).is_err() {
            return report;
        }
    }

    report::finish(report, has_ended, output)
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

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, |output| parse("", output));
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, |output| parse("", output));
    }
}
