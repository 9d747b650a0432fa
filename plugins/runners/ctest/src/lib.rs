//! The runner for CMake projects. It builds them, runs CTest and reads CTest's JUnit XML report.

mod cmake;
mod trees;

use patchproof_inline_tests::{ProjectFacts, c, cmake as cmake_tests};
use patchproof_sdk::runner::{
    Case, Change, Confidence, Guest, Invocation, Outcome, Output, Places, Project, Report, Role,
    Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{filter_if_it_fits, quote, reporting, shell};
use patchproof_sdk::{junit, path, repo, report, roles};

use cmake::{build_command, configure_command, drop_outdated_cache};
use trees::CMakeTrees;

/// The test command prints this line once the build has succeeded.
const BUILT_MARKER: &str = "patchproof-built";
const BUILD_ERROR_MARKERS: &[&str] = &["error:", "CMake Error", "undefined reference"];
/// CTest's report calls a test skipped for these reasons too, although CTest counts it as failed.
const FAILURES_TO_START: &[&str] = &[
    "Unable to find executable",
    "Required Files Missing",
    "Fixture dependency failed",
];

struct CTest;
patchproof_sdk::export_runner!(CTest);
patchproof_sdk::export_trees!(CMakeTrees);

impl Guest for CTest {
    fn detect() -> Vec<Project> {
        let reason = "its CMakeLists.txt enables testing";
        repo::outermost_project_folders("CMakeLists.txt")
            .iter()
            .filter(|root| is_testing_enabled(root))
            .map(|root| repo::project(root, "CMakeLists.txt", Confidence::Certain, reason))
            .collect()
    }

    fn prepare(_: Project, settings: Settings, places: Places) -> Setup {
        let configure = configure_command(&places.build, &settings.arguments);
        let build = build_command(&places.build);
        // Building here only saves time later, so a failed build must not fail the set-up.
        let line = format!("{configure} >/dev/null && {{ {build} >/dev/null || true; }}");
        Setup {
            install: vec![shell(&drop_outdated_cache(&places.build)), shell(&line)],
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        let facts = ProjectFacts::new(&project.root);
        changes
            .iter()
            .map(|change| classify_change(&facts, change))
            .collect()
    }

    fn invoke(_: Project, settings: Settings, places: Places, selection: Selection) -> Invocation {
        let configure = configure_command(&places.build, &settings.arguments);
        let build = build_command(&places.build);
        let build_folder = quote(&places.build);
        let exchange = quote(&places.exchange);
        let name_filter = name_filter(&selection);
        let line = format!(
            "{configure} && {build} || exit; echo {BUILT_MARKER}; \
             exec ctest --test-dir {build_folder} --output-junit {exchange}/report.xml \
             {name_filter}"
        );

        Invocation {
            // This makes the host keep the marker, however long the output is.
            result_lines: Some(format!("^{BUILT_MARKER}$")),
            ..reporting(&line, Vec::new(), "report.xml")
        }
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let (test_cases, is_xml_intact) = junit::parse(&output.reports.concat());
        let mut report = report::empty();
        for test_case in test_cases {
            report.cases.push(Case {
                outcome: outcome_of(&test_case),
                id: test_case.name.clone(),
                file: project.root.clone(),
                name: test_case.name,
                message: test_case.message,
            });
        }

        let is_built = output.text.lines().any(|line| line == BUILT_MARKER);
        let has_build_failed = !is_built && output.exit_status.is_some();
        if has_build_failed {
            let is_error = |line: &str| {
                BUILD_ERROR_MARKERS
                    .iter()
                    .any(|marker| line.contains(marker))
            };
            let failure = report::build_failure(&project.root, &output.text, is_error);
            report.build_failures.push(failure);
        }

        let has_no_tests = output.text.contains("No tests were found");
        let has_ended = is_xml_intact || has_build_failed || has_no_tests;
        report::conclude(&project.root, report, has_ended, &output)
    }
}

fn outcome_of(test_case: &junit::TestCase) -> Outcome {
    let mut reasons = FAILURES_TO_START.iter();
    if reasons.any(|reason| test_case.message.starts_with(reason)) {
        Outcome::Failed
    } else {
        test_case.outcome
    }
}

fn is_testing_enabled(root: &str) -> bool {
    let cmake_files = repo::texts(repo::find(root, &["CMakeLists.txt", "*/CMakeLists.txt"]));
    cmake_files.iter().any(|(_, text)| {
        let text = text.to_lowercase();
        text.contains("enable_testing") || text.contains("include(ctest")
    })
}

/// CTest knows its test programs but not their sources, so any test may depend on any test file.
/// That makes every test file a support file.
fn classify_change(project: &ProjectFacts, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_source = c::is_source(file_name);
    let is_tests = false;
    let is_support = roles::is_named_as_test(file_name)
        || (is_source && cmake_tests::is_test_program(project, change));

    let role = match roles::role(project.root, &change.path, is_tests, is_support) {
        Role::Code if is_source => c::role(change),
        Role::Code if cmake_tests::is_script(file_name) => cmake_tests::role(change),
        role => role,
    };
    roles::split(change, role, |_| Vec::new())
}

/// Returns the option that picks tests by name. CTest cannot pick them by file, so any other
/// selection runs them all.
fn name_filter(selection: &Selection) -> String {
    let Selection::Named(tests) = selection else {
        return String::new();
    };
    // Any character that might be special in a regular expression becomes a `.`.
    let name_patterns: Vec<String> = tests
        .iter()
        .map(|test| test.name.replace(|c: char| !c.is_alphanumeric(), "."))
        .collect();
    let pattern = format!("^({})$", name_patterns.join("|"));
    filter_if_it_fits(format!("--tests-regex {}", quote(&pattern)))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{check_damage, check_lost_cases, places, project};

    use super::*;

    const SAMPLE: &str = r#"<testsuite tests="2">
        <testcase name="keeps" classname="keeps" status="run"/>
        <testcase name="adds" classname="adds" status="fail"><failure message="Failed"/></testcase>
        </testsuite>"#;

    fn parse_after_successful_build(output: &Output) -> Report {
        let output = Output {
            text: BUILT_MARKER.into(),
            ..output.clone()
        };
        CTest::parse(project(), places(), Selection::All, output)
    }

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse_after_successful_build);
    }

    #[test]
    fn a_truncated_report_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse_after_successful_build);
    }
}
