//! Tests the parser on the output of small runs.

use patchproof_sdk::testing::{check_damage, check_lost_cases, output};

use super::*;

const SAMPLE: &str = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"pass","Package":"m","Test":"TestA"}
{"Action":"run","Package":"m","Test":"TestB"}
{"Action":"output","Package":"m","Test":"TestB","Output":"    a_test.go:9: got 1\n"}
{"Action":"fail","Package":"m","Test":"TestB"}
{"Action":"fail","Package":"m"}"#;

fn parse_output(output: &Output) -> Report {
    parse(&TestIndex::default(), output)
}

#[test]
fn a_package_that_fails_after_its_tests_is_a_failure() {
    let text = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"pass","Package":"m","Test":"TestA"}
{"Action":"fail","Package":"m"}"#;
    let report = parse_output(&output(text, 1));

    assert!(report.complete);
    assert_eq!(report.cases[1].name, outside_tests::NAME);
    assert_eq!(report.cases[1].outcome, Outcome::Failed);
}

#[test]
fn a_failures_message_starts_with_the_tests_log() {
    let text = r#"{"Action":"run","Package":"m","Test":"TestA"}
{"Action":"output","Package":"m","Test":"TestA","Output":"listening\n"}
{"Action":"output","Package":"m","Test":"TestA","Output":"    a_test.go:9: got 1\n"}
{"Action":"fail","Package":"m","Test":"TestA"}"#;
    let report = parse_output(&output(text, 1));

    assert_eq!(report.cases[0].message, "a_test.go:9: got 1\nlistening");
}

/// Parses events that are written as `action test, action test`, and returns the cases in that form.
fn outcomes_of(events: &str, exit_status: i32) -> String {
    let mut text = String::new();
    for event in events.split(", ") {
        let (action, test) = event.split_once(' ').unwrap_or((event, ""));
        text += &format!("{{\"Action\":\"{action}\",\"Package\":\"m\",\"Test\":\"{test}\"}}\n");
    }
    let report = parse_output(&output(&text, exit_status));
    assert!(report.complete, "{events}");

    let describe = |case: &Case| format!("{:?} {}", case.outcome, case.id).replace("Outcome::", "");
    let cases: Vec<String> = report.cases.iter().map(describe).collect();
    cases.join(", ").replace("m::", "")
}

#[test]
fn a_failing_test_that_another_test_runs_is_no_result() {
    for inner in ["A/inner", "Other", "A"] {
        let events = format!("run A, run {inner}, fail {inner}, pass A, pass");
        assert_eq!(outcomes_of(&events, 0), "Passed A");
    }
}

#[test]
fn parallel_tests_and_subtests_are_not_taken_for_inner_ones() {
    let events = "run A, pause A, run B, cont A, run A/x, fail A/x, pass B, fail A, fail";
    assert_eq!(outcomes_of(events, 1), "Failed A, Passed B, Failed A/x");
}

#[test]
fn a_failure_that_test_main_overlooks_is_no_pass() {
    assert_eq!(outcomes_of("run A, fail A, pass", 0), "Skipped A");
}

#[test]
fn a_parent_gives_the_assertion_of_its_subtest_as_the_cause() {
    let text = r#"{"Action":"run","Package":"m","Test":"TestP"}
{"Action":"run","Package":"m","Test":"TestP/s"}
{"Action":"output","Package":"m","Test":"TestP/s","Output":"    a_test.go:7: \n"}
{"Action":"output","Package":"m","Test":"TestP/s","Output":"        \tError Trace:\ta.go:3\n"}
{"Action":"output","Package":"m","Test":"TestP/s","Output":"        \tError:  \tNot equal: \n"}
{"Action":"output","Package":"m","Test":"TestP/s","Output":"        \t\texpected: 5\n"}
{"Action":"output","Package":"m","Test":"TestP/s","Output":"        \tTest: x\n"}
{"Action":"fail","Package":"m","Test":"TestP/s"}
{"Action":"fail","Package":"m","Test":"TestP"}"#;
    let report = parse_output(&output(text, 1));

    let cause = report.cases[0].message.lines().next();
    assert_eq!(cause, Some("a_test.go:7: Not equal: expected: 5"));
}

#[test]
fn damage_never_reads_as_a_pass() {
    check_damage(SAMPLE, parse_output);
}

#[test]
fn a_report_truncated_within_a_package_loses_no_case_silently() {
    check_lost_cases(SAMPLE, parse_output);
}
