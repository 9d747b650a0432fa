//! A conversation with the model, as plain data. `agent` holds the code that takes the turns.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::model::{Conversation, ToolCall, ToolCallResult, ToolSpec, Turn};
use crate::tools::CallFinding;

/// A conversation, and everything that is waiting to be done or sent in it.
///
/// When the model's context fills up, `conversation` is replaced by a fresh one and the dialogue
/// goes on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dialogue {
    pub conversation: Conversation,
    /// The name of the model that this history belongs to. No other model can be sent it.
    pub model: String,
    /// The text that opens each conversation.
    pub briefing: String,
    /// What the current stage asks of the model.
    pub instruction: String,
    /// Calls of the last reply that have not been carried out yet.
    #[serde(rename = "waiting")]
    pub pending_calls: VecDeque<ToolCall>,
    /// Results of calls, which go out with the next request.
    pub unsent_results: Vec<ToolCallResult>,
    /// What the commands and test runs behind those results showed.
    #[serde(default)]
    pub unsent_findings: Vec<CallFinding>,
    /// Remarks that go out with the next request.
    pub unsent_text: Vec<String>,
    pub instruction_is_unsent: bool,
    /// The tokens that the provider counted in the last request and its reply.
    pub tokens: u64,
    /// The provider's reason, if it has said that this conversation no longer fits.
    pub overflow: Option<String>,
    /// How often the conversation has been replaced by a fresh one.
    pub fresh_starts: u32,
    /// How many conversations in a row were full almost at once.
    #[serde(rename = "short_lives")]
    pub short_conversations: u32,
    /// The replies in the current stage. A resumed run counts from zero.
    #[serde(skip)]
    pub turns_in_stage: usize,
    /// How many replies in a row had no complete tool call. A resumed run counts from zero.
    #[serde(skip)]
    pub replies_without_call: usize,
    #[serde(skip)]
    pub reply_history: ReplyHistory,
}

/// What is remembered of one stage's replies, in order to notice a model that repeats itself.
#[derive(Clone, Default)]
pub struct ReplyHistory {
    /// One digest for the calls of each reply, oldest first.
    pub digests: Vec<String>,
    /// Whether the model has been warned about the loop that it is in.
    pub is_warned: bool,
}

impl Dialogue {
    /// Starts a dialogue whose first message will hold `briefing`.
    pub fn new(system: &str, tools: Vec<ToolSpec>, briefing: String, model: String) -> Self {
        Self {
            conversation: Conversation::new(system, tools),
            model,
            unsent_findings: Vec::new(),
            unsent_text: vec![briefing.clone()],
            briefing,
            instruction: String::new(),
            pending_calls: VecDeque::new(),
            unsent_results: Vec::new(),
            instruction_is_unsent: false,
            tokens: 0,
            overflow: None,
            fresh_starts: 0,
            short_conversations: 0,
            turns_in_stage: 0,
            replies_without_call: 0,
            reply_history: ReplyHistory::default(),
        }
    }

    /// Starts a stage with `instruction`.
    ///
    /// If pending calls finish the stage before the next request, the instruction is never sent.
    pub fn instruct(&mut self, instruction: String) {
        self.instruction = instruction;
        self.instruction_is_unsent = true;
        self.turns_in_stage = 0;
        self.reply_history = ReplyHistory::default();
    }

    /// Adds `text` to the next message, unless it is there already.
    pub fn mention(&mut self, text: &str) {
        if !self.unsent_text.iter().any(|unsent| unsent == text) {
            self.unsent_text.push(text.to_owned());
        }
    }

    /// Whether anything has been sent in the current conversation.
    pub fn has_begun(&self) -> bool {
        !self.conversation.turns().is_empty()
    }

    /// Whether a call of the current reply has failed. The model has not been told of that yet.
    pub fn has_unsent_error(&self) -> bool {
        self.unsent_results.iter().any(|result| result.is_error)
    }

    /// Whether a test run or a command of the current reply has failed.
    pub fn has_unsent_failure(&self) -> bool {
        let mut findings = self.unsent_findings.iter();
        findings.any(|finding| matches!(finding, CallFinding::Failed | CallFinding::BrokeTests))
    }

    /// The number of the model's replies in the current conversation.
    pub fn reply_count(&self) -> usize {
        let turns = self.conversation.turns().iter();
        turns
            .filter(|turn| matches!(turn, Turn::Assistant(_)))
            .count()
    }

    /// Estimates the size of the next request from the history and the unsent text.
    pub fn tokens_of_next_request(&self) -> u64 {
        const BYTES_PER_TOKEN: usize = 4;

        let results = self.unsent_results.iter().map(|result| &result.output);
        let unsent_bytes: usize = results.chain(&self.unsent_text).map(String::len).sum();
        let history_tokens = self.tokens.max(self.conversation.estimated_tokens());
        history_tokens.saturating_add((unsent_bytes / BYTES_PER_TOKEN) as u64)
    }
}
