//! Reads the events that `go test -json` prints, and groups them by package and by test.

use std::collections::BTreeMap;

use patchproof_sdk::runner::Outcome;
use serde::Deserialize;

/// This regular expression matches the lines that the host must keep in a long output.
pub const RESULT_LINES: &str =
    r#""Action":"(start|run|pause|cont|pass|fail|skip)"|"Output":"(panic: |FAIL\\t)|^FAIL\t"#;

/// One line of output, in the format that `go doc test2json` describes.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    /// This is empty for the compiler's output.
    package: String,
    /// This is empty for an event about the package as a whole.
    test: String,
    output: String,
}

/// Everything that one `go test` command reported.
#[derive(Default)]
pub struct Run {
    /// The keys are the packages' import paths.
    pub packages: BTreeMap<String, PackageRun>,
    /// This is the compiler's output for all packages together.
    pub build_log: String,
}

/// What happened in one package.
#[derive(Default)]
pub struct PackageRun {
    /// These are the tests and subtests, in the order in which they started.
    pub tests: Vec<TestRun>,
    /// This is `None` if the package never reached its end.
    pub outcome: Option<Outcome>,
    pub has_build_failed: bool,
    /// This is what the package printed outside any test.
    pub output: String,
}

/// What happened in one test or subtest.
pub struct TestRun {
    /// A subtest's name includes its parents', as in `TestAdd/negative`.
    pub name: String,
    pub outcome: Outcome,
    /// This is what the test wrote with `t.Log`, `t.Error` and the like.
    pub log: String,
    /// This is everything else that was printed while it ran.
    pub other_output: String,
}

impl TestRun {
    pub fn has_panicked(&self) -> bool {
        self.outcome == Outcome::Failed
            && self
                .other_output
                .lines()
                .any(|line| line.starts_with("panic: "))
    }
}

pub fn read_run(text: &str) -> Run {
    let mut run = Run::default();
    for line in text.lines() {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            record_plain_line(&mut run, line);
            continue;
        };
        if event.package.is_empty() {
            run.build_log += &event.output;
            continue;
        }

        let package = run.packages.entry(event.package.clone()).or_default();
        if event.test.is_empty() {
            record_package_event(package, &event);
        } else {
            record_test_event(package, &event);
        }
    }
    run
}

/// Before Go 1.24, the compiler's output and `FAIL <package> [build failed]` are not JSON.
fn record_plain_line(run: &mut Run, line: &str) {
    if let Some(rest) = line.strip_prefix("FAIL\t")
        && let Some((import_path, _reason)) = rest.split_once(" [")
    {
        let package = run.packages.entry(import_path.into()).or_default();
        package.has_build_failed = true;
    } else {
        run.build_log += &format!("{line}\n");
    }
}

fn record_package_event(package: &mut PackageRun, event: &Event) {
    // The line ends with `[build failed]` or `[setup failed]`.
    package.has_build_failed |= event.output.trim_end().ends_with(" failed]");
    package.output += &event.output;
    match event.action.as_str() {
        "pass" => package.outcome = Some(Outcome::Passed),
        "fail" => package.outcome = Some(Outcome::Failed),
        "skip" => package.outcome = Some(Outcome::Skipped),
        _ => {}
    }
}

fn record_test_event(package: &mut PackageRun, event: &Event) {
    if event.action == "run" {
        package.tests.push(TestRun {
            name: event.test.clone(),
            outcome: Outcome::Interrupted,
            log: String::new(),
            other_output: String::new(),
        });
    }

    let Some(test) = package
        .tests
        .iter_mut()
        .rfind(|test| test.name == event.test)
    else {
        return;
    };
    match event.action.as_str() {
        "pass" => test.outcome = Outcome::Passed,
        "fail" => test.outcome = Outcome::Failed,
        "skip" => test.outcome = Outcome::Skipped,
        // A parallel test waits between these two events, so a crash then is not its fault.
        "pause" => test.outcome = Outcome::Unreported,
        "cont" => test.outcome = Outcome::Interrupted,
        _ => record_test_output(test, &event.output),
    }
}

fn record_test_output(test: &mut TestRun, line: &str) {
    // Lines such as `=== RUN` and `--- FAIL` only repeat what the events say.
    let unindented = line.trim_start();
    if unindented.starts_with("=== ") || unindented.starts_with("--- ") {
        return;
    }

    // Go indents a test's log, which tells it from what the code under test prints.
    if line.starts_with("    ") {
        test.log += line.trim_start_matches(' ');
    } else {
        test.other_output += line;
    }
}
