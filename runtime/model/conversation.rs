//! A conversation with a model, in a form that is the same for every provider.

use serde::{Deserialize, Serialize};

use super::reply::Reply;
use super::tool_spec::ToolSpec;
use super::usage::{Usage, estimate_tokens};
use crate::digest::sha256_hex;

/// Everything that is sent to the model with each request: a system prompt, tools and the history.
///
/// The system prompt and the tools never change, and the history only grows. That keeps prompt
/// caches warm, and Claude models refuse a history that was edited.
#[derive(Clone, Serialize, Deserialize)]
pub struct Conversation {
    #[serde(rename = "system")]
    pub(super) system_prompt: String,
    pub(super) tools: Vec<ToolSpec>,
    pub(super) turns: Vec<Turn>,
}

impl Conversation {
    pub fn new(system_prompt: &str, tools: Vec<ToolSpec>) -> Self {
        Self {
            system_prompt: system_prompt.to_owned(),
            tools,
            turns: Vec::new(),
        }
    }

    pub fn push(&mut self, turn: Turn) {
        self.turns.push(turn);
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// Removes and returns the history, which leaves a new conversation with the same system prompt
    /// and tools.
    pub fn take_history(&mut self) -> Vec<Turn> {
        std::mem::take(&mut self.turns)
    }

    /// Estimates the size of the next request, for when the provider has not counted its tokens.
    /// The estimate tends to be low.
    pub fn estimated_tokens(&self) -> u64 {
        let tool_bytes: usize = self
            .tools
            .iter()
            .map(|tool| tool.description.len() + tool.parameters.to_string().len())
            .sum();
        let history_bytes: usize = self.turns.iter().map(Turn::byte_count).sum();
        estimate_tokens(self.system_prompt.len() + tool_bytes + history_bytes)
    }

    /// Estimates the tokens of the next call, taking its reply to be as long as the last one.
    pub(super) fn expected_usage(&self) -> Usage {
        let last_call = self.turns.iter().rev().find_map(|turn| match turn {
            Turn::Assistant(reply) => Some(reply.usage),
            Turn::User { .. } => None,
        });
        let last_call = last_call.unwrap_or_default();
        let is_caching = last_call.cached_tokens > 0;
        Usage {
            input_tokens: self.estimated_tokens().max(last_call.tokens()),
            output_tokens: last_call.output_tokens,
            cached_tokens: if is_caching {
                last_call.input_tokens
            } else {
                0
            },
            ..Usage::default()
        }
    }

    /// Estimates the tokens of the next request, from the provider's last count if it gave one.
    pub(super) fn next_prompt_tokens(&self) -> u64 {
        let mut added_bytes = 0;
        for turn in self.turns.iter().rev() {
            match turn {
                Turn::Assistant(reply) if reply.usage.input_tokens > 0 => {
                    let added_tokens = estimate_tokens(added_bytes);
                    return reply.usage.tokens().saturating_add(added_tokens);
                }
                _ => added_bytes += turn.byte_count(),
            }
        }
        self.estimated_tokens()
    }

    /// Returns a key for the provider's prompt cache. It depends only on how the conversation
    /// opens, so it stays the same in every request, and after a run is resumed.
    pub(super) fn cache_key(&self) -> String {
        let opening = match self.turns.first() {
            Some(Turn::User {
                text: Some(text), ..
            }) => text.as_str(),
            _ => "",
        };
        sha256_hex([self.system_prompt.as_str(), opening])
    }
}

/// One entry in a conversation's history.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// Patchproof sends the results of every tool call in the last reply, and then any new text.
    User {
        results: Vec<ToolCallResult>,
        text: Option<String>,
    },
    /// The model replies.
    Assistant(Reply),
}

impl Turn {
    fn byte_count(&self) -> usize {
        match self {
            Self::User { results, text } => {
                let result_bytes: usize = results.iter().map(|result| result.output.len()).sum();
                result_bytes + text.as_ref().map_or(0, String::len)
            }
            Self::Assistant(reply) => reply.byte_count(),
        }
    }
}

/// What the model is told about one of its tool calls.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCallResult {
    /// This is the id of the call that is being answered.
    pub id: String,
    pub output: String,
    pub is_error: bool,
}
