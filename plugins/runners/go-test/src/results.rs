//! Turns the events of a run into a report, with help from the tests declared in the sources.

use std::collections::{BTreeMap, BTreeSet};

use patchproof_sdk::runner::{BuildFailure, Case, Outcome, Output, Report};
use patchproof_sdk::{cause, outside_tests, path, report};

use crate::events::{PackageRun, TestRun, read_run};
use crate::message;
use crate::test_index::{DeclaredTest, TestIndex};

/// One package, as both the sources and the run describe it.
struct Package<'a> {
    index: &'a TestIndex,
    /// This is relative to the module's root.
    folder: &'a str,
    declared_tests: &'a [DeclaredTest],
    run: &'a PackageRun,
}

impl Package<'_> {
    /// Returns the package's folder within the repository.
    fn path(&self) -> String {
        path::join(&self.index.root, self.folder)
    }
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
            index,
            folder: path::relative(&index.module_path, import_path).unwrap_or_default(),
            declared_tests: declared_tests.map(Vec::as_slice).unwrap_or_default(),
            run: package_run,
        };

        if let Some(message) = startup_failure(import_path, package_run, &run.build_log) {
            let failures = build_failures(&package, &message);
            report.build_failures.extend(failures);
        } else {
            has_ended &= package_run.outcome.is_some();
            report.cases.extend(package_cases(&package));
        }
    }
    report::conclude(&index.root, report, has_ended, output)
}

/// If a package failed before any of its tests began, says why.
fn startup_failure(import_path: &str, run: &PackageRun, build_log: &str) -> Option<String> {
    if run.has_build_failed {
        // A package that fails only through one that it imports has no heading in the log.
        let heading = build_log.find(&format!("# {import_path} ["));
        let log = &build_log[heading.unwrap_or(0)..];
        let is_error = |line: &str| line.contains(".go:");
        Some(report::build_failure("", log, is_error).message)
    } else if run.outcome == Some(Outcome::Failed) && run.tests.is_empty() {
        Some(cause::excerpt(&run.output))
    } else {
        None
    }
}

/// Makes one failure for each of the package's test files. Naming its folder instead would also
/// cover the packages below it.
fn build_failures(package: &Package, message: &str) -> Vec<BuildFailure> {
    let mut files: Vec<String> = package
        .declared_tests
        .iter()
        .map(|test| test.file.clone())
        .collect();
    files.dedup();
    if files.is_empty() {
        files.push(format!("{}/*.go", package.path()));
    }

    let failure_of = |path| BuildFailure {
        path,
        message: message.to_owned(),
    };
    files.into_iter().map(failure_of).collect()
}

fn package_cases(package: &Package) -> Vec<Case> {
    let declared_tests = package.declared_tests.iter();
    let file_by_name: BTreeMap<&str, &str> = declared_tests
        .map(|test| (&*test.name, &*test.file))
        .collect();

    let mut cases = Vec::new();
    for test in &package.run.tests {
        if !is_inner_test(test, package.run) {
            // An empty file tells the host that the file is unknown.
            let file = file_by_name.get(test.top_level_name()).unwrap_or(&"");
            cases.push(started_case(package, test, file));
        }
    }
    explain_silent_failures(package, &mut cases);

    if has_stopped_early(package.run) {
        cases.extend(unreported_cases(package));
    } else if package.run.outcome == Some(Outcome::Passed) {
        excuse_failures(&mut cases);
    } else if let Some(log) = log_of_failure_outside_tests(package.run, &cases) {
        cases.push(outside_tests::case(&package.path(), &cause::excerpt(log)));
    }
    cases
}

/// Tells whether `test` is one that another test ran for its own purposes, as the tests of a test
/// helper do. Its result is then not the package's.
fn is_inner_test(test: &TestRun, run: &PackageRun) -> bool {
    let Some(outer) = test.started_by.map(|index| &run.tests[index]) else {
        return false;
    };
    let is_subtest = test.name.contains('/') && test.top_level_name() == outer.name;
    if !is_subtest {
        // If the outer test has no result, its end may only have been garbled.
        return outer.outcome != Outcome::Interrupted;
    }
    // The failure of a real subtest always fails its parent.
    let has_failed_alone = test.outcome == Outcome::Failed && outer.outcome == Outcome::Passed;
    has_failed_alone || outer.started_by.is_some()
}

