//! The small Python project that most tests fix, and the pieces of a script for the fake model.
//!
//! The project is `calc.py`, whose `add` subtracts, and a test module that only tests `double`. A
//! function here that returns a `ToolCall` makes one call. One that returns an `Answer` makes a
//! whole reply.

use serde_json::{Value, json};

use super::model::turn_number;
pub use super::model::{Answer, ToolCall};

/// The text of `calc.py`, with its bug.
pub const CALC_SOURCE: &str =
    "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
/// The path of the project's test module.
pub const TEST_FILE: &str = "tests/test_calc.py";
/// The name and body of the test that the project starts with. It passes with or without the fix.
pub const TEST_DOUBLE: (&str, &str) = ("test_double", "self.assertEqual(calc.double(4), 8)");
/// The name and body of the test that passes only with the fix.
pub const TEST_ADD: (&str, &str) = ("test_add", "self.assertEqual(calc.add(2, 3), 5)");
/// The id by which the evidence names [`TEST_ADD`].
pub const REGRESSION_TEST: &str = "tests/test_calc.py::CalcTest::test_add";

/// Returns the text of a unittest module with one class. It has a method for each name and body.
pub fn test_module(methods: &[(&str, &str)]) -> String {
    let mut module = String::from(concat!(
        "import os\n",
        "import unittest\n\n",
        "import calc\n\n\n",
        "class CalcTest(unittest.TestCase):",
    ));
    for (name, body) in methods {
        module += &format!("\n    def {name}(self):\n        {body}\n");
    }
    module
}

/// Replaces the one occurrence of `old` in a file.
pub fn replace(path: &str, old: &str, new: &str) -> ToolCall {
    let arguments = json!({"path": path, "old_str": old, "new_str": new});
    ("str_replace_in_file", arguments)
}

/// Creates or overwrites a file.
pub fn write(path: &str, content: &str) -> ToolCall {
    ("write_file", json!({"path": path, "content": content}))
}

/// Reads a file.
pub fn read(path: &str) -> ToolCall {
    ("read_file", json!({"path": path}))
}

/// Runs a shell command in the sandbox.
pub fn shell(command: &str) -> ToolCall {
    ("run_command", json!({"command": command}))
}

/// Fixes the bug in `calc.py`.
pub fn fix() -> ToolCall {
    replace("calc.py", "a - b", "a + b")
}

/// Overwrites the project's test module with one that has these methods.
pub fn write_tests(methods: &[(&str, &str)]) -> ToolCall {
    write(TEST_FILE, &test_module(methods))
}

/// Adds the regression test to the project's test module.
pub fn add_test() -> ToolCall {
    write_tests(&[TEST_DOUBLE, TEST_ADD])
}

/// Ends the current step, as one of several calls in a reply.
pub fn finish() -> ToolCall {
    ("finish_step", json!({"summary": "Done."}))
}

/// Submits a plan with these steps.
pub fn plan(steps: &[&str]) -> Answer {
    let arguments = json!({"summary": "add() uses the wrong operator.", "steps": steps});
    Answer::Calls(vec![("submit_plan", arguments)])
}

/// Ends the current step of the plan. It claims that all tests pass, whether or not they do.
pub fn finish_step() -> Answer {
    let arguments = json!({"summary": "Done, and all tests pass."});
    Answer::Calls(vec![("finish_step", arguments)])
}

/// Submits a review whose verdict is `APPROVED` or `NEEDS_WORK`.
pub fn review(verdict: &str, feedback: &str) -> Answer {
    let arguments = json!({
        "verdict": verdict,
        "feedback": feedback,
        "title": "Make add() add",
        "summary": "`add` subtracted.",
    });
    Answer::Calls(vec![("submit_review", arguments)])
}

/// Submits a review that approves the patch.
pub fn approve() -> Answer {
    review("APPROVED", "")
}

/// Writes a file of challenge tests with these methods.
pub fn write_challenge(path: &str, methods: &[(&str, &str)]) -> ToolCall {
    write(path, &test_module(methods))
}

/// Hands in the challenge tests.
pub fn submit_tests() -> ToolCall {
    ("submit_tests", json!({"summary": "Other numbers."}))
}

/// Declines to work on the issue, which ends the run.
pub fn decline(reason: &str) -> Answer {
    Answer::Calls(vec![("decline", json!({"reason": reason}))])
}

/// Returns the four answers of one cycle: a plan of one step, `calls`, the end of the step, and
/// `review`.
pub fn cycle(calls: Vec<ToolCall>, review: Answer) -> Vec<Answer> {
    vec![
        plan(&["Fix it"]),
        Answer::Calls(calls),
        finish_step(),
        review,
    ]
}

/// Returns the script of a run that adds the regression test, fixes the bug and ends as `verified`.
pub fn good_fix() -> Vec<Answer> {
    cycle(vec![add_test(), fix()], approve())
}

/// Gives the answer of [`good_fix`] that fits a request. Unlike a script, this can serve any number
/// of runs at once.
pub fn always_fixes(request: &Value) -> Answer {
    match turn_number(request) {
        Some(0) => plan(&["Fix it"]),
        Some(1) => Answer::Calls(vec![add_test(), fix()]),
        Some(_) => finish_step(),
        None => approve(),
    }
}
