//! Reads the results of a run, from jest's JSON report or from the events of our reporters.

use patchproof_sdk::runner::{BuildFailure, Case, Outcome, Output, Places, Project, Report};
use patchproof_sdk::{events, path, report};
use serde::Deserialize;

use crate::command::BUILD_FAILED_MARKER;

/// A line with one of these shows that the code could not be compiled or loaded.
const LOAD_ERROR_MARKERS: &[&str] = &[
    "SyntaxError",
    "ReferenceError",
    "TypeError",
    "Cannot find module",
    "error TS",
];

/// The parts of jest's JSON report that we use. Vitest writes the same format.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonReport {
    test_results: Vec<FileResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    /// This is the test file's absolute path.
    name: String,
    status: String,
    message: Option<String>,
    /// Despite its name, this has one entry for each test.
    assertion_results: Vec<TestResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    ancestor_titles: Vec<String>,
    title: String,
    status: Option<String>,
    failure_messages: Option<Vec<String>>,
}

/// Reads the JSON report of jest or vitest.
pub fn parse_json(project: &Project, places: &Places, output: &Output) -> Report {
    read_json_report(&places.tree, output)
        .unwrap_or_else(|| explain_missing_results(project, output))
}

/// Reads the events that our reporter for mocha or `node --test` wrote.
pub fn parse_events(project: &Project, output: &Output) -> Report {
    if output.reports.iter().all(String::is_empty) {
        explain_missing_results(project, output)
    } else {
        events::parse(&project.root, output)
    }
}

/// Returns `None` if the report is missing or is not valid.
fn read_json_report(tree: &str, output: &Output) -> Option<Report> {
    let json: JsonReport = serde_json::from_str(output.reports.first()?).ok()?;

    let mut report = report::empty();
    for file_result in json.test_results {
        let file = path::relative(tree, &file_result.name).unwrap_or(&file_result.name);
        let cases: Vec<Case> = file_result
            .assertion_results
            .into_iter()
            .map(|test| to_case(file, test))
            .collect();

        let has_failed_case = cases.iter().any(|case| case.outcome == Outcome::Failed);
        if file_result.status == "failed" && !has_failed_case {
            report.build_failures.push(BuildFailure {
                path: file.to_owned(),
                message: file_failure_cause(&file_result.message.unwrap_or_default()),
            });
        }
        report.cases.extend(cases);
    }

    // The framework writes the report last, so valid JSON shows that it reached its end.
    let has_ended = true;
    Some(report::finish(report, has_ended, output))
}

fn to_case(file: &str, test: TestResult) -> Case {
    let mut titles = test.ancestor_titles;
    titles.retain(|title| !title.is_empty());
    titles.push(test.title);
    let name = titles.join(" > ");

    let outcome = match test.status.as_deref() {
        Some("passed") => Outcome::Passed,
        Some("failed") => Outcome::Failed,
        _ => Outcome::Skipped,
    };
    let message = test.failure_messages.unwrap_or_default().join("\n");

    Case {
        id: format!("{file}::{name}"),
        file: file.to_owned(),
        name,
        outcome,
        message: report::uncoloured(&message),
    }
}

/// Extracts the cause from the message of a file that failed although none of its tests did.
fn file_failure_cause(message: &str) -> String {
    let message = report::uncoloured(message);
    // jest puts the heading "Test suite failed to run" before the cause.
    let cause = match message.split_once("failed to run") {
        Some((_, cause)) => cause.trim(),
        None => message.trim(),
    };
    if cause.is_empty() {
        "it failed outside its tests, as in a hook".into()
    } else {
        cause.to_owned()
    }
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
    use patchproof_sdk::testing::{check_damage, check_lost_cases};

    use super::*;

    const SAMPLE: &str = r#"{"testResults":[{"name":"/t/a.js","status":"failed","assertionResults":[
        {"ancestorTitles":["s"],"title":"a","status":"passed"},
        {"ancestorTitles":[],"title":"b","status":"failed","failureMessages":["1 is not 2"]}]}]}"#;

    fn parse(output: &Output) -> Report {
        read_json_report("/t", output).unwrap_or_else(report::empty)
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
