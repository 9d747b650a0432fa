//! A conversation, in no provider's terms.

use serde::{Deserialize, Serialize};
use serde_json::Value;

const BYTES_A_TOKEN: usize = 4;

/// The system prompt and the tools never change and the history only grows. That keeps prompt
/// caches warm, and Claude models refuse a history that was edited.
#[derive(Clone, Serialize, Deserialize)]
pub struct Conversation {
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    pub(super) turns: Vec<Turn>,
}

impl Conversation {
    pub fn new(system: &str, tools: Vec<ToolSpec>) -> Self {
        Self {
            system: system.to_owned(),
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

    /// Starts another with the same prompt and tools. Gives the history of this one.
    pub fn start_afresh(&mut self) -> Vec<Turn> {
        std::mem::take(&mut self.turns)
    }

    /// A low guess, for where no provider has counted.
    pub fn estimated_tokens(&self) -> u64 {
        let tools = self
            .tools
            .iter()
            .map(|tool| tool.description.len() + tool.parameters.to_string().len());
        let bytes = self.system.len()
            + tools.sum::<usize>()
            + self.turns.iter().map(Turn::bytes).sum::<usize>();
        (bytes / BYTES_A_TOKEN) as u64
    }
}

impl ToolSpec {
    /// Its parameters without `keywords`, which some provider refuses. A property of such a name stays.
    pub(super) fn schema_without(&self, keywords: &[&str]) -> Value {
        fn strip(schema: &mut Value, keywords: &[&str]) {
            let Some(fields) = schema.as_object_mut() else {
                return;
            };
            fields.retain(|key, value| !keywords.contains(&key.as_str()) || value.is_object());
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("properties" | "$defs", Value::Object(named)) => {
                        named
                            .values_mut()
                            .for_each(|schema| strip(schema, keywords));
                    }
                    (_, Value::Array(schemas)) => schemas
                        .iter_mut()
                        .for_each(|schema| strip(schema, keywords)),
                    (_, schema) => strip(schema, keywords),
                }
            }
        }
        let mut schema = self.parameters.clone();
        strip(&mut schema, keywords);
        schema
    }
}

impl Turn {
    fn bytes(&self) -> usize {
        match self {
            Self::User { results, text } => results
                .iter()
                .map(|result| result.output.len())
                .chain(text.iter().map(String::len))
                .sum(),
            Self::Assistant(reply) => reply.bytes(),
        }
    }
}

impl Reply {
    pub(super) fn refusal(reason: &str, usage: Usage) -> Self {
        Self {
            text: reason.to_owned(),
            stop: Stop::Refused,
            usage,
            ..Self::default()
        }
    }

    fn bytes(&self) -> usize {
        self.text.len()
            + self
                .calls
                .iter()
                .map(|call| call.name.len() + call.arguments.len())
                .sum::<usize>()
    }

    pub fn estimated_tokens(&self) -> u64 {
        (self.bytes() / BYTES_A_TOKEN) as u64
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// The results of every call in the last reply, then any new text.
    User {
        results: Vec<CallResult>,
        text: Option<String>,
    },
    Assistant(Reply),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, so perhaps not valid.
    pub arguments: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallResult {
    pub id: String,
    pub output: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Finished,
    /// Its last call may be partial, so none may run.
    CutOff,
    /// The provider found a call malformed. The reply's text says how, if that is known.
    Malformed,
    /// It goes on when it is sent back.
    Paused,
    /// This conversation cannot go on, as it is too long or no longer accepted. The reply's text says why.
    Overflowed,
    /// The model or a filter will not answer. The reply's text says why.
    Refused,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
    pub usage: Usage,
    /// The reply as its protocol wants it back, with any signed reasoning.
    pub verbatim: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The whole prompt, the cached part included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    /// `None` where the price or the token counts are unknown.
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub const NONE_YET: Self = Self {
        input_tokens: 0,
        output_tokens: 0,
        cached_tokens: 0,
        cost_usd: Some(0.0),
    };

    pub fn add(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cost_usd = self
            .cost_usd
            .zip(other.cost_usd)
            .map(|(sum, more)| sum + more);
    }

    /// What a total has gained since it was `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_sub(earlier.input_tokens),
            output_tokens: self.output_tokens.saturating_sub(earlier.output_tokens),
            cached_tokens: self.cached_tokens.saturating_sub(earlier.cached_tokens),
            cost_usd: self
                .cost_usd
                .zip(earlier.cost_usd)
                .map(|(now, then)| now - then),
        }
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
        std::iter::repeat_with(fastrand::alphanumeric)
            .take(9)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_keyword_goes_at_any_depth_and_a_property_of_its_name_stays() {
        let schema =
            |inner: Value| json!({"properties": {"strict": {"anyOf": [{"items": inner}]}}});
        let parameters = schema(json!({"type": "string", "strict": true}));
        let tool = ToolSpec {
            name: String::new(),
            description: String::new(),
            parameters,
        };
        assert_eq!(
            tool.schema_without(&["strict"]),
            schema(json!({"type": "string"}))
        );
    }
}
