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
    /// This maps each name to the indexes of the tests that have begun under it and not yet ended.
    /// There are several only if a test runs another of the same name.
    open_tests: BTreeMap<String, Vec<usize>>,
    /// This is the index of the top-level test that began last, until it pauses or ends.
    running_test: Option<usize>,
}

/// What happened in one test or subtest.
pub struct TestRun {
    /// A subtest's name includes its parents', as in `TestAdd/negative`.
    pub name: String,
    pub outcome: Outcome,
    /// This is the index of the top-level test that ran this one, which is `None` for the tests
    /// that `go test` itself started.
    pub started_by: Option<usize>,
    /// This is what the test wrote with `t.Log`, `t.Error` and the like.
    pub log: String,
    /// This is everything else that was printed while it ran.
    pub other_output: String,
}

impl PackageRun {
    fn open_test(&self, name: &str) -> Option<usize> {
        self.open_tests.get(name)?.last().copied()
    }
}

impl TestRun {
    pub fn top_level_name(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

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
    let line = event.output.trim_end();
    package.has_build_failed |= line.starts_with("FAIL\t") && line.ends_with(" failed]");
    package.output += &event.output;
    match event.action.as_str() {
        "pass" => package.outcome = Some(Outcome::Passed),
        "fail" => package.outcome = Some(Outcome::Failed),
        "skip" => package.outcome = Some(Outcome::Skipped),
        _ => {}
    }
}

fn start_test(package: &mut PackageRun, name: &str) {
    let index = package.tests.len();
    let started_by = match name.split_once('/') {
        Some((top_level_name, _)) => package.open_test(top_level_name).or(package.running_test),
        None => package.running_test,
    };
    if started_by.is_none() {
        package.running_test = Some(index);
    }

    let open_tests = package.open_tests.entry(name.to_owned()).or_default();
    open_tests.push(index);
    package.tests.push(TestRun {
        name: name.to_owned(),
        outcome: Outcome::Interrupted,
        started_by,
        log: String::new(),
        other_output: String::new(),
    });
}

fn record_test_event(package: &mut PackageRun, event: &Event) {
    if event.action == "run" {
        start_test(package, &event.test);
    }
    let Some(index) = package.open_test(&event.test) else {
        package.output += &event.output;
        return;
    };

    let has_ended = matches!(event.action.as_str(), "pass" | "fail" | "skip");
    if has_ended && let Some(open_tests) = package.open_tests.get_mut(&event.test) {
        open_tests.pop();
    }
    if (has_ended || event.action == "pause") && package.running_test == Some(index) {
        package.running_test = None;
    }

    let test = &mut package.tests[index];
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
