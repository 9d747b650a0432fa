//! The table of the model providers that Patchproof knows.

/// The wire protocol that a provider speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// This is Anthropic's Messages API, which `anthropic.rs` implements.
    Messages,
    /// This is OpenAI's Responses API, which `responses.rs` implements.
    Responses,
    /// This is the Chat Completions API, which `chat.rs` implements.
    ChatCompletions,
}

/// A hosted service or a local server that runs models.
#[derive(Debug)]
pub struct Provider {
    /// This is the `PROVIDER` in a model's `PROVIDER/NAME`.
    pub name: &'static str,
    pub protocol: Protocol,
    /// The names of the provider's environment variables start with this.
    pub variable_prefix: &'static str,
    /// This is the default URL. Without one, the user has to set it.
    pub base_url: Option<&'static str>,
    /// Only hosted providers have a default model, and only they require an API key.
    pub default_model: Option<&'static str>,
}

impl Provider {
    /// Returns whether this is a paid service, as opposed to a server that the user runs.
    pub fn is_hosted(&self) -> bool {
        self.default_model.is_some()
    }

    /// Returns whether the provider may have embedding models.
    pub fn may_embed(&self) -> bool {
        self.protocol != Protocol::Messages
    }

    /// Returns whether each reply says what it cost, so that no price list is needed.
    pub fn reports_cost(&self) -> bool {
        self.name == "openrouter"
    }

    /// Returns the name of the environment variable that holds the API key.
    pub fn key_variable(&self) -> String {
        format!("{}_API_KEY", self.variable_prefix)
    }

    /// Returns the name of the environment variable that overrides the base URL.
    pub fn url_variable(&self) -> String {
        format!("{}_BASE_URL", self.variable_prefix)
    }
}

/// Every provider that a model's name can start with.
pub static PROVIDERS: [Provider; 9] = [
    Provider {
        name: "anthropic",
        protocol: Protocol::Messages,
        variable_prefix: "ANTHROPIC",
        base_url: Some("https://api.anthropic.com"),
        default_model: Some("claude-sonnet-5-5"),
    },
    Provider {
        name: "openai",
        // OpenAI's current models refuse tools over Chat Completions.
        protocol: Protocol::Responses,
        variable_prefix: "OPENAI",
        base_url: Some("https://api.openai.com/v1"),
        default_model: Some("gpt-5.4-mini"),
    },
    Provider {
        name: "mistral",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "MISTRAL",
        base_url: Some("https://api.mistral.ai/v1"),
        default_model: Some("mistral-small-latest"),
    },
    Provider {
        name: "groq",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "GROQ",
        base_url: Some("https://api.groq.com/openai/v1"),
        default_model: Some("openai/gpt-oss-120b"),
    },
    Provider {
        name: "gemini",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "GEMINI",
        base_url: Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        default_model: Some("gemini-flash-latest"),
    },
    Provider {
        name: "openrouter",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "OPENROUTER",
        base_url: Some("https://openrouter.ai/api/v1"),
        default_model: Some("openrouter/auto"),
    },
    Provider {
        name: "ollama",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "OLLAMA",
        base_url: Some("http://localhost:11434/v1"),
        default_model: None,
    },
    Provider {
        name: "llamacpp",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "LLAMACPP",
        base_url: Some("http://localhost:8080/v1"),
        default_model: None,
    },
    Provider {
        name: "local",
        protocol: Protocol::ChatCompletions,
        variable_prefix: "LLM",
        base_url: None,
        default_model: None,
    },
];
