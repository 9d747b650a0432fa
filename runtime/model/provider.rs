//! The providers, and one of them made ready to call.

use std::time::Duration;

use anyhow::Result;

use super::fault::Fault;
use super::{Facts, anthropic};
use crate::network::{Network, root_cause};
use crate::secret::Secret;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Messages,
    Responses,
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

const fn hosted(
    name: &'static str,
    prefix: &'static str,
    url: &'static str,
    model: &'static str,
) -> Provider {
    Provider {
        name,
        protocol: Protocol::ChatCompletions,
        prefix,
        base_url: Some(url),
        default_model: Some(model),
    }
}

pub static PROVIDERS: [Provider; 9] = [
    Provider {
        protocol: Protocol::Messages,
        ..hosted(
            "anthropic",
            "ANTHROPIC",
            "https://api.anthropic.com",
            "claude-sonnet-5-5",
        )
    },
    // Its current models refuse tools over chat completions.
    Provider {
        protocol: Protocol::Responses,
        ..hosted(
            "openai",
            "OPENAI",
            "https://api.openai.com/v1",
            "gpt-5.4-mini",
        )
    },
    hosted(
        "mistral",
        "MISTRAL",
        "https://api.mistral.ai/v1",
        "mistral-small-latest",
    ),
    hosted(
        "groq",
        "GROQ",
        "https://api.groq.com/openai/v1",
        "openai/gpt-oss-120b",
    ),
    hosted(
        "gemini",
        "GEMINI",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-flash-latest",
    ),
    hosted(
        "openrouter",
        "OPENROUTER",
        "https://openrouter.ai/api/v1",
        "openrouter/auto",
    ),
    Provider {
        default_model: None,
        ..hosted("ollama", "OLLAMA", "http://localhost:11434/v1", "")
    },
    Provider {
        default_model: None,
        ..hosted("llamacpp", "LLAMACPP", "http://localhost:8080/v1", "")
    },
    Provider {
        default_model: None,
        base_url: None,
        ..hosted("local", "LLM", "", "")
    },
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
    pub facts: Facts,
}

impl Endpoint {
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider.name, self.model)
    }

    pub(super) fn authorised(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        match (self.provider.protocol, &self.key) {
            (Protocol::Messages, _) => anthropic::authorised(request, self),
            (_, Some(key)) => request.bearer_auth(key.expose()),
            (_, None) => request,
        }
    }

    /// Asks for the list of models, which costs nothing and proves the key.
    pub fn check(&self, network: &Network) -> Result<String> {
        let path = if self.provider.protocol == Protocol::Messages {
            "v1/models"
        } else {
            "models"
        };
        let (request, name) = (
            self.authorised(network.client()?.get(format!("{}/{path}", self.base_url))),
            self.name(),
        );
        match network
            .wait(async { request.timeout(Duration::from_secs(20)).send().await })?
            .map(|answer| answer.status().as_u16())
        {
            Ok(200) => Ok(format!("{name} answers")),
            Ok(status @ (401..=403 | 500 | 502..)) => {
                Err(Fault::from_body(Some(status), "refused").into_error(self))
            }
            Ok(status) => Ok(format!(
                "{}/{path} answers {status}, so neither that URL nor the key is proven",
                self.base_url
            )),
            Err(error) => Err(Fault::transient(root_cause(&error)).into_error(self)),
        }
    }
}
