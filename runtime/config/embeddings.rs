//! The settings of semantic search: the `EMBEDDING_` variables, and `[embeddings]` in config.toml.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::model_endpoint::{endpoint_at, find_provider, model_endpoint, provider_url};
use super::user::UserSettings;
use super::variables::Variables;
use crate::context::{EmbeddingLimits, SemanticOptions};
use crate::failure::{Failure, FailureKind};
use crate::model::{Endpoint, Provider};
use crate::network::parse_web_url;
use crate::secret::Secret;

const DEFAULT_MAX_PASSAGES: u32 = 2000;
const DEFAULT_MAX_SECONDS: u32 = 20;
const NAME_HINT: &str = "Write PROVIDER/NAME, such as openai/text-embedding-3-small, \
    ollama/all-minilm, or local/NAME with EMBEDDING_BASE_URL.";

/// Returns the settings of semantic search, or `None` if it is off.
pub fn semantic_options(
    variables: &Variables,
    user: &UserSettings,
) -> Option<Result<SemanticOptions, Failure>> {
    let name = variables.get("EMBEDDING_MODEL")?;
    let table = &user.embeddings;
    let max_seconds = table.max_seconds.unwrap_or(DEFAULT_MAX_SECONDS);

    let options = embedding_endpoint(name, variables, user).map(|endpoint| SemanticOptions {
        endpoint,
        query_prefix: table.query_prefix.clone(),
        code_prefix: table.code_prefix.clone(),
        weight: table.weight.map(|weight| weight.0),
        limits: EmbeddingLimits {
            passages: table.max_passages.unwrap_or(DEFAULT_MAX_PASSAGES) as usize,
            time: Duration::from_secs(max_seconds.into()),
        },
    });
    Some(options.map_err(|error| Failure::from_error(&error)))
}

fn embedding_endpoint(name: &str, variables: &Variables, user: &UserSettings) -> Result<Endpoint> {
    let (provider_name, model) = name.split_once('/').unwrap_or_default();
    let Some(provider) = find_provider(provider_name).filter(|_| !model.is_empty()) else {
        let problem = format!("EMBEDDING_MODEL is {name:?}, which does not name a model");
        return Err(FailureKind::Usage.error(problem, NAME_HINT));
    };
    let problem = format!("{} has no embedding models", provider.name);
    ensure!(
        provider.may_embed(),
        FailureKind::Usage.error(problem, NAME_HINT)
    );

    let endpoint = match variables.url("EMBEDDING_BASE_URL")? {
        Some(url) => {
            let key = key_for_server(&url, provider, variables)?;
            endpoint_at(provider, model, url, key, user)
        }
        None if provider_url(provider, variables)?.is_none() => {
            return Err(FailureKind::Usage.error(
                format!("{name} needs EMBEDDING_BASE_URL"),
                "Set it to the server's address, such as http://localhost:8080/v1.",
            ));
        }
        None => model_endpoint(Some(name), None, variables, user)?,
    };

    // Many applications have a variable of this name, which must not make us upload their code.
    ensure!(
        variables.is_in_environment("EMBEDDING_MODEL") || endpoint.is_on_private_network(),
        FailureKind::Usage.error(
            format!(
                "only .env names {name}, which would send this code to {}",
                endpoint.base_url
            ),
            "If you want that, set EMBEDDING_MODEL in the environment."
        )
    );
    Ok(endpoint)
}

/// The provider's key serves only at the provider's own server, so that it is not sent to another.
fn key_for_server(url: &str, provider: &Provider, variables: &Variables) -> Result<Option<Secret>> {
    let origin = |url: &str| parse_web_url(url).map(|url| url.origin());
    let is_providers_server = provider_url(provider, variables)?
        .as_deref()
        .and_then(origin)
        == origin(url);
    let providers_key = variables.secret(&provider.key_variable())?;
    let own_key = variables.secret("EMBEDDING_API_KEY")?;
    Ok(own_key.or(providers_key.filter(|_| is_providers_server)))
}
