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

/// Returns the effort to send to a model, if any. A level that the provider's API lacks becomes the
/// nearest one that it has.
pub(super) fn effort_to_send(
    choice: Option<Effort>,
    provider: &str,
    model: &str,
) -> Option<Effort> {
    let Some(effort) = choice else {
        let needs_effort = provider == "openai" && model.starts_with(MODEL_THAT_NEEDS_AN_EFFORT);
        return needs_effort.then_some(Effort::Medium);
    };
    match (provider, effort) {
        (_, Effort::Default) => None,
        ("anthropic", Effort::None) | ("anthropic" | "groq", Effort::Minimal) => Some(Effort::Low),
        ("groq", Effort::Xhigh | Effort::Max) => Some(Effort::High),
        _ => Some(effort),
    }
}

#[cfg(test)]
mod tests {
    use super::Effort::{High, Low, Max, Medium};
    use super::{Effort, effort_to_send};

    #[test]
    fn a_choice_beats_the_default_and_is_fitted_to_the_provider() {
        for (choice, provider, model, expected) in [
            (None, "openai", "gpt-5.4-mini-2026-03-17", Some(Medium)),
            (None, "openai", "gpt-6-luna", None),
            (None, "local", "gpt-5.4-mini", None),
            (Some(Effort::Default), "openai", "gpt-5.4-mini", None),
            (Some(Low), "openai", "gpt-5.4-mini", Some(Low)),
            (Some(Effort::None), "anthropic", "any", Some(Low)),
            (Some(Max), "anthropic", "any", Some(Max)),
            (Some(Max), "groq", "any", Some(High)),
        ] {
            let sent = effort_to_send(choice, provider, model);
            assert_eq!(sent, expected, "{choice:?} for {provider}/{model}");
        }
    }
}
