//! Runs a selection of tests to its end. When a test crashes or hangs the process, the tests that
//! had no turn are run in a new process without it.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::state::Testbed;
use super::test_process::{ProcessResult, TestTarget, run_test_process};
use crate::evidence::{BuildFailure, Case, CaseStatus, Suite};
use crate::plugin::types::runner::{Outcome, Report, Selection, TestName};

/// A run is given up after starting this many test processes.
const MAX_PROCESSES: usize = 25;
/// A run is given up after this many tests have hung, since each one costs a whole timeout.
const MAX_HANGS: usize = 3;

/// A test's file and its name.
type TestKey = (String, String);

/// Runs `selection` on the tree that is in the copy, in as many processes as it takes.
pub(super) fn run_suite(
    testbed: &Testbed,
    target: &TestTarget,
    selection: Selection,
) -> Result<Suite> {
    let start_time = Instant::now();
    let mut suite = Suite::default();
    let mut pending_selections = VecDeque::from([selection]);
    let mut process_count = 0;
    let max_hangs = if testbed.stops_at_first_hang {
        1
    } else {
        MAX_HANGS
    };

    while let Some(selection) = pending_selections.pop_front() {
        let hang_count = suite.cases().iter().filter(|case| case.hung()).count();
        if process_count == MAX_PROCESSES || hang_count >= max_hangs {
            suite.unfinished = Some("the tests kept crashing or hanging".into());
            break;
        }

        process_count += 1;
        let process = run_test_process(testbed, target, &selection)?;
        let is_culprit_known = has_outcome(&process.report, Outcome::Interrupted);

        record_ending(&mut suite, &process, target.timeout);
        record_build_failures(&mut suite, &process.report);
        // A later process runs only a part of the tests, so its exit status says too little.
        let outside_failure = failure_outside_the_tests(&process).filter(|_| process_count == 1);
        let unreported_tests = record_cases(&mut suite, process, &selection, target.timeout);
        if let Some(case) = outside_failure {
            suite.add(case);
        }
        if suite.unfinished.is_some() {
            break;
        }
        pending_selections.extend(select_again(&suite, unreported_tests, is_culprit_known));
    }

    suite.seconds = start_time.elapsed().as_secs_f64();
    Ok(suite)
}

fn has_outcome(report: &Report, outcome: Outcome) -> bool {
    report.cases.iter().any(|case| case.outcome == outcome)
}

/// Marks `suite` as unfinished if the process ended early and another process would not help.
fn record_ending(suite: &mut Suite, process: &ProcessResult, timeout: Duration) {
    let report = &process.report;
    let can_resume =
        has_outcome(report, Outcome::Interrupted) || has_outcome(report, Outcome::Unreported);
    let is_unexplained = !has_ended_normally(process) && !can_resume;

    if process.too_slow || is_unexplained {
        let mut problem = describe_ending(process.exit_status, timeout);
        if process.exit_status.is_some() {
            problem.push_str(", which its report does not explain");
        }
        let problem = process.report_problem.clone().unwrap_or(problem);
        let problem = format!("{problem}\n{}", process.output);
        suite.unfinished = Some(problem.trim_end().to_owned());
    }
    suite.too_slow = suite.unfinished.is_some() && process.exit_status.is_none();
    suite.has_stalled = suite.too_slow && !process.too_slow;

    suite.transcript = if report.cases.is_empty() {
        Some(format!("$ {}\n{}", process.command, process.output))
    } else {
        None
    };
}

/// Returns whether the process reached its end, and its exit status can be squared with its report.
/// The runner makes a like claim in `complete`, but a plugin is not trusted with this check.
fn has_ended_normally(process: &ProcessResult) -> bool {
    let Some(exit_status) = process.exit_status else {
        return false;
    };
    let report = &process.report;
    let status_agrees = (exit_status != 0) == reports_failure(report);
    if status_agrees {
        return report.complete;
    }

    // If tests ran, the disagreement becomes a result: a disputed case, or a failure outside them.
    process.has_reached_end && !report.cases.is_empty() && report.build_failures.is_empty()
}

fn reports_failure(report: &Report) -> bool {
    has_outcome(report, Outcome::Failed) || !report.build_failures.is_empty()
}

/// Returns a failed case that stands for the exit status, if the tests ran to their end and none of
/// them explains it. The status is part of the id, so that a crash is not taken for a missed
/// coverage threshold.
fn failure_outside_the_tests(process: &ProcessResult) -> Option<Case> {
    let status = process.exit_status.filter(|&status| status != 0)?;
    if !has_ended_normally(process) || reports_failure(&process.report) {
        return None;
    }
    let name = Case::OUTSIDE_THE_TESTS;
    let message = format!(
        "the test process ended with status {status}, although no test failed\n{}",
        process.output
    );
    let id = format!("{name} exit status {status}");
    Some(Case::new(id, ("", name), CaseStatus::Failed, message))
}

