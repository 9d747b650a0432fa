//! Tests of how tool calls are parsed, and of what the model is told about bad ones.

use super::*;

fn parse(name: &str, arguments: &str) -> Result<ParsedCall, String> {
    ParsedCall::parse(&ToolCall {
        id: "call-1".into(),
        name: name.into(),
        arguments: arguments.into(),
    })
}

#[test]
fn optional_arguments_may_be_missing_or_null_and_unknown_ones_are_ignored() {
    for arguments in ["", " ", "{}", r#"{"files": null}"#, r#"{"verbose": true}"#] {
        let call = parse("run_tests", arguments).unwrap();
        let ParsedCall::Act(Action::RunTests { files, name }) = call else {
            panic!("{arguments:?} gave {call:?}");
        };
        assert_eq!(files, None);
        assert_eq!(name, None);
    }
}

#[test]
fn a_review_needs_only_its_verdict() {
    let call = parse("submit_review", r#"{"verdict": "NEEDS_WORK"}"#).unwrap();
    let ParsedCall::SubmitReview(review) = call else {
        panic!("{call:?}");
    };
    assert_eq!(review.verdict, ReviewVerdict::NeedsWork);
    assert_eq!([review.feedback, review.title, review.summary], [""; 3]);
}

#[test]
fn any_other_name_is_left_to_the_plugins() {
    // The last two are the names of variants that are not tools.
    for tool_name in ["lint", "act", "plugin_tool"] {
        let call = parse(tool_name, r#"{"b": 1, "a": 2}"#).unwrap();
        let ParsedCall::Act(Action::PluginTool { name, arguments }) = call else {
            panic!("{call:?}");
        };
        assert_eq!(name, tool_name);
        assert_eq!(arguments, r#"{"b":1,"a":2}"#);
    }
}

#[test]
fn bad_arguments_are_explained() {
    let cases = [
        (
            "write_file",
            r#"{"path": "#,
            "The arguments are not a JSON object: EOF while parsing a value at line 1 column 9.",
        ),
        (
            "write_file",
            r#"{"path": "a"}"#,
            "Wrong arguments for write_file: missing field `content`.",
        ),
        (
            "read_file",
            r#"{"path": "a", "start_line": "one"}"#,
            r#"Wrong arguments for read_file: invalid type: string "one", expected usize."#,
        ),
        (
            "answer_comment",
            r#"{"id": -1, "answer": ""}"#,
            "Wrong arguments for answer_comment: invalid value: integer `-1`, expected u64.",
        ),
        (
            "submit_review",
            r#"{"verdict": "OK"}"#,
            "Wrong arguments for submit_review: unknown variant `OK`, expected `APPROVED` or \
             `NEEDS_WORK`.",
        ),
    ];
    for (name, arguments, expected_error) in cases {
        assert_eq!(parse(name, arguments).unwrap_err(), expected_error);
    }
}
