//! Checks that each runner reports a failure outside the tests, even beside a test that fails, and
//! that it gives the cause of both.

use super::toolchains::{has_tool, run_verify, world_with_toolchains};
use crate::support::assert_has;

/// A project with one test, which always fails.
struct Project<'a> {
    /// This shell line succeeds on a machine that has the runner's tool.
    probe: &'a str,
    /// The last of these files has the word `FAULT`.
    files: &'a [(&'a str, &'a str)],
    /// A patch puts this code there. It fails outside the tests, with the words `no audit log`.
    fault: &'a str,
    /// This is part of the cause that must be given for the failing test.
    test_cause: &'a str,
}

impl Project<'_> {
    fn check(&self) {
        if !has_tool(self.probe) {
            return;
        }
        let (faulty_path, template) = self.files.last().unwrap();
        let sound_text = template.replace("FAULT", "");
        let world = world_with_toolchains(&[self.files, &[(faulty_path, &sound_text)]].concat());
        let faulty_text = template.replace("FAULT", self.fault);
        world.write_file(&format!("clone/{faulty_path}"), faulty_text);

        let result = run_verify(&world);

        result.assert_status("failed", 1);
        let evidence = &result.json["evidence"];
        let broken = evidence["broken"].as_array().unwrap();
        assert_eq!(broken.len(), 1, "{evidence}");
        assert_eq!(broken[0]["name"], "(outside the tests)");
        assert_has(broken[0]["cause"].as_str().unwrap(), "no audit log");
        let old_failure = &evidence["already_failing"][0];
        assert_has(old_failure["cause"].as_str().unwrap(), self.test_cause);
    }
}

fn check_javascript(manifest: &str, test_file: &str, fault: &str, test_cause: &str) {
    let project = Project {
        probe: "npm --version",
        files: &[("package.json", manifest), ("test/sum.test.js", test_file)],
        fault,
        test_cause,
    };
    project.check();
}

#[test]
fn vitest_reports_an_unhandled_rejection() {
    check_javascript(
        r#"{"type": "module", "scripts": {"test": "vitest"}, "devDependencies": {"vitest": "2"}}"#,
        "import { it, expect } from 'vitest';\nFAULT\n\
         it('adds', async () => { await new Promise((go) => setTimeout(go, 9)); expect(-1).toBe(5) });",
        "Promise.reject(new Error('no audit log'));",
        "expected -1 to be 5",
    );
}

#[test]
fn jest_reports_an_error_in_a_hook() {
    check_javascript(
        r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}"#,
        "it('adds', () => expect(-1).toBe(5));\nFAULT",
        "afterAll(() => { throw new Error('no audit log') });",
        "Expected: 5; Received: -1",
    );
}

#[test]
fn mocha_reports_an_error_after_the_last_test() {
    check_javascript(
        r#"{"scripts": {"test": "mocha"}, "devDependencies": {"mocha": "10"}}"#,
        "it('adds', () => { FAULT; require('assert').strictEqual(-1, 5) });",
        "setTimeout(() => { throw new Error('no audit log') }, 500)",
        "-1 !== 5",
    );
}

#[test]
fn node_reports_an_error_after_the_last_test() {
    check_javascript(
        r#"{"scripts": {"test": "node --test"}}"#,
        "require('node:test')('adds', () => { FAULT; require('assert').strictEqual(-1, 5) });",
        "setTimeout(() => { throw new Error('no audit log') }, 100)",
        "-1 !== 5",
    );
}

#[test]
fn pytest_reports_the_tear_down_of_a_shared_fixture() {
    let fixture = "import pytest\n\n@pytest.fixture(scope='session', autouse=True)\n\
                   def audit():\n    yield\n    FAULT\n";
    let project = Project {
        probe: "python3 -m ensurepip --version",
        files: &[
            ("test_sum.py", "def test_adds():\n    assert -1 == 5\n"),
            ("conftest.py", fixture),
        ],
        fault: "raise OSError('no audit log')",
        test_cause: "assert -1 == 5",
    };
    project.check();
}

#[test]
fn unittest_reports_a_failure_at_exit() {
    let module = "import atexit, os, unittest\nFAULT\n\
                  class T(unittest.TestCase):\n    def test_adds(self):\n        assert -1 == 5\n";
    let project = Project {
        probe: "python3 --version",
        files: &[("test_sum.py", module)],
        fault: "atexit.register(lambda: (print('no audit log', flush=True), os._exit(1)))",
        test_cause: "AssertionError: assert -1 == 5",
    };
    project.check();
}

#[test]
fn rspec_reports_a_hook_of_the_suite() {
    let spec = "RSpec.describe('sum') { it('adds') { expect(-1).to eq 5 } }\nFAULT";
    let project = Project {
        probe: "rspec --version",
        files: &[("spec/sum_spec.rb", spec)],
        fault: "RSpec.configure { |config| config.after(:suite) { raise 'no audit log' } }",
        test_cause: "expected: 5 got: -1",
    };
    project.check();
}

#[test]
fn minitest_reports_a_failure_at_exit() {
    let tests = "require 'minitest/autorun'\nFAULT\n\
                 class T < Minitest::Test; def test_adds; assert_equal 5, -1; end; end";
    let project = Project {
        probe: "ruby -rminitest -e 1",
        files: &[("test/sum_test.rb", tests)],
        fault: "at_exit { abort 'no audit log' }",
        test_cause: "Expected: 5 Actual: -1",
    };
    project.check();
}

#[test]
fn go_reports_test_main_and_neither_an_inner_test_nor_a_log_line() {
    let tests = r#"package calc

import ("os"; "testing")

func TestHelper(t *testing.T) {
	all := func(_, _ string) (bool, error) { return true, nil }
	testing.RunTests(all, []testing.InternalTest{{Name: "Inner", F: (*testing.T).Fail}})
}

func TestAdds(t *testing.T) {
	t.Log("no error is expected")
	t.Fatal("-1 is not 5")
}

func TestMain(m *testing.M) {
	status := m.Run()
	FAULT
	os.Exit(status)
}
"#;
    let project = Project {
        probe: "go version",
        files: &[
            ("go.mod", "module calc\n\ngo 1.20\n"),
            ("sum_test.go", tests),
        ],
        fault: r#"panic("no audit log")"#,
        test_cause: "sum_test.go:12: -1 is not 5",
    };
    project.check();
}