fn describe_ending(exit_status: Option<i32>, timeout: Duration) -> String {
    match exit_status {
        Some(status) => format!("the test process ended with status {status}"),
        None => format!("no result within {} s", timeout.as_secs()),
    }
}

/// Adds the build failures of the paths that have none yet.
fn record_build_failures(suite: &mut Suite, report: &Report) {
    let recorded_failures = suite.build_failures.iter();
    let mut paths: HashSet<String> = recorded_failures
        .map(|failure| failure.path.clone())
        .collect();
    for failure in &report.build_failures {
        if paths.insert(failure.path.clone()) {
            suite.build_failures.push(BuildFailure {
                path: failure.path.clone(),
                message: failure.message.clone(),
            });
        }
    }
}

/// Adds the cases that have a result, and returns the tests that still have to run.
fn record_cases(
    suite: &mut Suite,
    process: ProcessResult,
    selection: &Selection,
    timeout: Duration,
) -> BTreeSet<TestKey> {
    // A test that ran alone is to blame for the process's death, even if it never said it began.
    let is_single_test = matches!(selection, Selection::Named(tests) if tests.len() == 1);
    let blames_unreported = is_single_test && !has_outcome(&process.report, Outcome::Interrupted);

    let has_timed_out = process.exit_status.is_none();
    let culprit_status = if has_timed_out {
        CaseStatus::Hung
    } else {
        CaseStatus::Failed
    };
    let ending = describe_ending(process.exit_status, timeout);
    let culprit_message = format!("{ending}\n{}", process.output);

    // A runner may run more than it was asked to. A case keeps the first result that it got.
    let recorded_ids: HashSet<String> = suite.cases().iter().map(|case| case.id.clone()).collect();

    // A runner that exits with 0 has passed, so a failure that it prints may be only a test's
    // output. It may also be real, and must not count as a pass.
    let are_failures_disputed = process.exit_status == Some(0) && has_ended_normally(&process);

    let mut unreported_tests = BTreeSet::new();
    for case in process.report.cases {
        if recorded_ids.contains(&case.id) {
            continue;
        }
        let is_disputed = are_failures_disputed && case.outcome == Outcome::Failed;
        let (status, message) = match case.outcome {
            Outcome::Failed if is_disputed => {
                let remark = "it is reported as failed, but the runner exited with 0";
                (CaseStatus::Skipped, format!("{remark}\n{}", case.message))
            }
            Outcome::Passed => (CaseStatus::Passed, case.message),
            Outcome::Failed => (CaseStatus::Failed, case.message),
            Outcome::Skipped => (CaseStatus::Skipped, case.message),
            Outcome::Unreported if !blames_unreported => {
                unreported_tests.insert((case.file, case.name));
                continue;
            }
            // The runner's account of a crash says more than the raw output does.
            Outcome::Interrupted if !has_timed_out && !case.message.is_empty() => {
                (CaseStatus::Failed, case.message)
            }
            Outcome::Interrupted | Outcome::Unreported => (culprit_status, culprit_message.clone()),
        };
        suite.add(Case {
            is_disputed,
            ..Case::new(case.id, (&case.file, &case.name), status, message)
        });
    }
    unreported_tests
}

/// Returns the selections that run `unreported_tests`, without the cases that have a result.
///
/// If it is not known which test killed the process, the tests are split into two halves. Repeating
/// that leaves the culprit running alone.
fn select_again(
    suite: &Suite,
    unreported_tests: BTreeSet<TestKey>,
    is_culprit_known: bool,
) -> Vec<Selection> {
    let mut finished_ids: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    if !unreported_tests.is_empty() {
        for case in suite.cases() {
            let ids = finished_ids.entry(case.test()).or_default();
            ids.push(case.id.clone());
        }
    }

    let mut tests = Vec::new();
    for (file, name) in &unreported_tests {
        let except = finished_ids.remove(&(file.as_str(), name.as_str()));
        tests.push(TestName {
            file: file.clone(),
            name: name.clone(),
            except: except.unwrap_or_default(),
        });
    }

    let groups = if is_culprit_known {
        vec![tests]
    } else {
        let second_half = tests.split_off(tests.len() / 2);
        vec![tests, second_half]
    };
    groups
        .into_iter()
        .filter(|group| !group.is_empty())
        .map(Selection::Named)
        .collect()
}
