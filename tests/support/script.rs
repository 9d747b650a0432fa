//! Pieces of a model's script, and the small project that most tests fix.

use serde_json::json;

pub use super::model::{Answer, Call};

pub const CALC: &str = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
pub const TESTS: &str = "tests/test_calc.py";
pub const REGRESSION_TEST: &str = "tests/test_calc.py::CalcTest::test_add";

/// A unittest module with one class, whose methods are one statement each.
pub fn test_module(tests: &[(&str, &str)]) -> String {
    let methods = tests
        .iter()
        .map(|(name, body)| format!("\n    def {name}(self):\n        {body}\n"));
    format!(
        "import os\nimport unittest\n\nimport calc\n\n\nclass CalcTest(unittest.TestCase):{}",
        methods.collect::<String>()
    )
}

pub const TEST_DOUBLE: (&str, &str) = ("test_double", "self.assertEqual(calc.double(4), 8)");
pub const TEST_ADD: (&str, &str) = ("test_add", "self.assertEqual(calc.add(2, 3), 5)");

pub fn replace(path: &str, old: &str, new: &str) -> Call {
    (
        "str_replace_in_file",
        json!({"path": path, "old_str": old, "new_str": new}),
    )
}

pub fn write(path: &str, content: &str) -> Call {
    ("write_file", json!({"path": path, "content": content}))
}

pub fn read(path: &str) -> Call {
    ("read_file", json!({"path": path}))
}

pub fn shell(command: &str) -> Call {
    ("run_command", json!({"command": command}))
}

pub fn fix() -> Call {
    replace("calc.py", "a - b", "a + b")
}

/// Rewrites the project's test module.
pub fn tests(tests: &[(&str, &str)]) -> Call {
    write(TESTS, &test_module(tests))
}

pub fn add_test() -> Call {
    tests(&[TEST_DOUBLE, TEST_ADD])
}

pub fn plan(steps: &[&str]) -> Answer {
    Answer::Calls(vec![(
        "submit_plan",
        json!({"summary": "add() uses the wrong operator.", "steps": steps}),
    )])
}

pub fn finish() -> Answer {
    Answer::Calls(vec![(
        "finish_step",
        json!({"summary": "Done, and all tests pass."}),
    )])
}

pub fn review(verdict: &str, feedback: &str) -> Answer {
    let review = json!({"verdict": verdict, "feedback": feedback, "title": "Make add() add", "summary": "`add` subtracted."});
    Answer::Calls(vec![("submit_review", review)])
}

pub fn approve() -> Answer {
    review("APPROVED", "")
}

/// One cycle of one step that makes `calls`, and then `review`.
pub fn cycle(calls: Vec<Call>, review: Answer) -> Vec<Answer> {
    vec![plan(&["Fix it"]), Answer::Calls(calls), finish(), review]
}

pub fn good_fix() -> Vec<Answer> {
    cycle(vec![add_test(), fix()], approve())
}

pub fn decline(reason: &str) -> Answer {
    Answer::Calls(vec![("decline", json!({"reason": reason}))])
}

/// [`good_fix`], for any number of runs at once.
pub fn always_fixes(request: &serde_json::Value) -> Answer {
    good_fix().swap_remove(super::model::turn(request).map_or(3, |turn| turn.min(2)))
}
