//! Chooses which built-in tools each kind of conversation is offered.

use super::calls::built_in_specs;
use super::derive_specs::derive_specs;
use super::stage_calls::{ChallengeCall, ReviewCall};
use crate::model::ToolSpec;

const SKILL_TOOL: &str = "read_skill";
const MEANING_TOOL: &str = "search_by_meaning";
const ANSWER_TOOL: &str = "answer_comment";
const REVIEW_TOOL: &str = "submit_review";
const READING_TOOLS: [&str; 6] = [
    "read_file",
    "list_directory",
    "search_code",
    "find_symbol",
    "outline_file",
    "search_structure",
];

/// Returns the tools that the conversation which plans and writes the patch always has.
pub fn working_tools() -> Vec<ToolSpec> {
    let conditional_tools = [SKILL_TOOL, MEANING_TOOL, ANSWER_TOOL, REVIEW_TOOL];
    built_in_specs()
        .filter(|spec| !conditional_tools.contains(&spec.name.as_str()))
        .cloned()
        .collect()
}

/// Returns `read_skill`, which is offered only if some skill has instructions to read.
pub fn skill_tool() -> ToolSpec {
    spec_named(SKILL_TOOL)
}

/// Returns `search_by_meaning`, which is offered only if the user has an embedding model.
pub fn meaning_tool() -> ToolSpec {
    spec_named(MEANING_TOOL)
}

/// Returns `answer_comment`, which is offered only in a follow-up to a pull request's feedback.
pub fn answer_tool() -> ToolSpec {
    spec_named(ANSWER_TOOL)
}

/// Returns the tools of the conversation that reviews the patch.
pub fn review_tools() -> Vec<ToolSpec> {
    let mut tools = vec![spec_named(REVIEW_TOOL)];
    tools.extend(READING_TOOLS.map(spec_named));
    tools.extend(derive_specs::<ReviewCall>());
    tools
}

/// Returns the tools of the conversation that writes the challenge tests.
pub fn challenge_tools() -> Vec<ToolSpec> {
    let mut tools = derive_specs::<ChallengeCall>();
    tools.extend(READING_TOOLS.map(spec_named));
    tools
}

#[allow(clippy::expect_used, reason = "a unit test looks up each name")]
fn spec_named(name: &str) -> ToolSpec {
    let spec = built_in_specs().find(|spec| spec.name == name);
    spec.expect("a built-in tool").clone()
}

#[cfg(test)]
mod tests;
