//! Starts one test process, and has the runner parse what it reported.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use regex::Regex;

use super::command::{CommandEnvironment, run_script};
use super::project::Project;
use super::state::Testbed;
use crate::plugin::types::runner::{Output, Places, Report, Script, Selection};
use crate::text;
use crate::workspace::{ConfinedFolder, Scratch, Tree};

const MAX_REPORT_BYTES: u64 = 64 << 20;
const MAX_COMMAND_BYTES: usize = 500;
const MAX_OUTPUT_BYTES: usize = 2000;

static COLOUR_CODE: LazyLock<Regex> = text::pattern!(r"\x1b\[[0-9;]*m");

/// Says whose tests to run, and under which conditions.
pub(super) struct TestTarget<'a> {
    pub project: &'a Project,
    /// The caller must already have switched the copy to this tree.
    pub tree: &'a Tree,
    pub scratch: &'a Scratch,
    /// This is the time limit for each test process.
    pub timeout: Duration,
}

/// What came of one test process.
pub(super) struct ProcessResult {
    pub report: Report,
    /// This is `None` if the process was stopped at its deadline.
    pub exit_status: Option<i32>,
    /// This is true if the process was stopped at its deadline and no test seemed to be hanging.
    pub too_slow: bool,
    /// This is true if the report is whole, whether or not the exit status agrees with it.
    pub has_reached_end: bool,
    /// This is the test command, shortened for display.
    pub command: String,
    /// This is what the process printed, shortened for display.
    pub output: String,
    /// If a report file is there but cannot be read, this says why. The report is then empty.
    pub report_problem: Option<String>,
}

/// Asks the runner for the command that runs `selection`, runs it once, and parses the report.
pub(super) fn run_test_process(
    testbed: &Testbed,
    target: &TestTarget,
    selection: &Selection,
) -> Result<ProcessResult> {
    let project = target.project;
    let runner = project.runner();
    let description = &project.project_runner.project;
    let settings = &project.runner_settings;
    let places = testbed.places(project, target.scratch);

    let invocation = runner.invoke(target.tree, description, settings, &places, selection)?;
    let result_lines = invocation
        .result_lines
        .as_deref()
        .map(regex::bytes::Regex::new)
        .transpose()
        .map_err(|error| runner.call_error("invoke", &error.to_string()))?;
    let command_environment = CommandEnvironment {
        timeout: target.timeout,
        result_lines,
        ..CommandEnvironment::offline(testbed, &[project], target.scratch)
    };
    let script = &invocation.script;
    let finished = run_script(testbed, project, "invoke", script, &command_environment)?;

    let exchange = ConfinedFolder::open(&target.scratch.exchange())?;
    let last_result_time = invocation
        .reports
        .iter()
        .filter_map(|name| exchange.modified(Path::new(name)))
        .chain(finished.last_result_time)
        .max();
    let too_slow = finished.status.is_none() && !has_stalled(last_result_time, target.timeout);

    let reports = match read_reports(&exchange, &invocation.reports) {
        Ok(reports) => reports,
        Err(error) => {
            return Ok(ProcessResult {
                report: Report {
                    cases: Vec::new(),
                    build_failures: Vec::new(),
                    complete: false,
                },
                exit_status: finished.status,
                too_slow,
                has_reached_end: false,
                command: display_command(script, &places),
                output: display_output(&finished.output, &places),
                report_problem: Some(format!("the test report cannot be read: {error:#}")),
            });
        }
    };
    let output = Output {
        exit_status: finished.status,
        text: finished.output,
        reports,
    };
    let mut report = runner.parse(target.tree, description, &places, selection, &output)?;
    // A report that is incomplete only because of the exit status is complete with the other one.
    let mut has_reached_end = report.complete;
    if !has_reached_end && let Some(status) = output.exit_status {
        let other_output = Output {
            exit_status: Some(i32::from(status == 0)),
            ..output.clone()
        };
        has_reached_end = runner
            .parse(target.tree, description, &places, selection, &other_output)?
            .complete;
    }
    for case in &mut report.cases {
        case.message = clean_for_display(&case.message, &places);
    }
    for failure in &mut report.build_failures {
        failure.message = clean_for_display(&failure.message, &places);
    }

    Ok(ProcessResult {
        report,
        exit_status: finished.status,
        too_slow,
        has_reached_end,
        command: display_command(script, &places),
        output: display_output(&output.text, &places),
        report_problem: None,
    })
}

/// Returns whether results stopped arriving at least half of the time limit ago. That tells a
/// hanging test from a suite that is merely slow.
fn has_stalled(last_result_time: Option<SystemTime>, timeout: Duration) -> bool {
    let Some(last_result_time) = last_result_time else {
        return false;
    };
    let silence = SystemTime::now().duration_since(last_result_time);
    silence.is_ok_and(|silence| silence >= timeout / 2)
}

/// Returns the text of each report file. One that was never written counts as empty.
fn read_reports(exchange: &ConfinedFolder, names: &[String]) -> Result<Vec<String>> {
    let mut reports = Vec::new();
    for path in names.iter().map(Path::new) {
        let contents = if exchange.is_absent(path) {
            Vec::new()
        } else {
            exchange.read(path, MAX_REPORT_BYTES)?
        };
        reports.push(String::from_utf8_lossy(&contents).into_owned());
    }
    Ok(reports)
}

/// Removes colours and the private copy's paths. Those paths mean nothing to a reader, and a pull
/// request should not reveal them.
pub(super) fn clean_for_display(text: &str, places: &Places) -> String {
    COLOUR_CODE
        .replace_all(text, "")
        .replace(&format!("{}/", places.tree), "")
        .replace(&places.environment, "[environment]")
        .replace(&places.build, "[build]")
}

fn display_output(output: &str, places: &Places) -> String {
    text::truncate_middle(clean_for_display(output, places).trim(), MAX_OUTPUT_BYTES)
}

/// Returns the script's last command, which is the one that runs the tests.
fn display_command(script: &Script, places: &Places) -> String {
    let Some(words) = script.commands.last() else {
        return String::new();
    };
    let command = words.join(" ").replace(&places.exchange, "[helpers]");
    text::truncate_middle(&clean_for_display(&command, places), MAX_COMMAND_BYTES)
}
