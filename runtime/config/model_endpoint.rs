//! Turns the name of a model into the endpoint to call.

use std::num::NonZeroU32;

use anyhow::Result;

use super::user::UserSettings;
use super::variables::Variables;
use crate::failure::FailureKind;
use crate::model::{Effort, Endpoint, Facts, Observed, PROVIDERS, Provider};
use crate::secret::Secret;

/// Returns the endpoint for `name`, which is `PROVIDER/NAME`, or `PROVIDER` for its default model.
/// Without a name, it uses the default model of the only hosted provider whose key is set.
pub fn model_endpoint(
    name: Option<&str>,
    reasoning_effort: Option<Effort>,
    variables: &Variables,
    user: &UserSettings,
) -> Result<Endpoint> {
    let name = match name {
        Some(name) => name,
        None => only_provider_with_key(variables)?,
    };
    let (provider_name, given_model) = name.split_once('/').unwrap_or((name, ""));
    let provider = find_provider(provider_name).ok_or_else(|| unknown_model(name))?;

    let model = if given_model.is_empty() {
        default_model_override(provider.name, variables)
            .or(provider.default_model)
            .ok_or_else(|| unknown_model(name))?
    } else {
        given_model
    };
    let full_name = format!("{}/{model}", provider.name);

    let key = variables.secret(&provider.key_variable())?;
    if provider.is_hosted() && key.is_none() {
        return Err(missing_variable(&full_name, &provider.key_variable()));
    }

    let Some(base_url) = provider_url(provider, variables)? else {
        return Err(missing_variable(&full_name, &provider.url_variable()));
    };

    let max_tokens = variables.number("MAX_TOKENS", 1)?;
    let workspace = variables.get("ANTHROPIC_WORKSPACE_ID");
    Ok(Endpoint {
        max_tokens: max_tokens.or(user.max_tokens.map(NonZeroU32::get)),
        reasoning_effort,
        anthropic_version: variables.get("ANTHROPIC_VERSION").map(String::from),
        anthropic_workspace: workspace
            .filter(|_| provider.name == "anthropic")
            .map(String::from),
        ..endpoint_at(provider, model, base_url, key, user)
    })
}

pub fn find_provider(name: &str) -> Option<&'static Provider> {
    let mut providers = PROVIDERS.iter();
    providers.find(|provider| provider.name.eq_ignore_ascii_case(name))
}

pub fn provider_url(provider: &Provider, variables: &Variables) -> Result<Option<String>> {
    let url_override = variables.url(&provider.url_variable())?;
    Ok(url_override.or(provider.base_url.map(String::from)))
}

/// Returns an endpoint that has the model's prices, and no settings for its replies.
pub fn endpoint_at(
    provider: &'static Provider,
    model: &str,
    base_url: String,
    key: Option<Secret>,
    user: &UserSettings,
) -> Endpoint {
    let full_name = format!("{}/{model}", provider.name);
    let user_facts = user.models.get(&full_name).copied().unwrap_or_default();
    Endpoint {
        provider,
        model: model.to_owned(),
        base_url,
        key,
        max_tokens: None,
        reasoning_effort: None,
        anthropic_version: None,
        anthropic_workspace: None,
        facts: user_facts.with_fallback(Facts::built_in(&full_name)),
        observed: Observed::default(),
    }
}

fn default_model_override<'a>(provider_name: &str, variables: &'a Variables) -> Option<&'a str> {
    match provider_name {
        "mistral" => variables.get("MISTRAL_MODEL"),
        _ => None,
    }
}

fn only_provider_with_key(variables: &Variables) -> Result<&'static str> {
    let hosted_providers = PROVIDERS.iter().filter(|provider| provider.is_hosted());

    let mut key_variables = Vec::new();
    let mut providers_with_key = Vec::new();
    for provider in hosted_providers {
        let key_variable = provider.key_variable();
        if variables.get(&key_variable).is_some() {
            providers_with_key.push(provider.name);
        }
        key_variables.push(key_variable);
    }

    match providers_with_key[..] {
        [only] => Ok(only),
        [] => Err(FailureKind::Usage.error(
            "no model is set up",
            format!(
                "Set one of {}; or pass --model ollama/NAME, or local/NAME with LLM_BASE_URL.",
                key_variables.join(", ")
            ),
        )),
        _ => Err(FailureKind::Usage.error(
            format!(
                "there are keys for {}, and no model is named",
                providers_with_key.join(" and ")
            ),
            "Choose one with --model PROVIDER/NAME or LLM_MODEL.",
        )),
    }
}

fn unknown_model(name: &str) -> anyhow::Error {
    let providers: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name).collect();
    FailureKind::Usage.error(
        format!("{name:?} does not name a model"),
        format!(
            "Write PROVIDER/NAME, where PROVIDER is one of: {}.",
            providers.join(", ")
        ),
    )
}

fn missing_variable(full_name: &str, variable: &str) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("{full_name} needs {variable}"),
        format!("Set {variable}, in the environment or in .env."),
    )
}