/// Makes the case for a test or subtest that began to run.
fn started_case(package: &Package, test: &TestRun, file: &str) -> Case {
    let is_log_call = |file_name: &str, line_number| {
        let file = path::join(&package.path(), file_name);
        let log_lines = package.index.log_lines_by_file.get(&file);
        log_lines.is_some_and(|lines| lines.contains(&line_number))
    };
    let message = match test.outcome {
        Outcome::Passed => String::new(),
        Outcome::Failed => message::failure_of(test, is_log_call).unwrap_or_default(),
        Outcome::Interrupted if cause::mentions_failure(&test.other_output) => {
            cause::excerpt(&test.other_output)
        }
        Outcome::Interrupted | Outcome::Unreported => String::new(),
        Outcome::Skipped => message::output_of(test),
    };

    // A panic ends the whole test process, so the host must treat it as a crash.
    let outcome = if test.has_panicked() {
        Outcome::Interrupted
    } else {
        test.outcome
    };
    Case {
        id: case_id(package, &test.name),
        file: file.to_owned(),
        name: test.top_level_name().to_owned(),
        outcome,
        message,
    }
}

/// Gives each failure that has no cause of its own that of its first failing subtest.
fn explain_silent_failures(package: &Package, cases: &mut [Case]) {
    let tests = package.run.tests.iter();
    let output_by_id: BTreeMap<String, String> = tests
        .filter(|test| test.outcome == Outcome::Failed)
        .map(|test| (case_id(package, &test.name), message::output_of(test)))
        .collect();

    // Subtests follow their parent, so going backwards meets them first.
    let mut message_by_parent: BTreeMap<String, String> = BTreeMap::new();
    for case in cases.iter_mut().rev() {
        if case.outcome != Outcome::Failed {
            continue;
        }
        if case.message.is_empty() {
            let output = output_by_id.get(&case.id).map_or("", String::as_str);
            case.message = message_by_parent
                .remove(&case.id)
                .unwrap_or_else(|| format!("it failed without saying why\n{output}"));
        }
        let (parent_id, _) = path::split(&case.id);
        message_by_parent.insert(parent_id.to_owned(), case.message.clone());
    }
}

/// A package that exits with 0 has passed. If its `TestMain` overlooked a failure, that test is no
/// failure, but it is no pass either.
fn excuse_failures(cases: &mut [Case]) {
    for case in cases {
        if case.outcome == Outcome::Failed {
            case.outcome = Outcome::Skipped;
            case.message = format!("it failed, but its package passed: {}", case.message);
        }
    }
}

/// If the package failed outside its tests, as when `TestMain` finds a leak, returns the log of that.
fn log_of_failure_outside_tests<'a>(run: &'a PackageRun, cases: &[Case]) -> Option<&'a str> {
    if run.outcome != Some(Outcome::Failed) {
        return None;
    }
    if !cases.iter().any(|case| case.outcome == Outcome::Failed) {
        return Some(&run.output);
    }

    // A failed test explains the status, so only what is printed after the tests can show more.
    let (_, log) = run.output.split_once("FAIL\n")?;
    let is_unusual_ending = |line: &str| {
        let status = line.strip_prefix("exit status ");
        line.starts_with("signal: ") || status.is_some_and(|status| status != "1")
    };
    (cause::mentions_failure(log) || log.lines().any(is_unusual_ending)).then_some(log)
}

/// Tells whether the package's test process crashed or was stopped.
fn has_stopped_early(run: &PackageRun) -> bool {
    let has_crashed = |test: &TestRun| test.outcome == Outcome::Interrupted || test.has_panicked();
    run.outcome.is_none() || run.tests.iter().any(has_crashed)
}

/// Makes a case for each selected test that never began.
fn unreported_cases(package: &Package) -> Vec<Case> {
    let started: BTreeSet<&str> = package.run.tests.iter().map(|test| &*test.name).collect();
    package
        .declared_tests
        .iter()
        .filter(|test| test.is_selected && !started.contains(&*test.name))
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

#[cfg(test)]
mod tests;
