//! Recorded replies, given in order whatever was asked. The demo uses them in place of a model.

use std::collections::VecDeque;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Call, Reply, Usage};
use crate::failure::Kind;

/// A JSON list of replies, each a list of tool calls.
#[derive(Clone, Deserialize)]
pub struct Recording(VecDeque<Vec<RecordedCall>>);

#[derive(Clone, Deserialize)]
struct RecordedCall {
    name: String,
    arguments: Value,
}

impl Recording {
    pub(super) fn next_reply(&mut self) -> Result<Reply> {
        let ended = || {
            Kind::GaveUp.error(
                "the recorded replies have run out",
                "Pass --model to let a model answer.",
            )
        };
        let calls = self.0.pop_front().ok_or_else(ended)?.into_iter();
        let calls = calls.map(|call| Call {
            id: Call::new_id(),
            name: call.name,
            arguments: call.arguments.to_string(),
        });
        Ok(Reply {
            calls: calls.collect(),
            usage: Usage::NONE_YET,
            ..Reply::default()
        })
    }
}
