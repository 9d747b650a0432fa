//! Tests the parser on the reports of small runs.

use patchproof_sdk::testing::{check_damage, check_lost_cases, output, repository};

use super::*;

const SAMPLE: &str = r#"<testsuites><testsuite name="SumTest" tests="2">
    <testcase name="testKeeps with data set #0" class="SumTest" classname="SumTest"
        file="/tree/SumTest.php"/>
    <testcase name="testAdds" class="SumTest" classname="SumTest" file="/tree/SumTest.php">
        <failure>SumTest::testAdds
Failed asserting that -1 is 5.</failure></testcase></testsuite></testsuites>"#;

fn parse(output: &Output) -> Report {
    super::parse("", "/tree", output)
}

#[test]
fn an_error_at_shutdown_is_seen_behind_a_failed_test() {
    let output = Output {
        exit_status: Some(255),
        text: "Failed asserting that -1 is 5.\n\nFAILURES!\n\
               Tests: 2, Assertions: 2, Failures: 1.\n\
               PHP Fatal error:  Uncaught Exception: no log in /tree/calc.php:3"
            .into(),
        reports: vec![SAMPLE.into()],
    };

    let report = parse(&output);

    assert!(report.complete);
    assert_eq!(report.cases[2].name, outside_tests::NAME);
    assert!(report.cases[2].message.starts_with("PHP Fatal error"));
}

#[test]
fn scripts_risky_tests_and_hooks_are_told_apart() {
    let xml = r#"<testsuite><testcase name="/tree/tests/sum.phpt"/>
        <testcase name="testRuns" classname="T">
        <error type="PHPUnit\Framework\RiskyTestError">T::testRuns
This test did not perform any assertions</error></testcase>
        <testcase name="tearDownAfterClass"><failure>tearDownAfterClass
Exception in T::tearDownAfterClass
no log</failure></testcase></testsuite>"#;

    let cases = parse(&output(xml, 1)).cases;

    let results: Vec<_> = cases.iter().map(|case| (&*case.id, case.outcome)).collect();
    assert_eq!(
        results,
        [
            ("tests/sum.phpt", Outcome::Passed),
            ("T::testRuns", Outcome::Skipped),
            (outside_tests::NAME, Outcome::Failed),
        ]
    );
    assert_eq!(
        cases[2].message,
        "Exception in T::tearDownAfterClass no log"
    );
}

#[test]
fn neither_a_message_nor_a_risk_beside_it_excuses_a_failure() {
    let risk = r#"<error type="PHPUnit\Framework\RiskyTestError">T::testA</error>"#;
    for faults in [
        "<failure>T::testA\nThis test should have thrown</failure>",
        "<error type='Exception'>T::testA\nThis test did not perform any assertions</error>",
        &risk.replace("error", "failure"),
        &format!("<failure>T::testA</failure>{risk}"),
        &format!("{risk}<error type='TypeError'>T::testA</error>"),
    ] {
        let xml = format!("<testcase name='testA' classname='T'>{faults}</testcase>");

        let cases = parse(&output(&xml, 1)).cases;

        assert_eq!(cases[0].outcome, Outcome::Failed, "{faults}");
    }
}

fn run(xml: &str, text: &str, status: i32) -> Report {
    parse(&Output {
        exit_status: Some(status),
        text: text.into(),
        reports: vec![xml.into()],
    })
}

#[test]
fn a_warning_or_a_hook_that_fails_the_run_is_outside_the_tests() {
    let passing = "<testsuite><testcase name='testA' classname='T'/></testsuite>";
    for (xml, status) in [(passing, 1), (SAMPLE, 2), ("<testsuites/>", 2)] {
        let report = run(xml, "", status);

        assert!(report.complete, "{xml}");
        assert_eq!(report.cases.last().unwrap().name, outside_tests::NAME);
    }
}

#[test]
fn a_selection_that_matches_nothing_is_complete() {
    let report = run("<testsuites/>", "No tests executed!", 1);

    assert!(report.complete && report.cases.is_empty());
}

#[test]
fn a_test_file_that_does_not_load_is_a_build_failure() {
    let text = "\nAn error occurred inside PHPUnit.\n\nMessage:  syntax error\nLocation: T.php:1";

    let report = run("", text, 255);

    assert!(report.complete);
    assert!(
        report.build_failures[0]
            .message
            .starts_with("Message:  syntax error")
    );
}

const PEST_SAMPLE: &str = r#"<testsuites><testsuite name="Tests\Unit\SumTest">
    <testcase name="`sum` → it adds with data set &quot;(2, 3)&quot;" classname="Tests.Unit.SumTest"
        file="tests/Unit/SumTest.php::`sum` → it adds with data set &quot;(2, 3)&quot;">
        <failure type="PHPUnit\Framework\ExpectationFailedException"
        >`sum` → it adds with data set "(2, 3)"Failed asserting that -1 is identical to 5.
at tests/Unit/SumTest.php:4</failure></testcase>
    <testcase name="Keeps 2 numbers" classname="Tests.Unit.OldTest"
        file="Old (Tests\Unit\Old)::Keeps 2 numbers"/></testsuite></testsuites>"#;

#[test]
fn pest_names_its_closures_and_its_classes_in_words() {
    repository(&[
        ("tests/Feature/OldTest.php", ""),
        (
            "tests/Unit/OldTest.php",
            "public function testKeeps2Numbers(): void {}",
        ),
    ]);

    let report = run(PEST_SAMPLE, "", 1);

    let cases = report.cases.iter();
    let locations: Vec<_> = cases.map(|case| [&case.file, &case.name]).collect();
    assert!(report.complete);
    assert_eq!(
        locations,
        [
            ["tests/Unit/SumTest.php", "`sum` → it adds"],
            ["tests/Unit/OldTest.php", "testKeeps2Numbers"]
        ]
    );
    assert!(report.cases[0].message.starts_with("Failed asserting"));
}

#[test]
fn damage_never_reads_as_a_pass() {
    check_damage(SAMPLE, parse);
    check_damage(PEST_SAMPLE, parse);
}

#[test]
fn a_truncated_report_loses_no_case_silently() {
    check_lost_cases(SAMPLE, parse);
}
