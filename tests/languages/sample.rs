//! The checks that every runner must pass, on a sample project in the runner's language.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use super::toolchains::{has_tool, run_test, run_verify, world_with_toolchains};
use crate::support::{CommandResult, World, assert_has};

/// The body of `add` as it is committed.
pub const BUGGY: &str = "a - b";
/// The body of `add` with the fix.
pub const FIXED: &str = "a + b";
/// A body of `add` that is a syntax error in every language.
pub const UNPARSABLE: &str = "a +) b";

/// A hanging test creates a file of this name in `$TMPDIR` just before it hangs.
const HANG_MARKER: &str = "hang-started";
const MARKER_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The hanging test is tried at most this many times, each with twice the timeout of the last.
const MAX_HANG_ATTEMPTS: u32 = 5;

/// A project whose `add` subtracts, and the text of each kind of test in its language.
pub struct Sample<'a> {
    /// This is the name of the runner that must be chosen for the project.
    pub runner: &'a str,
    /// This shell line succeeds on a machine that has the runner's tool.
    pub probe: &'a str,
    /// These are the path and text of every file other than the code and its tests.
    pub manifests: &'a [(&'a str, &'a str)],
    pub code_path: &'a str,
    /// The code holds `a - b`, or in PHP `$a - $b`.
    pub code: &'a str,
    pub test_path: &'a str,
    /// This is the text of the test file, with the word `TESTS` where the tests go.
    pub test_template: &'a str,
    /// These tests have the same result with and without the fix. One is skipped, and one passes
    /// for two parameters.
    pub existing_tests: &'a str,
    /// This many cases of `existing_tests` pass.
    pub passed_count: u64,
    /// This many cases of `existing_tests` are skipped.
    pub skipped_count: u64,
    /// This test passes only with the fix. Its id holds `adds`.
    pub regression_test: &'a str,
    /// This test creates the file `$TMPDIR/hang-started`, and then never ends.
    pub hanging_test: &'a str,
    /// On an ordinary machine, this is ample time to build the project and start a test.
    pub timeout_seconds: u32,
}

impl Sample<'_> {
    /// Creates a world in which the buggy code and the existing tests are committed.
    pub fn create_world(&self) -> World {
        let test_source = self.test_template.replace("TESTS", self.existing_tests);
        let sources = [(self.code_path, self.code), (self.test_path, &test_source)];
        world_with_toolchains(&[self.manifests, &sources].concat())
    }

    /// Changes the working tree, so that `add` has the body `add_body` and the test file has
    /// `tests`.
    pub fn write_sources(&self, world: &World, add_body: &str, tests: &str) {
        let php_body = add_body.replace('b', "$b");
        let code = self
            .code
            .replace(BUGGY, add_body)
            .replace("a - $b", &php_body);
        let test_source = self.test_template.replace("TESTS", tests);
        world.write_file(&format!("clone/{}", self.code_path), code);
        world.write_file(&format!("clone/{}", self.test_path), test_source);
    }

    /// Returns the existing tests followed by the regression test.
    pub fn tests_with_regression(&self) -> String {
        format!("{}\n{}", self.existing_tests, self.regression_test)
    }

    /// Runs every check in a new world, unless the runner's tool is missing.
    pub fn check(&self) {
        if has_tool(self.probe) {
            self.check_in(&mut self.create_world());
        }
    }

    /// Runs every check in a world from [`Self::create_world`].
    pub fn check_in(&self, world: &mut World) {
        self.check_regression_test(world);
        self.check_build_failure(world);
        self.check_no_tests(world);
        self.check_hang(world);
    }

    /// The regression test counts as `fixed` with the fix, and as `broken` without it.
    fn check_regression_test(&self, world: &World) {
        self.write_sources(world, FIXED, &self.tests_with_regression());
        let with_fix = run_verify(world);

        with_fix.assert_status("verified", 0);
        assert_has(&with_fix.stderr, &format!(" with {}: ", self.runner));
        let evidence = &with_fix.json["evidence"];
        let fixed_tests = with_fix.test_names("fixed");
        assert_eq!(fixed_tests.len(), 1, "{evidence}");
        assert_has(&fixed_tests[0].to_lowercase(), "adds");
        assert_eq!(evidence["fixed"][0]["basis"], "test");
        assert_eq!(evidence["base"]["passed"], self.passed_count);
        assert_eq!(evidence["base"]["skipped"], self.skipped_count);

        self.write_sources(world, BUGGY, &self.tests_with_regression());
        let without_fix = run_verify(world);

        without_fix.assert_status("failed", 1);
        assert_eq!(without_fix.test_names("broken"), fixed_tests);
    }

    /// Code with a syntax error is reported as not built.
    fn check_build_failure(&self, world: &World) {
        self.write_sources(world, UNPARSABLE, self.existing_tests);

        let result = run_verify(world);

        result.assert_status("failed", 1);
        let unbuilt = &result.json["evidence"]["after"]["unbuilt"];
        assert!(unbuilt.as_u64().unwrap() > 0, "{}", result.stdout);
    }

    /// Checks that a project without tests does not pass.
    pub fn check_no_tests(&self, world: &World) {
        self.write_sources(world, FIXED, "");

        let result = run_test(world);

        result.assert_status("failed", 1);
        assert_eq!(result.json["projects"][0]["cases"], json!([]));
    }

    /// Checks that a test which hangs is stopped at the timeout, and reported.
    ///
    /// A slow build runs into the same timeout and gets the same message, so the check counts only
    /// once the test is seen to have started. On a slow machine that takes a longer timeout.
    pub fn check_hang(&self, world: &mut World) {
        self.write_sources(world, FIXED, self.hanging_test);

        let mut timeout_seconds = self.timeout_seconds;
        for _ in 0..MAX_HANG_ATTEMPTS {
            world.set_variable("SANDBOX_TIMEOUT", &timeout_seconds.to_string());
            let (result, has_started) = run_test_watching_for_marker(world);

            assert_ne!(result.exit_code, 0);
            assert_has(&result.stdout, "no result within");
            if has_started {
                return;
            }
            timeout_seconds *= 2;
        }
        panic!("the hanging test never started");
    }
}

/// Runs `patchproof test`, and also returns whether the hanging test's marker appeared.
///
/// The marker is removed with the run's scratch folder, so it must be looked for during the run.
fn run_test_watching_for_marker(world: &World) -> (CommandResult, bool) {
    let temporary_folder = world.root.join("tmp");
    // Nothing is sent. Dropping the sender stops the watcher, also if the run panics.
    let (stop_sender, stop_receiver) = mpsc::channel::<()>();
    let watcher = thread::spawn(move || {
        while stop_receiver.recv_timeout(MARKER_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if has_hang_marker(&temporary_folder) {
                return true;
            }
        }
        false
    });

    let result = run_test(world);
    drop(stop_sender);
    (result, watcher.join().unwrap())
}

/// The product makes its scratch folders in `temporary_folder`, and gives a test the `tmp` inside
/// one of them as its `$TMPDIR`.
fn has_hang_marker(temporary_folder: &Path) -> bool {
    let mut scratch_folders = fs::read_dir(temporary_folder).unwrap().flatten();
    scratch_folders.any(|scratch| scratch.path().join("tmp").join(HANG_MARKER).exists())
}
