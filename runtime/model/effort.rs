//! How much a model should reason before it answers.

use serde::{Deserialize, Serialize};

/// Without an effort, this model of OpenAI's does not reason at all.
const MODEL_THAT_NEEDS_AN_EFFORT: &str = "gpt-5.4-mini";

/// The user's choice. `Default` sends no effort, and so leaves it to the provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Default,
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Returns the effort to send to a model, if any. A level that the provider's API or its default
/// model is known to refuse becomes the nearest one that works.
pub(super) fn effort_to_send(
    choice: Option<Effort>,
    provider: &str,
    model: &str,
) -> Option<Effort> {
    let Some(effort) = choice else {
        let needs_effort = provider == "openai" && model.starts_with(MODEL_THAT_NEEDS_AN_EFFORT);
        return needs_effort.then_some(Effort::Medium);
    };
    Some(match (provider, effort) {
        (_, Effort::Default) => return None,
        ("anthropic", Effort::None) => Effort::Low,
        ("groq", Effort::None) if model.contains("gpt-oss") => Effort::Low,
        ("gemini", Effort::None) if !model.contains("2.5-flash") => Effort::Low,
        ("anthropic" | "groq" | "gemini", Effort::Minimal) => Effort::Low,
        ("openai", Effort::Minimal) if model.starts_with("gpt-5.4") => Effort::Low,
        ("groq" | "gemini", Effort::Xhigh | Effort::Max) => Effort::High,
        // This model either reasons or does not.
        ("mistral", _) if effort != Effort::None && model.contains("mistral-small") => Effort::High,
        _ => effort,
    })
}

#[cfg(test)]
mod tests {
    use super::Effort::{High, Low, Max, Medium, Minimal, None as Off};
    use super::{Effort, effort_to_send};

    #[test]
    fn a_choice_beats_the_default_and_is_fitted_to_the_provider() {
        for (choice, provider, model, expected) in [
            (None, "openai", "gpt-5.4-mini-2026-03-17", Some(Medium)),
            (None, "openai", "gpt-6-luna", None),
            (None, "local", "gpt-5.4-mini", None),
            (Some(Effort::Default), "openai", "gpt-5.4-mini", None),
            (Some(Low), "openai", "gpt-5.4-mini", Some(Low)),
            (Some(Off), "anthropic", "any", Some(Low)),
            (Some(Max), "anthropic", "any", Some(Max)),
            (Some(Max), "groq", "any", Some(High)),
            (Some(Off), "groq", "openai/gpt-oss-120b", Some(Low)),
            (Some(Off), "groq", "qwen/qwen3.8-27b", Some(Off)),
            (Some(Minimal), "openai", "gpt-5.4-mini", Some(Low)),
            (Some(Off), "gemini", "gemini-flash-latest", Some(Low)),
            (Some(Minimal), "gemini", "gemini-flash-latest", Some(Low)),
            (Some(Max), "gemini", "gemini-flash-latest", Some(High)),
            (Some(Off), "gemini", "gemini-2.5-flash", Some(Off)),
            (Some(Medium), "mistral", "mistral-small-latest", Some(High)),
            (Some(Off), "mistral", "mistral-small-latest", Some(Off)),
            (Some(Low), "mistral", "mistral-large-latest", Some(Low)),
        ] {
            let sent = effort_to_send(choice, provider, model);
            assert_eq!(sent, expected, "{choice:?} for {provider}/{model}");
        }
    }
}
