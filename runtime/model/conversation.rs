//! A conversation, in no provider's terms.

use serde::Serialize;
use serde_json::Value;

/// The system prompt and the tools never change and the history only grows. That keeps prompt
/// caches warm, and Claude models refuse a history that was edited.
pub struct Conversation {
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    pub(super) turns: Vec<Turn>,
}

impl Conversation {
    pub fn new(system: &str, tools: Vec<ToolSpec>) -> Self {
        Self { system: system.to_owned(), tools, turns: Vec::new() }
    }

    pub fn push(&mut self, turn: Turn) {
        self.turns.push(turn);
    }
}

#[derive(Clone)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

pub enum Turn {
    /// The results of every call in the last reply, then any new text.
    User {
        results: Vec<CallResult>,
        text: Option<String>,
    },
    Assistant(Reply),
}

#[derive(Debug, Clone, Serialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, so perhaps not valid.
    pub arguments: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct CallResult {
    pub id: String,
    pub output: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Finished,
    /// Its last call may be partial, so none may run.
    CutOff,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
    pub usage: Usage,
    /// The reply as its protocol wants it back, with any signed reasoning.
    pub verbatim: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Usage {
    /// The whole prompt, the cached part included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    /// `None` where the price or the token counts are unknown.
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub const NONE_YET: Self = Self { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: Some(0.0) };

    pub fn add(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(sum, more)| sum + more);
    }

    pub fn cost_text(&self) -> String {
        match self.cost_usd {
            Some(cost) if cost > 0.0 && cost < 0.01 => format!("${cost:.4}"),
            Some(cost) => format!("${cost:.2}"),
            None => "cost unknown".into(),
        }
    }
}

impl Call {
    /// Nine letters and digits, the strictest form that any provider asks for.
    pub(super) fn new_id() -> String {
        std::iter::repeat_with(fastrand::alphanumeric).take(9).collect()
    }
}
