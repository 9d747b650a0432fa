//! Pins the exact JSON that describes the built-in tools to the model.

use serde_json::json;

use super::*;

/// The specs are part of the prompt, so a change to them should be deliberate. Make the same change
/// in `expected.json`.
#[test]
fn the_model_is_sent_the_expected_specs() {
    let specs = json!({
        "working": working_tools(),
        "skill": skill_tool(),
        "meaning": meaning_tool(),
        "answer": answer_tool(),
        "review": review_tools()[..1],
    });

    // Comparing text checks the order of the keys too.
    let actual = format!("{specs:#}\n");
    let expected = include_str!("expected.json");
    for (number, (actual_line, expected_line)) in (1..).zip(actual.lines().zip(expected.lines())) {
        assert_eq!(actual_line, expected_line, "line {number} of expected.json");
    }
    assert_eq!(actual, expected);
}

fn names(tools: Vec<ToolSpec>) -> String {
    let names: Vec<_> = tools.into_iter().map(|tool| tool.name).collect();
    names.join(" ")
}

#[test]
fn the_reviewer_can_read_and_try_a_test_but_not_edit() {
    let reading_tools = READING_TOOLS.join(" ");

    assert_eq!(
        names(review_tools()),
        format!("submit_review {reading_tools} read_diff try_test")
    );
}

#[test]
fn the_challenger_can_read_and_write_tests_but_run_no_command() {
    let reading_tools = READING_TOOLS.join(" ");

    assert_eq!(
        names(challenge_tools()),
        format!("submit_tests write_file delete_file decline {reading_tools}")
    );
}
