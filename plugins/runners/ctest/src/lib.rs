//! The runner for CMake projects. It builds them, runs CTest and reads CTest's JUnit XML report.

mod cases;
mod cmake;
mod googletest;
mod trees;

use patchproof_inline_tests::{ProjectFacts, c, cmake as cmake_tests};
use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Role, Selection,
    Settings, Setup, Split,
};
use patchproof_sdk::script::{filter_if_it_fits, quote, reporting, shell};
use patchproof_sdk::{junit, path, repo, report, roles};

use cmake::{build_command, build_test_programs_command, configure_command, drop_outdated_cache};
use trees::CMakeTrees;

/// The test command prints this line once the build has succeeded.
const BUILT_MARKER: &str = "patchproof-built";
const BUILD_ERROR_MARKERS: &[&str] = &["error:", "CMake Error", "undefined reference"];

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

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let configure = configure_command(&places.build, &settings.arguments);
        let build = build_command(&places.build);
        let build_folder = quote(&places.build);
        let exchange = quote(&places.exchange);
        let name_filter = name_filter(&selection);
        let build_tests = if excludes_targets(&project.root) {
            build_test_programs_command(&places.build)
        } else {
            "true".into()
        };
        let ctest = format!("ctest --test-dir {build_folder}");
        let line = format!(
            "{configure} && {build} && {build_tests} || exit; echo {BUILT_MARKER}; \
             {ctest} --show-only=json-v1 >{exchange}/tests.json; \
             exec {ctest} --verbose --output-junit {exchange}/report.xml {name_filter}"
        );

        let mut invocation = reporting(&line, Vec::new(), "report.xml");
        invocation.reports.push("tests.json".into());
        // This makes the host keep these lines, however long the output is.
        invocation.result_lines = Some(format!("^{BUILT_MARKER}$|{}", googletest::RESULT_LINES));
        invocation
    }

    fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
        let report_file = |index| output.reports.get(index).map_or("", String::as_str);
        let (test_cases, is_xml_intact) = junit::parse(report_file(0));
        let mut report = report::empty();
        report.cases = cases::cases(&project.root, test_cases, report_file(1), &output.text);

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

fn is_testing_enabled(root: &str) -> bool {
    let cmake_files = repo::texts(repo::find(root, &["CMakeLists.txt", "*/CMakeLists.txt"]));
    cmake_files.iter().any(|(_, text)| {
        let text = text.to_lowercase();
        text.contains("enable_testing") || text.contains("include(ctest")
    })
}

fn excludes_targets(root: &str) -> bool {
    let scripts = repo::texts(repo::find(root, &["**/{CMakeLists.txt,*.cmake}"]));
    scripts
        .iter()
        .any(|(_, text)| text.contains("EXCLUDE_FROM_ALL"))
}

/// CTest knows its test programs but not their sources, so any test may depend on any test file.
/// That makes every test file a support file.
fn classify_change(project: &ProjectFacts, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_source = c::is_source(file_name);
    let is_tests = false;
    let is_support = roles::is_named_as_test(file_name)
        || (is_source && cmake_tests::is_test_program(project, change))
        || cmake_tests::test_scripts::is_test_script(project, &change.path);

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
        .map(|test| cases::ctest_name(&test.name).replace(|c: char| !c.is_alphanumeric(), "."))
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
