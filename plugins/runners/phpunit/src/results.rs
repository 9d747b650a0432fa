//! Reads the JUnit XML report that PHPUnit or Pest writes.

use patchproof_sdk::junit::{DetailedCase, Fault};
use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{junit, outside_tests, path, report};

use crate::pest;

const FATAL_ERROR_MARKERS: &[&str] = &["Parse error", "Fatal error", "ParseError"];
/// PHPUnit 9 reports a risky test, such as one without assertions, as an `<error>` of one of these
/// types. It does not count that test as failed, though.
const RISKY_EXCEPTIONS: &[&str] = &[
    r"PHPUnit\Framework\RiskyTestError",
    r"PHPUnit\Framework\CoveredCodeNotExecutedException",
    r"PHPUnit\Framework\MissingCoversAnnotationException",
    r"PHPUnit\Framework\OutputError",
    r"PHPUnit\Framework\UnintentionallyCoveredCodeError",
];
/// PHPUnit exits with this status if an exception was thrown. A higher one comes from a shutdown
/// function or a crash.
const ERROR_STATUS: i32 = 2;
/// PHPUnit 10 and later print this, and then the message, if a test file does not load.
const LOAD_ERROR_HEADING: &str = "An error occurred inside PHPUnit.";
const NO_TESTS_MARKERS: &[&str] = &["No tests executed", "No tests found"];

/// Reads the results of the project at `root`. `tree` is the repository's absolute path.
///
/// A warning that fails the run, as under `failOnWarning`, is a failure outside the tests.
pub fn parse(root: &str, tree: &str, output: &Output) -> Report {
    let (test_cases, is_xml_intact) = junit::parse_in_detail(&output.reports.concat());
    let mut report = report::empty();
    let mut pest_classes = pest::Classes::new(root);
    for test_case in &test_cases {
        let case = if pest::has_written(&test_case.case) {
            Some(pest_classes.read_case(&test_case.case))
        } else {
            to_case(root, tree, test_case)
        };
        report.cases.extend(case);
    }
    if let Some(status) = output.exit_status
        && is_xml_intact
        && let Some(log) = log_of_unreported_error(status, &test_cases, &output.text)
    {
        let case = outside_tests::exit_status_case(root, status, log);
        report.cases.push(case);
    }

    let has_crashed = !is_xml_intact && output.exit_status.is_some();
    let has_load_failed = output.text.contains(LOAD_ERROR_HEADING);
    let is_cause =
        |line: &str| is_fatal_error(line) || (has_load_failed && line.starts_with("Message: "));
    let has_build_failed = has_crashed && output.text.lines().any(is_cause);
    if has_build_failed {
        let failure = report::build_failure(root, &output.text, is_cause);
        report.build_failures.push(failure);
    }

    let says_no_tests = NO_TESTS_MARKERS
        .iter()
        .any(|marker| output.text.contains(marker));
    let has_no_tests = test_cases.is_empty() && says_no_tests;
    let has_ended = is_xml_intact || has_build_failed || has_no_tests;
    let mut report = report::conclude(root, report, has_ended, output);
    // Under `failOnEmptyTestSuite`, a selection that this tree lacks gives the status 1.
    report.complete |= has_no_tests && is_xml_intact && output.exit_status == Some(1);
    report
}

/// If `status` shows an error that the report lacks, returns the part of `text` that tells of it.
fn log_of_unreported_error<'a>(
    status: i32,
    test_cases: &[DetailedCase],
    text: &'a str,
) -> Option<&'a str> {
    if status > ERROR_STATUS {
        return text.rsplit("\nTests: ").next();
    }
    // From PHPUnit 10 on, the report has no errors of class hooks or of data providers.
    let mut faults = test_cases.iter().flat_map(|test_case| &test_case.faults);
    let has_error = faults.any(|fault| fault.element == "error");
    (status == ERROR_STATUS && !has_error).then_some(text)
}

/// Returns `None` for a warning about the suite itself, which PHPUnit reports as a passing case.
fn to_case(root: &str, tree: &str, detailed: &DetailedCase) -> Option<Case> {
    let test_case = &detailed.case;
    let method = pest::without_data_set(&test_case.name);
    // The message's first line only repeats the test's name.
    let message = match test_case.message.split_once('\n') {
        Some((_test_name, cause)) => cause,
        None => &test_case.message,
    };
    let case = |id: String, file: &str, name: &str| Case {
        id,
        file: file.to_owned(),
        name: name.to_owned(),
        outcome: if is_only_risky(&detailed.faults) {
            Outcome::Skipped
        } else {
            test_case.outcome
        },
        message: message.to_owned(),
    };

    if test_case.name.ends_with(".phpt") {
        // From PHPUnit 10 on, the name lacks the folder.
        let file = path::relative(tree, &test_case.name)
            .or_else(|| path::relative(tree, &test_case.file))
            .unwrap_or(&test_case.name);
        Some(case(file.to_owned(), file, path::split(file).1))
    } else if test_case.class.is_empty() || method == "tearDownAfterClass" {
        // The first line names the hook or the data provider, and the second gives its error.
        let message = message.replacen('\n', " ", 1);
        (test_case.outcome == Outcome::Failed).then(|| outside_tests::case(root, &message))
    } else {
        let file = path::relative(tree, &test_case.file).unwrap_or_default();
        Some(case(
            format!("{}::{}", test_case.class, test_case.name),
            file,
            method,
        ))
    }
}

fn is_only_risky(faults: &[Fault]) -> bool {
    let is_risky = |fault: &Fault| {
        fault.element == "error" && RISKY_EXCEPTIONS.contains(&fault.exception.as_str())
    };
    !faults.is_empty() && faults.iter().all(is_risky)
}

fn is_fatal_error(line: &str) -> bool {
    FATAL_ERROR_MARKERS
        .iter()
        .any(|marker| line.contains(marker))
}

#[cfg(test)]
mod tests;
