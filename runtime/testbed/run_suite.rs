//! Runs a selection of tests to its end. When a test crashes or hangs the process, the tests that
//! had no turn are run in a new process without it.

use std::collections::{BTreeSet, HashSet, VecDeque};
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

    while let Some(selection) = pending_selections.pop_front() {
        let hang_count = suite.cases().iter().filter(|case| case.hung()).count();
        if process_count == MAX_PROCESSES || hang_count == MAX_HANGS {
            suite.unfinished = Some("the tests kept crashing or hanging".into());
            break;
        }

        process_count += 1;
        let process = run_test_process(testbed, target, &selection)?;
        let is_culprit_known = has_outcome(&process.report, Outcome::Interrupted);

        record_ending(&mut suite, &process, target.timeout);
        record_build_failures(&mut suite, &process.report);
        let unreported_tests = record_cases(&mut suite, process, &selection, target.timeout);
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
        let problem = format!("{problem}\n{}", process.output);
        suite.unfinished = Some(problem.trim_end().to_owned());
    }
    suite.too_slow = suite.unfinished.is_some() && process.exit_status.is_none();

    suite.transcript = if report.cases.is_empty() {
        Some(format!("$ {}\n{}", process.command, process.output))
    } else {
        None
    };
}

/// Returns whether the process reached its end, with an exit status that agrees with its report.
/// The runner makes the same claim in `complete`, but a plugin is not trusted with this check.
fn has_ended_normally(process: &ProcessResult) -> bool {
    let Some(exit_status) = process.exit_status else {
        return false;
    };
    let report = &process.report;
    let reports_failure = has_outcome(report, Outcome::Failed) || !report.build_failures.is_empty();
    let exited_with_failure = exit_status != 0;
    report.complete && exited_with_failure == reports_failure
}

fn describe_ending(exit_status: Option<i32>, timeout: Duration) -> String {
    match exit_status {
        Some(status) => format!("the test process ended with status {status}"),
        None => format!("no result within {} s", timeout.as_secs()),
    }
}

/// Adds the build failures of the paths that have none yet.
fn record_build_failures(suite: &mut Suite, report: &Report) {
    for failure in &report.build_failures {
        let mut recorded_failures = suite.build_failures.iter();
        if !recorded_failures.any(|recorded| recorded.path == failure.path) {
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

    let mut unreported_tests = BTreeSet::new();
    for case in process.report.cases {
        if recorded_ids.contains(&case.id) {
            continue;
        }
        let (status, message) = match case.outcome {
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
            id: case.id,
            file: case.file,
            name: case.name,
            status,
            message,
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
    let mut tests = Vec::new();
    for (file, name) in unreported_tests {
        let except = suite
            .cases()
            .iter()
            .filter(|case| case.file == file && case.name == name)
            .map(|case| case.id.clone())
            .collect();
        tests.push(TestName { file, name, except });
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
