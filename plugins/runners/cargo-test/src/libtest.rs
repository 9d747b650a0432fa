//! Reads what one test executable printed, in the text format of libtest, Rust's test harness.
//!
//! ```text
//! running 2 tests
//! test adds ... ok
//! test divides ... FAILED
//! failures:
//! ---- divides stdout ----
//! (what that test printed)
//! test result: FAILED. 1 passed; 1 failed; 0 ignored
//! ```
//!
//! Stable Rust has no machine-readable format, and a test can print anything. So the results are
//! trusted only if they add up to the counts in the summary line.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::cause;
use patchproof_sdk::runner::Outcome;

use crate::test_name::{doctest_line, without_doctest_suffix};

const MAX_OUTPUT_CHARS: usize = 4000;
const MAX_COMPARED_VALUE_CHARS: usize = 80;

/// The results that one test executable printed.
pub struct ExecutableResults<'a> {
    pub tests: Vec<TestResult<'a>>,
    /// This is false if the output stops before its summary, or disagrees with it.
    pub matches_summary: bool,
}

/// The result of one test.
pub struct TestResult<'a> {
    pub name: &'a str,
    pub outcome: Outcome,
    /// This is what the test printed. libtest shows it only for a failure.
    captured_output: String,
}

impl<'a> TestResult<'a> {
    fn new(name: &'a str, outcome: Outcome) -> Self {
        Self {
            name,
            outcome,
            captured_output: String::new(),
        }
    }

    /// Says why the test failed, if it did.
    pub fn message(&self) -> String {
        match self.outcome {
            Outcome::Failed => failure_message(&self.captured_output),
            _ => String::new(),
        }
    }
}

/// Puts the cause of a failure on a line above what the test `printed`.
pub fn failure_message(printed: &str) -> String {
    // A test can also return an error, fail to panic, or be a doctest that does not compile.
    if !printed.lines().any(is_panic_location) {
        return cause::excerpt(printed);
    }

    // The panic's message is on the line after its location. If an assertion compared two
    // values, they follow on the next lines.
    let mut panic_lines = printed
        .lines()
        .skip_while(|line| !is_panic_location(line))
        .skip(1)
        .map(str::trim)
        .filter(|line| !line.is_empty());

    let mut cause = panic_lines.next().unwrap_or_default().to_owned();
    for value in panic_lines.take_while(|line| is_compared_value(line)) {
        cause += &format!("; {value:.MAX_COMPARED_VALUE_CHARS$}");
    }

    let output = printed.trim();
    format!("{cause}\n{output:.MAX_OUTPUT_CHARS$}")
        .trim()
        .to_owned()
}

fn is_panic_location(line: &str) -> bool {
    line.contains("panicked at") && line.ends_with(':')
}

fn is_compared_value(line: &str) -> bool {
    line.starts_with("left: ") || line.starts_with("right: ")
}

/// Reads the lines that one test executable printed. `listed_names` are the tests that it said it
/// would run, which doctests do not say.
pub fn parse<'a>(lines: &[&'a str], listed_names: &BTreeSet<&'a str>) -> ExecutableResults<'a> {
    let mut results = match read_final_summary(lines, listed_names) {
        Some(tests) => ExecutableResults {
            tests,
            matches_summary: true,
        },
        None => read_result_lines(lines),
    };

    let mut output_by_name = captured_output(lines);
    for test in &mut results.tests {
        let output = output_by_name.remove(without_doctest_suffix(test.name));
        test.captured_output = output.unwrap_or_default();
    }
    // The doctests of one item share an id, and the host numbers them in the order given here.
    results.tests.sort_by_key(|test| doctest_line(test.name));
    results
}

