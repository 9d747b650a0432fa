//! A tool call with its arguments checked.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::model::Call;

/// A call that works on the private copy.
#[derive(Debug, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Action {
    ReadFile {
        path: String,
        start_line: Option<usize>,
        end_line: Option<usize>,
    },
    ListDirectory {
        path: String,
    },
    SearchCode {
        pattern: String,
        path: Option<String>,
        context: Option<usize>,
    },
    FindSymbol {
        name: String,
        path: Option<String>,
    },
    OutlineFile {
        path: String,
    },
    SearchStructure {
        pattern: String,
        path: Option<String>,
    },
    ReadSkill {
        name: String,
        path: Option<String>,
        start_line: Option<usize>,
    },
    StrReplaceInFile {
        path: String,
        old_str: String,
        new_str: String,
    },
    WriteFile {
        path: String,
        content: String,
    },
    DeleteFile {
        path: String,
    },
    RunCommand {
        command: String,
    },
    RunTests {
        files: Option<Vec<String>>,
        name: Option<String>,
    },
    /// Any other name, which may be a plugin's.
    #[serde(skip)]
    Extension {
        name: String,
        arguments: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum ParsedCall {
    SubmitPlan {
        summary: String,
        steps: Vec<String>,
    },
    FinishStep {
        summary: String,
        keep: Option<Vec<String>>,
    },
    Decline {
        reason: String,
    },
    AnswerComment {
        id: u64,
        answer: String,
    },
    SubmitReview(Review),
    #[serde(skip)]
    Act(Action),
}

#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct Review {
    pub verdict: ReviewVerdict,
    #[serde(default)]
    pub feedback: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewVerdict {
    Approved,
    NeedsWork,
}

pub fn is_built_in(name: &str) -> bool {
    [
        super::working_tools(),
        super::review_tools(),
        vec![super::skill_tool(), super::answer_tool()],
    ]
    .iter()
    .flatten()
    .any(|tool| tool.name == name)
}

impl ParsedCall {
    /// An error is for the model, and says what to send instead.
    pub fn parse(call: &Call) -> Result<Self, String> {
        let text = if call.arguments.trim().is_empty() {
            "{}"
        } else {
            &call.arguments
        };
        let arguments: Map<String, Value> = serde_json::from_str(text)
            .map_err(|error| format!("The arguments are not a JSON object: {error}."))?;
        let tagged = json!({"name": call.name, "arguments": arguments});
        let parsed = match call.name.as_str() {
            "submit_plan" | "finish_step" | "decline" | "answer_comment" | "submit_review" => {
                serde_json::from_value(tagged)
            }
            name if is_built_in(name) => serde_json::from_value(tagged).map(Self::Act),
            name => Ok(Self::Act(Action::Extension {
                name: name.into(),
                arguments: tagged["arguments"].to_string(),
            })),
        };
        parsed.map_err(|error| format!("Wrong arguments for {}: {error}.", call.name))
    }
}

impl Action {
    /// The file or folder that it works on.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::ReadFile { path, .. }
            | Self::ListDirectory { path }
            | Self::OutlineFile { path }
            | Self::StrReplaceInFile { path, .. }
            | Self::WriteFile { path, .. }
            | Self::DeleteFile { path } => Some(path),
            _ => None,
        }
    }

    pub fn edits(&self) -> bool {
        matches!(
            self,
            Self::StrReplaceInFile { .. } | Self::WriteFile { .. } | Self::DeleteFile { .. }
        )
    }
}
