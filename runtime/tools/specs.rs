//! How the tools are described to the model.

use serde_json::{Map, Value, json};

use crate::model::ToolSpec;

fn tool(
    name: &str,
    description: &str,
    required: &[(&str, Value)],
    optional: &[(&str, Value)],
) -> ToolSpec {
    let properties: Map<_, _> = required
        .iter()
        .chain(optional)
        .map(|(name, schema)| (name.to_string(), schema.clone()))
        .collect();
    let required: Vec<_> = required.iter().map(|(name, _)| *name).collect();
    ToolSpec {
        name: name.into(),
        description: description.into(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    }
}

pub fn working_tools() -> Vec<ToolSpec> {
    let text = |name| (name, json!({"type": "string"}));
    let number = |name| (name, json!({"type": "integer"}));
    let texts = |name| (name, json!({"type": "array", "items": {"type": "string"}}));
    vec![
        tool(
            "read_file",
            "Show a file with line numbers, up to 500 lines at a time. The numbers are not part of the file.",
            &[text("path")],
            &[number("start_line"), number("end_line")],
        ),
        tool("list_directory", "List one folder.", &[text("path")], &[]),
        tool(
            "search_code",
            "Search the project's files for a regular expression. `path` is a file, a folder or a glob. \
             `context` adds that many lines around each match, which often saves a read.",
            &[text("pattern")],
            &[text("path"), number("context")],
        ),
        tool(
            "find_symbol",
            "Show where a function, type or constant is defined and used. `name` is `parse` or `Parser.parse`.",
            &[text("name")],
            &[text("path")],
        ),
        tool(
            "outline_file",
            "List a source file's definitions with their lines, and its imports.",
            &[text("path")],
            &[],
        ),
        tool(
            "search_structure",
            "Find code by its syntax, as ast-grep does. `pattern` is code in which `$A` matches one node and `$$$` \
             any number, such as `open($A, $$$)`.",
            &[text("pattern")],
            &[text("path")],
        ),
        tool(
            "str_replace_in_file",
            "Replace the one place where `old_str` occurs. Include enough lines to make it unique.",
            &[text("path"), text("old_str"), text("new_str")],
            &[],
        ),
        tool(
            "write_file",
            "Create a file, or replace all of one. The file becomes part of the patch, so put no scratch work here.",
            &[text("path"), text("content")],
            &[],
        ),
        tool("delete_file", "Delete a file.", &[text("path")], &[]),
        tool(
            "run_command",
            "Run a shell line in the repository's root, with the dependencies installed and no network. \
             Scratch files belong in $TMPDIR. Changes to tracked files join the patch; new files do not. \
             Output over 10 kB loses its middle.",
            &[text("command")],
            &[],
        ),
        tool(
            "run_tests",
            "Run the tests in `files` (files or folders), or all of them, and show the failures. \
             `name` picks one test of those files, with its groups, such as `Suite::test_name` or `group > title`.",
            &[],
            &[texts("files"), text("name")],
        ),
        tool(
            "submit_plan",
            "End planning. `summary` gives the cause and the fix. Each step is one sentence.",
            &[text("summary"), texts("steps")],
            &[],
        ),
        tool(
            "finish_step",
            "End the current step and say what you did. `keep` adds files that a command made to the patch.",
            &[text("summary")],
            &[texts("keep")],
        ),
        tool(
            "decline",
            "Stop without a pull request: it is not a bug, is already fixed, or needs a maintainer's answer.",
            &[text("reason")],
            &[],
        ),
    ]
}

/// Offered only where there are prose skills.
pub fn skill_tool() -> ToolSpec {
    let of_type = |name, kind| (name, json!({"type": kind}));
    let description = "Show a skill's instructions, or with `path` another of its files.";
    tool(
        "read_skill",
        description,
        &[of_type("name", "string")],
        &[of_type("path", "string"), of_type("start_line", "integer")],
    )
}

/// Offered only in a follow-up.
pub fn answer_tool() -> ToolSpec {
    let arguments = [
        ("id", json!({"type": "integer"})),
        ("answer", json!({"type": "string"})),
    ];
    tool(
        "answer_comment",
        "Answer one item of the feedback: what you changed for it, or why nothing.",
        &arguments,
        &[],
    )
}

pub fn review_tools() -> Vec<ToolSpec> {
    let text =
        |name, description: &str| (name, json!({"type": "string", "description": description}));
    let arguments = [
        (
            "verdict",
            json!({"type": "string", "enum": ["APPROVED", "NEEDS_WORK"]}),
        ),
        text(
            "feedback",
            "For the author: what to change. May be empty when you approve.",
        ),
        text(
            "title",
            "The pull request's title: imperative, under 70 characters, no issue number.",
        ),
        text(
            "summary",
            "For the maintainer: the cause and the fix, in two to five sentences.",
        ),
    ];
    vec![tool("submit_review", "Give your review.", &arguments, &[])]
}

#[cfg(test)]
mod tests;
