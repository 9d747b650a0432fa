//! Playing back recorded replies, which the demo uses in place of a model.

use std::collections::VecDeque;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::reply::{Reply, ToolCall, new_call_id};
use super::usage::Usage;
use crate::failure::FailureKind;

/// Replies that are given in order, whatever the conversation says.
///
/// In JSON it is a list of replies, each of which is a list of tool calls.
#[derive(Clone, Deserialize)]
pub struct Recording(VecDeque<Vec<RecordedCall>>);

#[derive(Clone, Deserialize)]
struct RecordedCall {
    name: String,
    arguments: Value,
}

impl Recording {
    pub(super) fn next_reply(&mut self) -> Result<Reply> {
        let Some(recorded_calls) = self.0.pop_front() else {
            return Err(FailureKind::GaveUp.error(
                "the recorded replies have run out",
                "Pass --model to let a model answer.",
            ));
        };
        let calls = recorded_calls.into_iter().map(|call| ToolCall {
            id: new_call_id(),
            name: call.name,
            arguments: call.arguments.to_string(),
        });
        Ok(Reply {
            calls: calls.collect(),
            usage: Usage::ZERO,
            ..Reply::default()
        })
    }
}
