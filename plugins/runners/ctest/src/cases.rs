//! Turns CTest's report, its list of tests and its output into cases.

use std::collections::BTreeMap;

use patchproof_sdk::cause;
use patchproof_sdk::junit::TestCase;
use patchproof_sdk::runner::{Case, Outcome};
use serde_json::Value;

use crate::googletest::{self, InnerTest};

/// CTest's report calls a test skipped for these reasons too, although CTest counts it as failed.
const FAILURES_TO_START: &[&str] = &[
    "Unable to find executable",
    "Required Files Missing",
    "Fixture dependency failed",
];
/// A test with `WILL_FAIL` checks the opposite of one without, so it is not the same test.
const WILL_FAIL_SUFFIX: &str = " (will fail)";
const INNER_TEST_SEPARATOR: &str = " > ";
const MAX_MESSAGE_CHARS: usize = 4000;

/// Returns the cases of the project at `root`. `listing` is CTest's list of tests as JSON, and
/// `text` is its verbose output.
pub fn cases(root: &str, test_cases: Vec<TestCase>, listing: &str, text: &str) -> Vec<Case> {
    let listing: Value = serde_json::from_str(listing).unwrap_or_default();
    let entry_by_name: BTreeMap<&str, &Value> = items(&listing["tests"])
        .filter_map(|entry| Some((entry["name"].as_str()?, entry)))
        .collect();
    let mut inner_tests = googletest::parse(text);

    let mut cases = Vec::new();
    for test_case in test_cases {
        let entry = *entry_by_name.get(&*test_case.name).unwrap_or(&&Value::Null);
        let suffix = if will_fail(entry) {
            WILL_FAIL_SUFFIX
        } else {
            ""
        };
        let name = format!("{}{suffix}", test_case.name);
        let mut program = Case {
            id: name.clone(),
            file: root.to_owned(),
            name,
            outcome: outcome_of(&test_case),
            message: test_case.message,
        };

        let tests = inner_tests.remove(&*test_case.name).unwrap_or_default();
        let mut inner_cases: Vec<Case> = tests
            .iter()
            .map(|test| inner_case(&program, test))
            .collect();
        if let Some(failure) = inner_cases
            .iter()
            .find(|case| case.outcome == Outcome::Failed)
            && !failure.message.is_empty()
        {
            program.message.clone_from(&failure.message);
        }
        cases.push(program);
        if !runs_one_inner_test(entry) {
            cases.append(&mut inner_cases);
        }
    }
    for case in &mut cases {
        if case.outcome == Outcome::Failed && matches!(&*case.message, "" | "Failed") {
            case.message = cause::excerpt("");
        }
    }
    cases
}

/// Returns the name under which CTest runs the test that the host knows as `name`.
pub fn ctest_name(name: &str) -> &str {
    let program = name.split(INNER_TEST_SEPARATOR).next().unwrap_or(name);
    program.trim_end_matches(WILL_FAIL_SUFFIX)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn will_fail(entry: &Value) -> bool {
    let mut properties = items(&entry["properties"]);
    properties.any(|property| property["name"] == "WILL_FAIL" && property["value"] == true)
}

/// `gtest_discover_tests` already makes a CTest test of each inner test.
fn runs_one_inner_test(entry: &Value) -> bool {
    let words = items(&entry["command"]).filter_map(Value::as_str);
    let mut filters = words.filter_map(|word| word.strip_prefix("--gtest_filter="));
    filters.any(|filter| !filter.contains(['*', ':', '-']))
}

fn outcome_of(test_case: &TestCase) -> Outcome {
    let mut reasons = FAILURES_TO_START.iter();
    if reasons.any(|reason| test_case.message.starts_with(reason)) {
        Outcome::Failed
    } else {
        test_case.outcome
    }
}

fn inner_case(program: &Case, test: &InnerTest) -> Case {
    let outcome = match test.outcome {
        Outcome::Passed | Outcome::Skipped => test.outcome,
        _ if program.outcome == Outcome::Failed => Outcome::Failed,
        _ => Outcome::Skipped,
    };
    let message = match outcome {
        Outcome::Passed => String::new(),
        _ => format!("{:.MAX_MESSAGE_CHARS$}", test.printed.trim()),
    };
    let name = format!("{}{INNER_TEST_SEPARATOR}{}", program.name, test.name);
    Case {
        id: name.clone(),
        file: program.file.clone(),
        name,
        outcome,
        message,
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::junit;

    use super::*;

    #[test]
    fn a_silent_failure_still_has_a_cause() {
        let xml = "<testcase name='rows'><failure message=''/><system-out/></testcase>";

        let cases = cases("", junit::parse(xml).0, "", "");

        assert_eq!(cases[0].message, "it failed without saying why");
    }

    #[test]
    fn inner_tests_are_cases_and_will_fail_makes_another_test() {
        let xml = "<testcase name='unit'><failure/></testcase><testcase name='bad'/>";
        let listing = r#"{"tests": [
            {"name": "bad", "properties": [{"name": "WILL_FAIL", "value": true}]}]}"#;
        let text = "    Start  1: unit\n\
                    1: [ RUN      ] Sum.Keeps\n1: [       OK ] Sum.Keeps (0 ms)\n\
                    1: [ RUN      ] Sum.Adds\n1: -1 is not 5\n1: [  FAILED  ] Sum.Adds (0 ms)\n\
                    1: [  FAILED  ] 1 test, listed below:";

        let cases = cases("", junit::parse(xml).0, listing, text);

        let results: Vec<_> = cases
            .iter()
            .map(|case| {
                (
                    &*case.id,
                    ctest_name(&case.name),
                    case.outcome,
                    &*case.message,
                )
            })
            .collect();
        assert_eq!(
            results,
            [
                ("unit", "unit", Outcome::Failed, "-1 is not 5"),
                ("unit > Sum.Keeps", "unit", Outcome::Passed, ""),
                ("unit > Sum.Adds", "unit", Outcome::Failed, "-1 is not 5"),
                ("bad (will fail)", "bad", Outcome::Passed, ""),
            ]
        );
    }
}
