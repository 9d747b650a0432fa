//! Reads the JUnit XML reports that Maven and Gradle write.

use std::collections::BTreeMap;

use patchproof_sdk::runner::{Case, Outcome, Output, Report};
use patchproof_sdk::{junit, outside_tests, path, repo, report};

use crate::display_names::{self, Method};
use crate::maven_log;

/// The test command exits with this status when the build tool itself failed, and not just a test.
pub const EXIT_BUILD_TOOL_FAILED: i32 = 2;

const COMPILATION_FAILURE_MARKERS: &[&str] =
    &["COMPILATION ERROR", "Compilation fail", "Compilation error"];
/// A failure of a class as a whole, as in `@AfterAll`, is reported under one of these names.
const CLASS_FAILURE_NAMES: &[&str] = &["", "classMethod", "executionError", "initializationError"];

type FileByClass<'a> = BTreeMap<String, &'a str>;

/// Reads the results of the project at `root`. The reports name only classes, so each class's file
/// is looked up among the paths in `test_sources`.
pub fn parse(root: &str, test_sources: &[String], output: &Output) -> Report {
    let report_file = |index| output.reports.get(index).map_or("", String::as_str);
    let xml = report_file(0);
    let (detailed_cases, is_xml_intact) = junit::parse_in_detail(xml);
    let file_by_class = index_by_class(test_sources);
    let mut test_cases = without_titles(detailed_cases, &file_by_class);
    maven_log::restore_failures(&mut test_cases, report_file(1));
    let mut report = report::empty();
    report.cases = to_cases(test_cases, &file_by_class);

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

/// Names each class and method as its source does, where the report has its `@DisplayName`.
fn without_titles(
    cases: Vec<junit::DetailedCase>,
    file_by_class: &FileByClass,
) -> Vec<junit::TestCase> {
    let mut methods_by_file: BTreeMap<&str, Vec<Method>> = BTreeMap::new();
    let mut test_cases = Vec::new();
    for junit::DetailedCase {
        mut case, suite, ..
    } in cases
    {
        let file_of = |class: &str| file_by_class.get(split_class(class).0).copied();
        // Surefire keeps the class's real name for the suite.
        let has_class_title = file_of(&suite).is_some()
            && file_of(&case.class).is_none()
            && !is_qualified_name(&case.class);
        let class = if has_class_title { &suite } else { &case.class };

        if let Some(file) = file_of(class) {
            let methods = methods_by_file
                .entry(file)
                .or_insert_with(|| read_methods(file));
            if has_class_title {
                case.class = class_with_title(&case, &suite, methods);
            }
            let (_, nested_class) = split_class(&case.class);
            let has_title = |method: &&Method| {
                method.nested_class == nested_class && method.title.as_ref() == Some(&case.name)
            };
            if let Some(method) = methods.iter().find(has_title) {
                case.name = method.name.clone();
            }
        }
        test_cases.push(case);
    }
    test_cases
}

/// Recognises a class that a suite takes from a library, such as `org.tck.MapTester`.
fn is_qualified_name(class: &str) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || "._$".contains(c);
    class.starts_with(char::is_lowercase) && class.contains('.') && class.chars().all(is_name_char)
}

/// Returns nothing for a file that has neither titles nor nested classes.
fn read_methods(file: &str) -> Vec<Method> {
    let is_needed = |source: &String| source.contains("DisplayName") || source.contains("Nested");
    let source = repo::text("", file).filter(is_needed);
    display_names::methods(&source.unwrap_or_default())
}

/// Returns the class of a case that gives only that class's title. `methods` are those of the file
/// of the `suite`.
fn class_with_title(case: &junit::TestCase, suite: &str, methods: &[Method]) -> String {
    let method_name = name_within_file("", &case.name);
    let candidates = methods.iter().filter(|method| method.name == method_name);
    // A generator can make titles too, and then the method's name has to do.
    let best = candidates.min_by_key(|method| method.class_title.as_ref() != Some(&case.class));
    match best {
        Some(method) if !method.nested_class.is_empty() => {
            format!("{}${}", split_class(suite).0, method.nested_class)
        }
        _ => suite.to_owned(),
    }
}

/// Splits `c.SumTest$Small` into the class that names the file and the one inside it.
fn split_class(class: &str) -> (&str, &str) {
    class.split_once('$').unwrap_or((class, ""))
}

fn to_cases(test_cases: Vec<junit::TestCase>, file_by_class: &FileByClass) -> Vec<Case> {
    let mut cases = Vec::new();
    for test_case in test_cases {
        let class = &test_case.class;
        let (outer_class, nested_class) = split_class(class);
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
fn index_by_class(test_sources: &[String]) -> FileByClass<'_> {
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
    use patchproof_sdk::testing::{check_damage, check_lost_cases, output, repository};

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
    fn titles_give_way_to_the_names_in_the_source() {
        let source = r#"@DisplayName("The sum") class SumTest {
            @DisplayName("adds \"2\"") @ValueSource(ints = {2}) @Test void adds() { f('{', "}"); }
            // class Gone {
            @Nested @DisplayName("when small") class Small {
                @Test void keeps() { f(Small.class, """
                    }"""); }
                @Nested @DisplayName("when tiny") class Tiny { @Test void keeps() {} } } }"#;
        repository(&[("src/test/java/c/SumTest.java", source)]);
        let xml = r#"<testsuite name="c.SumTest"><testcase name="adds" classname="The sum"/>
            <testcase name="keeps" classname="when tiny"/>
            <testcase name="keeps" classname="when small"/></testsuite>
            <testsuite name="The sum"><testcase name='adds "2"' classname="c.SumTest"/></testsuite>"#;

        let cases = parse_output(&output(xml, 0)).cases;

        let names: Vec<&str> = cases.iter().map(|case| &*case.name).collect();
        assert_eq!(names, ["adds", "Small$Tiny$keeps", "Small$keeps", "adds"]);
        assert_eq!(cases[2].id, "c.SumTest$Small::keeps");
        assert!(cases.iter().all(|case| case.file.ends_with("SumTest.java")));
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
