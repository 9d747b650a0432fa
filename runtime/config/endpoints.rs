//! Which model to call, and where GitHub is.

use std::path::Path;

use anyhow::Result;

use super::files::UserSettings;
use super::variables::Variables;
use crate::failure::FailureKind;
use crate::model::{Endpoint, Facts, PROVIDERS};
use crate::secret::Redactor;
use crate::{github, input};

pub const PUBLIC_GITHUB: &str = "https://github.com";

pub fn model(named: Option<&str>, variables: &Variables, user: &UserSettings) -> Result<Endpoint> {
    let (provider, model) = match named {
        Some(named) => named.split_once('/').unwrap_or((named, "")),
        None => (only_provider_with_a_key(variables)?, ""),
    };
    let known = PROVIDERS
        .iter()
        .map(|provider| provider.name)
        .collect::<Vec<_>>()
        .join(", ");
    let unknown = || {
        let hint = format!("Write PROVIDER/NAME, where PROVIDER is one of: {known}.");
        FailureKind::Usage.error(
            format!("{:?} does not name a model", named.unwrap_or_default()),
            hint,
        )
    };
    let provider = PROVIDERS
        .iter()
        .find(|known| known.name.eq_ignore_ascii_case(provider))
        .ok_or_else(unknown)?;
    let default = variables
        .get("MISTRAL_MODEL")
        .filter(|_| provider.name == "mistral")
        .or(provider.default_model);
    let model = Some(model)
        .filter(|model| !model.is_empty())
        .or(default)
        .ok_or_else(unknown)?;

    let full_name = format!("{}/{model}", provider.name);
    let missing = |name: String| {
        FailureKind::Usage.error(
            format!("{full_name} needs {name}"),
            format!("Set {name}, in the environment or in .env."),
        )
    };
    let key = variables.secret(&provider.key_variable())?;
    if key.is_none() && provider.default_model.is_some() {
        return Err(missing(provider.key_variable()));
    }
    let base_url = variables
        .url(&provider.url_variable())?
        .or(provider.base_url.map(String::from));
    Ok(Endpoint {
        provider,
        model: model.to_owned(),
        base_url: base_url.ok_or_else(|| missing(provider.url_variable()))?,
        key,
        max_tokens: variables
            .number("MAX_TOKENS", 1)?
            .or(user.max_tokens.map(Into::into)),
        anthropic_version: variables.get("ANTHROPIC_VERSION").map(String::from),
        facts: user
            .models
            .get(&full_name)
            .copied()
            .unwrap_or_default()
            .with_fallback(Facts::built_in(&full_name)),
    })
}

fn only_provider_with_a_key(variables: &Variables) -> Result<&'static str> {
    let hosted = || {
        PROVIDERS
            .iter()
            .filter(|provider| provider.default_model.is_some())
    };
    let with_key: Vec<_> = hosted()
        .filter(|provider| variables.get(&provider.key_variable()).is_some())
        .map(|p| p.name)
        .collect();
    match with_key[..] {
        [only] => Ok(only),
        [] => {
            let keys = hosted()
                .map(|provider| provider.key_variable())
                .collect::<Vec<_>>()
                .join(", ");
            Err(FailureKind::Usage.error(
                "no model is set up",
                format!("Set one of {keys}; or pass --model ollama/NAME, or local/NAME with LLM_BASE_URL."),
            ))
        }
        _ => Err(FailureKind::Usage.error(
            format!(
                "there are keys for {}, and no model is named",
                with_key.join(" and ")
            ),
            "Choose one with --model PROVIDER/NAME or LLM_MODEL.",
        )),
    }
}

/// Either URL follows from the other, so that a token for one server never goes to github.com.
pub fn github(
    variables: &Variables,
    folder: &Path,
    redactor: &Redactor,
) -> Result<github::GitHubAccess> {
    let (api, server) = (
        variables.url("GITHUB_API_URL")?,
        variables.url("GITHUB_SERVER_URL")?,
    );
    let from_api = |api: &String| {
        api.strip_suffix("/api/v3")
            .map_or_else(|| api.replacen("://api.", "://", 1), String::from)
    };
    let server_url = server
        .or(api.as_ref().map(from_api))
        .unwrap_or(PUBLIC_GITHUB.into());
    let api_url = api.unwrap_or_else(|| match server_url.as_str() {
        PUBLIC_GITHUB => "https://api.github.com".into(),
        server => format!("{server}/api/v3"),
    });
    let app = variables
        .get("GITHUB_APP_ID")
        .filter(|_| variables.prefers_app());
    let app = app
        .map(|id| github_app(id, variables, folder, redactor))
        .transpose()?;
    let token = if app.is_some() {
        None
    } else {
        variables.github_token()?
    };
    Ok(github::GitHubAccess {
        api_url,
        server_url,
        token,
        app,
    })
}

fn github_app(
    id: &str,
    variables: &Variables,
    folder: &Path,
    redactor: &Redactor,
) -> Result<github::App> {
    let hint = "Set GITHUB_PRIVATE_KEY_PATH to the .pem file from the App's settings.";
    let missing =
        || FailureKind::Usage.error("GITHUB_APP_ID is set, but the App's key is not", hint);
    let path = folder.join(
        variables
            .get("GITHUB_PRIVATE_KEY_PATH")
            .ok_or_else(missing)?,
    );
    let installation = variables
        .number("GITHUB_INSTALLATION_ID", 1)?
        .map(u64::from);
    let app =
        input::read_text(&path).and_then(|key| github::App::new(id, &key, installation, redactor));
    app.map_err(|problem| {
        FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
    })
}
