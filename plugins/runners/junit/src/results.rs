//! Reads the JUnit XML reports that Maven and Gradle write.

use std::collections::BTreeMap;

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{junit, outside_tests, path, report};

use crate::maven_log;

/// The test command exits with this status when the build tool itself failed, and not just a test.
pub const EXIT_BUILD_TOOL_FAILED: i32 = 2;

const COMPILATION_FAILURE_MARKERS: &[&str] =
    &["COMPILATION ERROR", "Compilation fail", "Compilation error"];
/// A failure of a class as a whole, as in `@AfterAll`, is reported under one of these names.
const CLASS_FAILURE_NAMES: &[&str] = &["", "classMethod", "executionError", "initializationError"];

/// Reads the results of the project at `root`. The reports name only classes, so each class's file
/// is looked up among the paths in `test_sources`.
pub fn parse(root: &str, test_sources: &[String], output: &Output) -> Report {
    let report_file = |index| output.reports.get(index).map_or("", String::as_str);
    let xml = report_file(0);
    let (mut test_cases, is_xml_intact) = junit::parse(xml);
    maven_log::restore_failures(&mut test_cases, report_file(1));
    let mut report = report::empty();
    report.cases = to_cases(test_cases, test_sources);

    let has_ended = if output.exit_status != Some(EXIT_BUILD_TOOL_FAILED) {
        // If no test ran, there are no reports at all.
        is_xml_intact || xml.is_empty()
    } else if has_compilation_failed(&output.text) {
        let log = report::uncoloured(&output.text);
        let failure = report::build_failure(root, &log, is_compiler_error);
        report.build_failures.push(failure);
        true
    } else {
        // The tool failed for a reason that we cannot explain, so tests may be missing.
        false
    };
    report::finish(report, has_ended, output)
}

fn to_cases(test_cases: Vec<junit::TestCase>, test_sources: &[String]) -> Vec<Case> {
    let file_by_class = index_by_class(test_sources);
    let mut cases = Vec::new();
    for test_case in test_cases {
        let class = &test_case.class;
        let (outer_class, nested_class) = class.split_once('$').unwrap_or((class, ""));
        let file = file_by_class.get(outer_class).copied().unwrap_or_default();

        let is_whole_class =
            test_case.name == *class || CLASS_FAILURE_NAMES.contains(&&*test_case.name);
        if is_whole_class && test_case.outcome == Outcome::Failed {
            cases.push(outside_tests::case(file, &test_case.message));
            continue;
        }
        cases.push(Case {
            id: format!("{class}::{}", test_case.name),
            file: file.to_string(),
            name: name_within_file(nested_class, &test_case.name),
            outcome: test_case.outcome,
            message: test_case.message,
        });
    }
    cases
}

/// Maps every name that a file's class could have to that file. For `java/c/SumTest.java`, these
/// are `SumTest`, `c.SumTest` and `java.c.SumTest`.
fn index_by_class(test_sources: &[String]) -> BTreeMap<String, &str> {
    let mut file_by_class = BTreeMap::new();
    for file in test_sources {
        let (stem, _extension) = file.rsplit_once('.').unwrap_or_default();
        for folder in path::upwards(stem) {
            if let Some(class_path) = path::relative(folder, stem) {
                let class = class_path.replace('/', ".");
                file_by_class.entry(class).or_insert(file.as_str());
            }
        }
    }
    file_by_class
}

/// Returns the name that `classify` gives to the same test: `keeps(int)[1]` in the nested class
/// `Small` becomes `Small$keeps`.
fn name_within_file(nested_class: &str, reported_name: &str) -> String {
    let before_parameters = reported_name.split(['(', '[', '{']).next();
    let method = before_parameters.unwrap_or_default().trim();
    if nested_class.is_empty() {
        method.to_owned()
    } else {
        format!("{nested_class}${method}")
    }
}

fn has_compilation_failed(log: &str) -> bool {
    COMPILATION_FAILURE_MARKERS
        .iter()
        .any(|marker| log.contains(marker))
}

fn is_compiler_error(line: &str) -> bool {
    let has_source_location = line.contains(".java:") || line.contains(".kt:");
    has_source_location && !line.to_lowercase().contains("warning")
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases, output};

    use super::*;

    const SAMPLE: &str = r#"<testsuite tests="2">
        <testcase name="keeps(int)[1]" classname="c.SumTest$Small"/>
        <testcase name="adds()" classname="c.SumTest"><failure message="-1 is not 5"/></testcase>
        </testsuite>"#;

    fn parse_output(output: &Output) -> Report {
        parse("", &["src/test/java/c/SumTest.java".into()], output)
    }

    #[test]
    fn a_failure_of_a_whole_class_is_outside_the_tests() {
        let after_all = r#"<testsuite><testcase name="" classname="c.SumTest">
            <error message="no log" type="java.lang.IllegalStateException"/></testcase></testsuite>"#;

        let report = parse_output(&output(&format!("{SAMPLE}{after_all}"), 1));

        let id = "(outside the tests) src/test/java/c/SumTest.java";
        assert_eq!(report.cases[2].id, id);
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse_output);
    }

    #[test]
    fn a_report_truncated_within_a_class_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse_output);
    }
}
