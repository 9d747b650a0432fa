//! The tools that only the reviewer or the challenger has. They are parsed apart from the author's,
//! so one of those, or a plugin's tool, may have the same name.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::arguments::{fit_arguments, parse_arguments};
use super::derive_specs::derive_specs;
use crate::model::ToolCall;

/// A call of one of the reviewer's tools. The doc comments on variants are sent to the model.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum ReviewCall {
    /// Show one part of a diff that is too long for one message. Parts count from 1.
    ReadDiff { part: usize },

    /// Run a throwaway test on the patched code. `path` is a new file, named and placed like the
    /// project's test files. It is gone after the run.
    TryTest { path: String, content: String },
}

/// A call of one of the challenger's tools. The doc comments on variants are sent to the model.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum ChallengeCall {
    /// Hand in the files that you wrote. `summary` says in a sentence what they check.
    SubmitTests { summary: Option<String> },

    /// Write a new file of tests, or replace one of yours, and run it on the unfixed code. Name it
    /// and place it like the project's test files. The reading tools do not show it.
    WriteFile { path: String, content: String },

    /// Withdraw a file that you wrote.
    DeleteFile { path: String },

    /// Stop without tests, as the issue states no behaviour that can be tested here.
    Decline { reason: String },
}

/// Parses a call of one of the tools that `T` lists. Returns `None` for any other tool.
pub fn parse_stage_call<T>(call: &ToolCall) -> Option<Result<T, String>>
where
    T: JsonSchema + DeserializeOwned,
{
    let specs = derive_specs::<T>();
    let spec = specs.iter().find(|spec| spec.name == call.name)?;
    Some(parse_arguments(&call.arguments).and_then(|arguments| {
        let arguments = fit_arguments(arguments, &spec.parameters);
        serde_json::from_value(json!({"name": call.name, "arguments": arguments}))
            .map_err(|error| format!("Wrong arguments for {}: {error}.", call.name))
    }))
}
