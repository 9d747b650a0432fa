//! Reads jest's JSON report, which vitest writes too, and our reporters' events.

use patchproof_sdk::runner::{BuildFailure, Case, Outcome, Output, Places, Project, Report};
use patchproof_sdk::{events, path, report};
use serde::Deserialize;

use crate::command::UNBUILT;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    ancestor_titles: Vec<String>,
    title: String,
    status: Option<String>,
    failure_messages: Option<Vec<String>>,
}

pub fn parse_json(project: &Project, places: &Places, output: &Output) -> Report {
    read_json(&places.tree, output).unwrap_or_else(|| without_results(project, output))
}

pub fn parse_events(project: &Project, output: &Output) -> Report {
    if output.reports.concat().is_empty() {
        without_results(project, output)
    } else {
        events::parse(&project.root, output)
    }
}

fn read_json(tree: &str, output: &Output) -> Option<Report> {
    let run: Run = serde_json::from_str(output.reports.first()?).ok()?;
    let mut report = report::empty();
    for results in run.test_results {
        let file = path::relative(tree, &results.name)
            .unwrap_or(&results.name)
            .to_owned();
        let earlier = report.cases.len();
        for assertion in results.assertion_results {
            let titles = assertion
                .ancestor_titles
                .iter()
                .filter(|title| !title.is_empty())
                .chain([&assertion.title]);
            let name = titles.map(String::as_str).collect::<Vec<_>>().join(" > ");
            let outcome = match assertion.status.as_deref() {
                Some("passed") => Outcome::Passed,
                Some("failed") => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            let message =
                report::uncoloured(&assertion.failure_messages.unwrap_or_default().join("\n"));
            report.cases.push(Case {
                id: format!("{file}::{name}"),
                file: file.clone(),
                name,
                outcome,
                message,
            });
        }
        if results.status == "failed"
            && report.cases[earlier..]
                .iter()
                .all(|case| case.outcome != Outcome::Failed)
        {
            let message = report::uncoloured(&results.message.unwrap_or_default());
            let message = message
                .split_once("failed to run")
                .map_or(&*message, |(_, cause)| cause)
                .trim()
                .to_owned();
            let message = if message.is_empty() {
                "it failed outside its tests, as in a hook".into()
            } else {
                message
            };
            report.build_failures.push(BuildFailure {
                path: file,
                message,
            });
        }
    }
    Some(report::finish(report, true, output))
}

/// The framework never got as far as a test.
fn without_results(project: &Project, output: &Output) -> Report {
    let (text, mut report) = (report::uncoloured(&output.text), report::empty());
    let is_error = |line: &str| {
        [
            "SyntaxError",
            "ReferenceError",
            "TypeError",
            "Cannot find module",
            "error TS",
        ]
        .iter()
        .any(|sign| line.contains(sign))
    };
    if output.exit_status.is_some() && (text.contains(UNBUILT) || text.lines().any(is_error)) {
        report
            .build_failures
            .push(report::build_failure(&project.root, &text, is_error));
    }
    let explained = !report.build_failures.is_empty();
    report::finish(report, explained, output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_never_reads_as_a_pass() {
        let sample = r#"{"testResults":[{"name":"/t/a.js","status":"failed","assertionResults":[
            {"ancestorTitles":["s"],"title":"a","status":"passed"},
            {"ancestorTitles":[],"title":"b","status":"failed","failureMessages":["1 is not 2"]}]}]}"#;
        patchproof_sdk::testing::check_damage(sample, |output| {
            read_json("/t", output).unwrap_or_else(report::empty)
        });
    }
}
