//! Turns the events of a run into a report, with help from the tests declared in the sources.

use patchproof_sdk::runner::{BuildFailure, Case, Outcome, Output, Report};
use patchproof_sdk::{path, report};

use crate::events::{PackageRun, TestRun, read_run};
use crate::test_index::{DeclaredTest, TestIndex};

const MAX_MESSAGE_CHARS: usize = 4000;

/// One package, as both the sources and the run describe it.
struct Package<'a> {
    /// This is relative to the module's root.
    folder: &'a str,
    declared_tests: &'a [DeclaredTest],
    run: &'a PackageRun,
}

pub fn parse(index: &TestIndex, output: &Output) -> Report {
    let mut run = read_run(&output.text);
    // After a timeout, some packages may have printed nothing. Their tests are still due.
    if output.exit_status.is_none() {
        for import_path in index.tests_by_package.keys() {
            run.packages.entry(import_path.clone()).or_default();
        }
    }

    let mut report = report::empty();
    let mut has_ended = true;
    for (import_path, package_run) in &run.packages {
        let declared_tests = index.tests_by_package.get(import_path);
        let package = Package {
            folder: path::relative(&index.module_path, import_path).unwrap_or_default(),
            declared_tests: declared_tests.map(Vec::as_slice).unwrap_or_default(),
            run: package_run,
        };

        if let Some(log) = startup_failure_log(package_run, &run.build_log) {
            report
                .build_failures
                .extend(build_failures(&index.root, &package, log));
        } else {
            has_ended &= package_run.outcome.is_some();
            report.cases.extend(package_cases(&package));
        }
    }
    report::finish(report, has_ended, output)
}

/// If a package failed before any of its tests began, returns the log that says why.
fn startup_failure_log<'a>(run: &'a PackageRun, build_log: &'a str) -> Option<&'a str> {
    if run.has_build_failed {
        Some(build_log)
    } else if run.outcome == Some(Outcome::Failed) && run.tests.is_empty() {
        Some(&run.output)
    } else {
        None
    }
}

/// Makes one failure for each of the package's test files. Naming its folder instead would also
/// cover the packages below it.
fn build_failures(root: &str, package: &Package, log: &str) -> Vec<BuildFailure> {
    let mut files: Vec<String> = package
        .declared_tests
        .iter()
        .map(|test| test.file.clone())
        .collect();
    files.dedup();
    if files.is_empty() {
        files.push(format!("{}/*.go", path::join(root, package.folder)));
    }

    let is_error = |line: &str| line.contains(".go:");
    files
        .iter()
        .map(|file| report::build_failure(file, log, is_error))
        .collect()
}

fn package_cases(package: &Package) -> Vec<Case> {
    let mut cases = Vec::new();
    for test in &package.run.tests {
        cases.push(started_case(package, test));
    }
    if has_failed_outside_tests(package.run) {
        cases.push(test_main_case(package));
    }
    if has_stopped_early(package.run) {
        cases.extend(unreported_cases(package));
    }
    cases
}

/// Makes the case for a test or subtest that began to run.
fn started_case(package: &Package, test: &TestRun) -> Case {
    let top_level_name = test.name.split('/').next().unwrap_or_default();
    let declaration = package
        .declared_tests
        .iter()
        .find(|declared| declared.name == top_level_name);

    // A panic ends the whole test process, so the host must treat it as a crash.
    let outcome = if test.has_panicked() {
        Outcome::Interrupted
    } else {
        test.outcome
    };

    let mut message = String::new();
    if outcome != Outcome::Passed {
        // The test's log goes first, because the first line is shown as the cause.
        let output = format!("{}{}", test.log, test.other_output);
        message = format!("{:.MAX_MESSAGE_CHARS$}", output.trim());
    }

    Case {
        id: case_id(package, &test.name),
        file: file_of(declaration),
        name: top_level_name.to_owned(),
        outcome,
        message,
    }
}

fn has_failed_outside_tests(run: &PackageRun) -> bool {
    let has_succeeded = |test: &TestRun| matches!(test.outcome, Outcome::Passed | Outcome::Skipped);
    run.outcome == Some(Outcome::Failed) && run.tests.iter().all(has_succeeded)
}

/// Makes a case for a package that failed although no test did, as when `TestMain` finds a leak.
/// Without it, a failure in another package would explain the exit status and hide this one.
fn test_main_case(package: &Package) -> Case {
    let output = package.run.output.trim();
    Case {
        id: case_id(package, "TestMain"),
        file: file_of(package.declared_tests.first()),
        name: "TestMain".into(),
        outcome: Outcome::Failed,
        message: format!("the package failed outside its tests\n{output:.MAX_MESSAGE_CHARS$}"),
    }
}

/// Tells whether the package's test process crashed or was stopped.
fn has_stopped_early(run: &PackageRun) -> bool {
    let has_crashed = |test: &TestRun| test.outcome == Outcome::Interrupted || test.has_panicked();
    run.outcome.is_none() || run.tests.iter().any(has_crashed)
}

/// Makes a case for each selected test that never began.
fn unreported_cases(package: &Package) -> Vec<Case> {
    let has_started = |name: &str| package.run.tests.iter().any(|test| test.name == name);
    package
        .declared_tests
        .iter()
        .filter(|test| test.is_selected && !has_started(&test.name))
        .map(|test| Case {
            id: case_id(package, &test.name),
            file: test.file.clone(),
            name: test.name.clone(),
            outcome: Outcome::Unreported,
            message: String::new(),
        })
        .collect()
}

fn case_id(package: &Package, test_name: &str) -> String {
    match package.folder {
        "" => format!(".::{test_name}"),
        folder => format!("{folder}::{test_name}"),
    }
}

/// Returns a test's file, or the empty string that tells the host that the file is unknown.
fn file_of(test: Option<&DeclaredTest>) -> String {
    test.map(|test| test.file.clone()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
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
        assert_eq!(report.cases[1].name, "TestMain");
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

    #[test]
    fn damage_never_reads_as_a_pass() {
        check_damage(SAMPLE, parse_output);
    }

    #[test]
    fn a_report_truncated_within_a_package_loses_no_case_silently() {
        check_lost_cases(SAMPLE, parse_output);
    }
}
