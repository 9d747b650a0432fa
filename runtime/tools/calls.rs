//! Parses a tool call from the model and checks its arguments.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::action::Action;
use super::arguments::{fit_arguments, parse_arguments};
use super::derive_specs::derive_specs;
use crate::model::{ToolCall, ToolSpec};

/// The tools that the toolbox carries out.
static ACTION_SPECS: LazyLock<Vec<ToolSpec>> = LazyLock::new(derive_specs::<Action>);
/// The tools that steer the run, which the current stage handles.
static CONTROL_SPECS: LazyLock<Vec<ToolSpec>> = LazyLock::new(derive_specs::<ParsedCall>);

/// A tool call whose arguments have the right types.
///
/// Each variant but `Act` is a tool that steers the run. The doc comments on variants and fields
/// are sent to the model as their descriptions, so editing one changes the prompt.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum ParsedCall {
    /// End planning. `summary` gives the cause and the fix. Each step is one sentence.
    SubmitPlan { summary: String, steps: Vec<String> },

    /// End the current step and say what you did. Send it in the reply that has the step's last
    /// calls. `keep` adds files or folders that a command made to the patch.
    FinishStep {
        summary: String,
        keep: Option<Vec<String>>,
    },

    /// Stop without a pull request: it is not a bug, is already fixed, or needs a maintainer's
    /// answer.
    Decline { reason: String },

    /// Answer one item of the feedback: what you changed for it, or why nothing.
    AnswerComment { id: u64, answer: String },

    /// Give your review.
    SubmitReview(Review),

    /// A call for the toolbox to carry out. This variant is not described to the model.
    #[serde(skip)]
    Act(Action),
}

/// The reviewer's opinion of a patch, which is also the arguments of `submit_review`.
///
/// The doc comments on the fields are sent to the model. The schema asks for every field
/// (`!default`), but a reply that gives only the verdict is accepted.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
pub struct Review {
    pub verdict: ReviewVerdict,

    /// For the author: what to change. May be empty when you approve.
    #[serde(default)]
    #[schemars(!default)]
    pub feedback: String,

    /// The pull request's title: imperative, under 70 characters, no issue number.
    #[serde(default)]
    #[schemars(!default)]
    pub title: String,

    /// For the maintainer: the cause and the fix, in two to five sentences.
    #[serde(default)]
    #[schemars(!default)]
    pub summary: String,
}

/// Whether the reviewer accepts the patch. The empty description keeps this comment out of the
/// schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(description = "")]
pub enum ReviewVerdict {
    Approved,
    NeedsWork,
}

impl ParsedCall {
    /// Parses a call as the model wrote it. An error is a message that tells the model what was
    /// wrong.
    pub fn parse(call: &ToolCall) -> Result<Self, String> {
        let arguments = parse_arguments(&call.arguments)?;
        let Some(spec) = built_in_specs().find(|spec| spec.name == call.name) else {
            return Ok(Self::Act(Action::PluginTool {
                name: call.name.clone(),
                arguments: Value::Object(arguments).to_string(),
            }));
        };

        let arguments = fit_arguments(arguments, &spec.parameters);
        let tagged_call = json!({"name": call.name, "arguments": arguments});
        let is_control_tool = CONTROL_SPECS.iter().any(|spec| spec.name == call.name);
        let parsed_call = if is_control_tool {
            serde_json::from_value(tagged_call)
        } else {
            serde_json::from_value(tagged_call).map(Self::Act)
        };
        parsed_call.map_err(|error| format!("Wrong arguments for {}: {error}.", call.name))
    }
}

/// Returns the spec of every built-in tool, in the order in which the variants are declared.
pub fn built_in_specs() -> impl Iterator<Item = &'static ToolSpec> {
    ACTION_SPECS.iter().chain(CONTROL_SPECS.iter())
}

/// Whether a built-in tool has this name, even one that the current conversation is not offered.
pub fn is_built_in(name: &str) -> bool {
    built_in_specs().any(|spec| spec.name == name)
}

#[cfg(test)]
mod tests;
