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

use patchproof_sdk::runner::Outcome;

use crate::test_name::{doctest_line, is_doctest};

pub const MAX_OUTPUT_CHARS: usize = 4000;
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

impl TestResult<'_> {
    /// Returns the test's output, below a first line that gives the cause of the failure.
    pub fn message(&self) -> String {
        // The panic's message is on the line after its location. If an assertion compared two
        // values, they follow on the next lines.
        let mut panic_lines = self
            .captured_output
            .lines()
            .skip_while(|line| !line.contains("panicked at"))
            .skip(1)
            .map(str::trim)
            .filter(|line| !line.is_empty());

        let mut cause = panic_lines.next().unwrap_or_default().to_owned();
        for value in panic_lines.take_while(|line| is_compared_value(line)) {
            cause += &format!("; {value:.MAX_COMPARED_VALUE_CHARS$}");
        }

        let output = self.captured_output.trim();
        format!("{cause}\n{output:.MAX_OUTPUT_CHARS$}")
            .trim()
            .to_owned()
    }
}

fn is_compared_value(line: &str) -> bool {
    line.starts_with("left: ") || line.starts_with("right: ")
}

/// Reads the lines that one test executable printed.
pub fn parse<'a>(lines: &[&'a str]) -> ExecutableResults<'a> {
    let mut tests: Vec<TestResult> = Vec::new();
    let mut summaries = Vec::new();
    // Result lines count only between `running` and `failures:` or the summary. The captured output
    // that follows them may look like anything.
    let mut is_running = false;
    // This is the index of the test whose captured output is being read.
    let mut capturing_test: Option<usize> = None;

    for &line in lines {
        if let Some(summary) = line.strip_prefix("test result: ") {
            summaries.push(summary);
            is_running = false;
            capturing_test = None;
        } else if line.starts_with("running ") && capturing_test.is_none() {
            is_running = true;
        } else if line == "failures:" {
            is_running = false;
            capturing_test = None;
        } else if is_running && let Some((name, status)) = parse_result_line(line) {
            tests.push(TestResult {
                name,
                outcome: parse_status(status),
                captured_output: String::new(),
            });
        } else if let Some(heading) = parse_output_heading(line) {
            capturing_test = tests
                .iter()
                .position(|test| matches_heading(test.name, heading));
        } else if let Some(index) = capturing_test {
            tests[index].captured_output += &format!("{line}\n");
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
    // The doctests of one item share an id, and the host numbers them in the order given here.
    tests.sort_by_key(|test| doctest_line(test.name));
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

/// A doctest's result line may have a suffix, such as ` - compile fail`, that its heading lacks.
fn matches_heading(test_name: &str, heading: &str) -> bool {
    test_name == heading || (is_doctest(test_name) && test_name.starts_with(heading))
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
