//! The providers, and one of them made ready to call.

use super::Price;
use crate::secret::Secret;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Messages,
    ChatCompletions,
}

#[derive(Debug)]
pub struct Provider {
    pub name: &'static str,
    pub protocol: Protocol,
    /// Starts the names of its variables: `_API_KEY` and `_BASE_URL`.
    pub prefix: &'static str,
    pub base_url: Option<&'static str>,
    /// Hosted providers have one, and need a key.
    pub default_model: Option<&'static str>,
}

const fn chat(name: &'static str, prefix: &'static str, url: &'static str, model: &'static str) -> Provider {
    Provider { name, protocol: Protocol::ChatCompletions, prefix, base_url: Some(url), default_model: Some(model) }
}

pub static PROVIDERS: [Provider; 8] = [
    Provider {
        protocol: Protocol::Messages,
        ..chat("anthropic", "ANTHROPIC", "https://api.anthropic.com", "claude-sonnet-5-5")
    },
    chat("openai", "OPENAI", "https://api.openai.com/v1", "gpt-5.4-mini"),
    chat("mistral", "MISTRAL", "https://api.mistral.ai/v1", "mistral-small-latest"),
    chat("groq", "GROQ", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    chat("gemini", "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    chat("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1", "openrouter/auto"),
    Provider { default_model: None, ..chat("ollama", "OLLAMA", "http://localhost:11434/v1", "") },
    Provider { default_model: None, base_url: None, ..chat("local", "LLM", "", "") },
];

impl Provider {
    pub fn key_variable(&self) -> String {
        format!("{}_API_KEY", self.prefix)
    }

    pub fn url_variable(&self) -> String {
        format!("{}_BASE_URL", self.prefix)
    }
}

#[derive(Debug, Clone)]
pub struct Endpoint {
    pub provider: &'static Provider,
    pub model: String,
    /// Without a final `/`.
    pub base_url: String,
    pub key: Option<Secret>,
    /// The longest reply to ask for.
    pub max_tokens: Option<u32>,
    pub anthropic_version: Option<String>,
    pub price: Option<Price>,
}
