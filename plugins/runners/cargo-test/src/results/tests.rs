//! Tests the parser on the output of small runs.

use patchproof_sdk::testing::{check_damage, check_lost_cases, output};

use super::*;

const CARGO_FAILURE_STATUS: i32 = 101;

const SAMPLE: &str = r#"{"target":{"src_path":"/t/src/lib.rs"},"executable":"/b/calc-1"}
patchproof-built
     Running unittests src/lib.rs (/b/calc-1)
sums::tests::adds: test
divides: test
patchproof-listed
     Running unittests src/lib.rs (/b/calc-1)
running 2 tests
test divides ... FAILED
test ui/case.rs [should fail to compile] ... ok
test sums::tests::adds ... ok
failures:
---- divides stdout ----
test forged ... ok
thread 'divides' panicked at src/lib.rs:1:1:
by zero
  left: 1
 right: 2
test result: FAILED. 1 passed; 1 failed; 0 ignored"#;

fn parse_output(output: &Output) -> Report {
    let workspace = Workspace {
        tree: "/t",
        root: "",
        source_files: ["src/sums.rs".into()].into(),
    };
    parse(&workspace, output)
}

#[test]
fn finds_each_tests_file_and_ignores_captured_output() {
    let report = parse_output(&output(SAMPLE, CARGO_FAILURE_STATUS));
    let locations: Vec<_> = report
        .cases
        .iter()
        .map(|case| (case.file.as_str(), case.name.as_str()))
        .collect();

    assert!(report.complete);
    assert_eq!(
        locations,
        [("src/lib.rs", "divides"), ("src/sums.rs", "tests::adds")]
    );
    assert!(
        report.cases[0]
            .message
            .starts_with("by zero; left: 1; right: 2\n")
    );
}

#[test]
fn an_executable_with_a_custom_harness_can_fail_and_doctests_keep_their_order() {
    let artifact = r#"{"target":{"src_path":"/t/tests/custom.rs"},"executable":"/b/custom-1"}"#;
    let later_sections = r"
     Running tests/custom.rs (/b/custom-1)
error: test failed, to rerun pass `--test custom`
   Doc-tests calc
running 3 tests
test src/lib.rs - add (line 105) ... ok
test src/lib.rs - open (line 200) - compile ... ok
test src/lib.rs - add (line 95) ... ignored
test result: ok. 2 passed; 0 failed; 1 ignored";
    let text = format!("{artifact}\n{SAMPLE}{later_sections}");

    let report = parse_output(&output(&text, CARGO_FAILURE_STATUS));
    let later_cases: Vec<_> = report.cases[2..]
        .iter()
        .map(|case| (case.id.as_str(), case.outcome))
        .collect();
    assert_eq!(
        later_cases,
        [
            ("tests/custom.rs::main", Outcome::Failed),
            ("src/lib.rs - add", Outcome::Skipped),
            ("src/lib.rs - add", Outcome::Passed),
            ("src/lib.rs - open", Outcome::Skipped)
        ]
    );
}

#[test]
fn a_failing_test_that_another_test_runs_is_no_result() {
    let text = r#"{"target":{"src_path":"/t/tests/n.rs"},"executable":"/b/n-1"}
patchproof-built
     Running tests/n.rs (/b/n-1)
a_outer: test
inner: test
z: test
patchproof-listed
     Running tests/n.rs (/b/n-1)
running 3 tests
test a_outer ...
running 1 test
test inner ... FAILED

failures:
    inner

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.28s

ok
test inner ... ignored
test z ... ok

test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.31s"#;

    let report = parse_output(&output(text, 0));

    let outcomes: Vec<_> = report.cases.iter().map(|case| case.outcome).collect();
    assert!(report.complete);
    assert_eq!(
        outcomes,
        [Outcome::Passed, Outcome::Skipped, Outcome::Passed]
    );
}

#[test]
fn a_crash_at_exit_is_seen_behind_a_failed_test() {
    let failure = "\nerror: test failed, to rerun pass `--lib`";
    let crash = format!(
        "\nleak of 3 handles{failure}\n\nCaused by:\n  \
         process didn't exit successfully: `/b/calc-1` (signal: 6, SIGABRT: process abort signal)"
    );
    let parse_with =
        |ending: &str| parse_output(&output(&format!("{SAMPLE}{ending}"), CARGO_FAILURE_STATUS));

    assert_eq!(parse_with(failure).cases.len(), 2);
    let case = &parse_with(&crash).cases[2];
    assert_eq!(case.id, "(outside the tests) src/lib.rs");
    assert!(case.message.starts_with("leak of 3 handles\n"));
}

#[test]
fn damage_never_reads_as_a_pass() {
    check_damage(SAMPLE, parse_output);
}

#[test]
fn a_truncated_report_loses_no_case_silently() {
    check_lost_cases(SAMPLE, parse_output);
}
