//! A report of JSON lines, for frameworks that take a custom reporter. It is written as the tests
//! run, so it shows which test crashed or hung, and which never began.
//!
//! | `event` | Other fields |
//! |---|---|
//! | `due` | `index` (counting from 0), `id`, `file` (from the project's folder), `name` |
//! | `began`, `passed`, `failed`, `skipped` | `index`, `id`, `message` |
//! | `unbuilt` | `file`, `message` |
//! | `end` | `index` (how many were due), `status` (the exit status) |

use crate::runner::{BuildFailure, Case, Outcome, Output, Report, Selection};
use crate::{path, report};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, Default)]
#[serde(default)]
struct Line {
    event: String,
    /// The case's position among the `due` lines. For `end`, how many there were.
    index: Option<usize>,
    id: String,
    file: String,
    name: String,
    message: String,
    status: Option<i32>,
}

/// The cases in `output`, with paths made relative to the repository.
pub fn parse(root: &str, output: &Output) -> Report {
    let mut report = report::empty();
    let mut ended = false;
    for text in output.reports.iter().flat_map(|report| report.lines()) {
        // After a damaged line, positions can no longer be trusted.
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            return report;
        };
        let outcome = match line.event.as_str() {
            "due" if line.index == Some(report.cases.len()) => {
                let (file, outcome) = (path::join(root, &line.file), Outcome::Unreported);
                report.cases.push(Case {
                    id: line.id,
                    file,
                    name: line.name,
                    outcome,
                    message: String::new(),
                });
                continue;
            }
            "unbuilt" => {
                report.build_failures.push(BuildFailure {
                    path: path::join(root, &line.file),
                    message: line.message,
                });
                continue;
            }
            "end" => {
                let agreed = line.status.is_some() && line.status == output.exit_status;
                ended = agreed && line.index == Some(report.cases.len());
                continue;
            }
            "began" => Outcome::Interrupted,
            "passed" => Outcome::Passed,
            "failed" => Outcome::Failed,
            "skipped" => Outcome::Skipped,
            _ => return report,
        };
        let Some(case) = line.index.and_then(|index| report.cases.get_mut(index)) else {
            return report;
        };
        if case.id != line.id {
            return report;
        }
        if case.outcome != Outcome::Failed {
            (case.outcome, case.message) = (outcome, line.message);
        }
    }
    report::finish(report, ended, output)
}

/// The selection as the reporters read it: `null`, or rows of file, name or `null`, and ids to leave out.
pub fn selection_json(root: &str, selection: &Selection) -> String {
    let local = |file| path::relative(root, file);
    match selection {
        Selection::All => json!(null),
        Selection::Files(files) => files
            .iter()
            .map(|file| json!([local(file), null, []]))
            .collect(),
        Selection::Named(tests) => tests
            .iter()
            .map(|test| json!([local(&test.file), test.name, test.except]))
            .collect(),
    }
    .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check_damage, output};

    const ONE_FAILURE: &str = r#"{"event":"due","index":0,"id":"t.py::a","file":"t.py","name":"a"}
{"event":"due","index":1,"id":"t.py::b[1]","file":"t.py","name":"b"}
{"event":"began","index":0,"id":"t.py::a"}
{"event":"passed","index":0,"id":"t.py::a"}
{"event":"began","index":1,"id":"t.py::b[1]"}
{"event":"failed","index":1,"id":"t.py::b[1]","message":"assert 1 == 2"}
{"event":"end","index":2,"status":1}"#;

    #[test]
    fn reads_outcomes_and_rebases_paths() {
        let report = parse("lib", &output(ONE_FAILURE, 1));
        let cases: Vec<_> = report
            .cases
            .iter()
            .map(|c| (c.file.as_str(), c.name.as_str(), c.outcome))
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
        check_damage(ONE_FAILURE, |output| parse("", output));
    }
}