/// Works the results out from the last summary and the list of failures above it, if these account
/// for every listed test. A test that runs a test executable puts that one's result lines and
/// summary among the real ones, but it cannot print after the end.
fn read_final_summary<'a>(
    lines: &[&'a str],
    listed_names: &BTreeSet<&'a str>,
) -> Option<Vec<TestResult<'a>>> {
    let summary_index = lines.iter().rposition(|line| is_summary(line))?;
    let earlier_lines = &lines[..summary_index];

    let failed_names: BTreeSet<&str> = earlier_lines
        .iter()
        .rev()
        .skip_while(|line| line.is_empty())
        .map_while(|line| line.strip_prefix("    "))
        .collect();
    let ignored_names: BTreeSet<&str> = earlier_lines
        .iter()
        .filter_map(|line| parse_result_line(line))
        .filter(|(_, status)| parse_status(status) == Outcome::Skipped)
        .map(|(name, _)| name)
        .collect();

    let result_of = |name: &&'a str| {
        let outcome = if failed_names.contains(name) {
            Outcome::Failed
        } else if ignored_names.contains(name) {
            Outcome::Skipped
        } else {
            Outcome::Passed
        };
        TestResult::new(name, outcome)
    };
    let tests: Vec<TestResult> = listed_names.iter().map(result_of).collect();
    let is_accounted_for = !tests.is_empty() && counts_match(&tests, &[lines[summary_index]]);
    is_accounted_for.then_some(tests)
}

pub fn is_summary(line: &str) -> bool {
    line.starts_with("test result: ")
}

/// Returns what each failed test printed, by the test's name.
fn captured_output<'a>(lines: &[&'a str]) -> BTreeMap<&'a str, String> {
    let mut output_by_name: BTreeMap<&str, String> = BTreeMap::new();
    let mut current_name = None;
    for &line in lines {
        if let Some(name) = parse_output_heading(line) {
            output_by_name.remove(name);
            current_name = Some(name);
        } else if line == "failures:" || is_summary(line) {
            current_name = None;
        } else if let Some(name) = current_name {
            let output = output_by_name.entry(name).or_default();
            output.extend([line, "\n"]);
        }
    }
    output_by_name
}

/// Reads the line that libtest prints for each test, which is all that a crash leaves.
fn read_result_lines<'a>(lines: &[&'a str]) -> ExecutableResults<'a> {
    let mut tests: Vec<TestResult> = Vec::new();
    let mut summaries = Vec::new();
    // Result lines count only between `running` and `failures:` or the summary. The captured output
    // that follows them may look like anything.
    let mut is_running = false;
    let mut is_captured_output = false;

    for &line in lines {
        if is_summary(line) {
            summaries.push(line);
            is_running = false;
            is_captured_output = false;
        } else if line.starts_with("running ") && !is_captured_output {
            is_running = true;
        } else if line == "failures:" {
            is_running = false;
            is_captured_output = true;
        } else if is_running && let Some((name, status)) = parse_result_line(line) {
            tests.push(TestResult::new(name, parse_status(status)));
        } else if is_running
            && let Some(last_test) = tests.last_mut()
            && last_test.outcome == Outcome::Interrupted
        {
            // The output of a test's child process is not captured. It can come between the test's
            // name and its status, which then ends up on a later line.
            last_test.outcome = parse_status(line);
        }
    }

    let matches_summary = !is_running && counts_match(&tests, &summaries);
    ExecutableResults {
        tests,
        matches_summary,
    }
}

/// Splits a line such as `test adds ... ok` into the test's name and its status.
pub fn parse_result_line(line: &str) -> Option<(&str, &str)> {
    let (name, status) = line.strip_prefix("test ")?.split_once(" ...")?;
    Some((name.trim_end_matches(" - should panic"), status.trim()))
}

/// Anything other than a known status means that the test has begun and not yet ended.
fn parse_status(status: &str) -> Outcome {
    match status {
        "ok" => Outcome::Passed,
        "FAILED" => Outcome::Failed,
        _ if status.starts_with("ignored") => Outcome::Skipped,
        _ => Outcome::Interrupted,
    }
}

/// Returns the test's name from a line such as `---- divides stdout ----`.
fn parse_output_heading(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// Tells whether the numbers of passed and failed tests equal those in all summaries together.
fn counts_match(tests: &[TestResult], summaries: &[&str]) -> bool {
    let matches = |outcome, label| {
        let result_count = tests.iter().filter(|test| test.outcome == outcome).count();
        let summary_count: Option<usize> = summaries
            .iter()
            .map(|summary| number_before(summary, label))
            .sum();
        summary_count == Some(result_count)
    };
    matches(Outcome::Passed, " passed;") && matches(Outcome::Failed, " failed;")
}

fn number_before(summary: &str, label: &str) -> Option<usize> {
    let (before_label, _) = summary.split_once(label)?;
    before_label.rsplit(' ').next()?.parse().ok()
}
