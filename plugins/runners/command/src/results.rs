//! Reads the results of an arbitrary test command.
//!
//! If the user configured a report file, it is read as JUnit XML or TAP. Otherwise the command's
//! output is read as TAP, and failing that, the whole command counts as one test.

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{cause, junit, report, tap};

const EXIT_NOT_EXECUTABLE: i32 = 126;
const EXIT_NOT_FOUND: i32 = 127;
const WHOLE_COMMAND_NAME: &str = "the test command";

/// Reads the output of the project at `root`.
pub fn parse(root: &str, output: &Output) -> Report {
    let report_text = output.reports.concat();
    let (cases, has_ended) = if report_text.is_empty() {
        read_tap(&output.text).unwrap_or_else(|| read_exit_status(root, output))
    } else {
        read_report_file(root, &report_text)
    };

    let report = Report {
        cases,
        ..report::empty()
    };
    report::conclude(root, report, has_ended, output)
}

/// Returns the cases in a report file, and whether the file reached its end.
fn read_report_file(root: &str, text: &str) -> (Vec<Case>, bool) {
    let (test_cases, is_xml_intact) = junit::parse(text);
    if !is_xml_intact && let Some(tap_results) = read_tap(text) {
        return tap_results;
    }

    let cases = test_cases
        .into_iter()
        .map(|test_case| to_case(root, test_case))
        .collect();
    (cases, is_xml_intact)
}

/// What follows a failure in TAP has no fixed form, so its cause has to be looked for.
fn read_tap(text: &str) -> Option<(Vec<Case>, bool)> {
    let (mut cases, has_ended) = tap::parse(text)?;
    for case in &mut cases {
        if case.outcome == Outcome::Failed {
            case.message = match error_in_yaml(&case.message) {
                Some(error) => error.to_owned(),
                None => cause::excerpt(&case.message),
            };
        }
    }
    Some((cases, has_ended))
}

/// Returns the text from the `error` field on, in a block of diagnostics such as Node.js writes.
fn error_in_yaml(diagnostics: &str) -> Option<&str> {
    let (_, error) = diagnostics.strip_prefix("---")?.split_once("\nerror: ")?;
    Some(error.trim_start_matches("|-").trim_start())
}

fn to_case(root: &str, test_case: junit::TestCase) -> Case {
    let id = if test_case.class.is_empty() {
        test_case.name
    } else {
        format!("{}::{}", test_case.class, test_case.name)
    };
    Case {
        name: id.clone(),
        id,
        file: root.to_owned(),
        outcome: test_case.outcome,
        message: test_case.message,
    }
}

/// Treats the whole command as one test, and tells whether it ran to its end. A command that could
/// not start or that timed out gives no case.
fn read_exit_status(root: &str, output: &Output) -> (Vec<Case>, bool) {
    let outcome = match output.exit_status {
        Some(0) => Outcome::Passed,
        Some(EXIT_NOT_EXECUTABLE | EXIT_NOT_FOUND) | None => return (Vec::new(), false),
        Some(_) => Outcome::Failed,
    };

    let message = match outcome {
        Outcome::Failed => cause::excerpt(&output.text),
        _ => String::new(),
    };
    let case = Case {
        id: WHOLE_COMMAND_NAME.into(),
        file: root.to_owned(),
        name: WHOLE_COMMAND_NAME.into(),
        outcome,
        message,
    };
    (vec![case], true)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases};

    use super::*;

    const XML_SAMPLE: &str = "<testsuite><testcase name='keeps'/>\
        <testcase name='adds'><failure/></testcase></testsuite>";
    const TAP_SAMPLE: &str = "1..2\nok 1 - keeps\nnot ok 2 - adds";

    /// Parses a sample as a configured report file, which the test command starts with a newline.
    fn parse_as_report_file(output: &Output) -> Report {
        let output = Output {
            reports: vec![format!("\n{}", output.text)],
            ..output.clone()
        };
        parse("", &output)
    }

    #[test]
    fn the_error_field_of_a_diagnostic_is_the_cause() {
        let text = "1..1\nnot ok 1\n  ---\n  error: |-\n    -1 == 5\n  code: 'ERR_ASSERTION'";
        let (cases, _) = read_tap(text).unwrap();
        assert_eq!(cases[0].message.lines().next(), Some("-1 == 5"));
    }

    #[test]
    fn damage_to_a_report_file_never_reads_as_a_pass() {
        check_damage(XML_SAMPLE, parse_as_report_file);
        check_damage(TAP_SAMPLE, parse_as_report_file);
    }

    #[test]
    fn a_truncated_report_file_loses_no_case_silently() {
        check_lost_cases(XML_SAMPLE, parse_as_report_file);
        check_lost_cases(TAP_SAMPLE, parse_as_report_file);
    }
}
