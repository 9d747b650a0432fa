//! A model's reply, in a form that is the same for every provider.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::usage::{Usage, estimate_tokens};

/// The strictest provider accepts only call ids of exactly this many letters and digits.
const CALL_ID_LENGTH: usize = 9;

/// One complete reply of a model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// The model asks for these tools to be run, in this order.
    pub calls: Vec<ToolCall>,
    pub stop: StopReason,
    pub usage: Usage,
    /// This is the reply in its wire format, with any signed reasoning. Later requests send it back
    /// unchanged. It is null if there is nothing to send back.
    pub verbatim: Value,
}

impl Reply {
    /// Returns the provider's explanation, which is the text if there is no message from the model.
    pub fn provider_explanation(&self) -> Option<&str> {
        self.verbatim.is_null().then_some(&self.text)
    }

    /// Builds the reply that stands for a refusal by the model or by a content filter.
    pub(super) fn refusal(reason: &str, usage: Usage) -> Self {
        Self {
            text: reason.to_owned(),
            stop: StopReason::Refused,
            usage,
            ..Self::default()
        }
    }

    /// Estimates the reply's size, for when the provider has not counted its tokens.
    pub fn estimated_tokens(&self) -> u64 {
        estimate_tokens(self.byte_count())
    }

    pub(super) fn byte_count(&self) -> usize {
        let call_bytes: usize = self.calls.iter().map(ToolCall::byte_count).sum();
        let reasoning_bytes = ["reasoning_content", "reasoning"]
            .into_iter()
            .find_map(|field| self.verbatim[field].as_str())
            .map_or(0, str::len);
        self.text.len() + call_bytes + reasoning_bytes
    }
}

/// The reason why a reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// The model ended its turn normally.
    #[default]
    Finished,
    /// The reply reached the token limit. Its last call may be incomplete, so no call may be run.
    CutOff,
    /// The provider found a tool call malformed. The reply's text says how, if that is known.
    Malformed,
    /// The provider paused the turn. The model continues when the reply is sent back.
    Paused,
    /// This conversation cannot continue, because it is too long or the provider has stopped
    /// accepting it. The reply's text says why.
    Overflowed,
    /// The model or a content filter refused to answer. The reply's text says why.
    Refused,
}

/// A model's request to run one tool.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCall {
    /// The call's result must carry the same id. It is never empty.
    pub id: String,
    pub name: String,
    /// This is JSON text as the model wrote it, so it may be invalid.
    pub arguments: String,
}

impl ToolCall {
    /// Returns whether the arguments are a whole JSON object.
    pub(super) fn has_valid_arguments(&self) -> bool {
        serde_json::from_str::<Map<String, Value>>(&self.arguments).is_ok()
    }

    pub(super) fn byte_count(&self) -> usize {
        self.name.len() + self.arguments.len()
    }
}

/// Makes a random id for a tool call, in a form that every provider accepts.
pub(super) fn new_call_id() -> String {
    std::iter::repeat_with(fastrand::alphanumeric)
        .take(CALL_ID_LENGTH)
        .collect()
}

/// Returns the id that a provider gave a tool call, or a new one if that is empty.
pub(super) fn call_id_or_new(id: &str) -> String {
    if id.is_empty() {
        new_call_id()
    } else {
        id.to_owned()
    }
}
