//! Checking a model's key and name with requests that cost nothing, for preflight and `doctor`.
//!
//! These requests use other routes than a call of the model does. A gateway may lack those routes,
//! and a key may be barred from them, so only a few answers prove that a call would fail.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use url::Url;

use super::endpoint::{ANTHROPIC_WORKSPACE_HEADER, Endpoint, MIN_ANTHROPIC_BEARER_VERSION};
use super::explain::{WRONG_KEY_PHRASES, effort_hint, explain, name_hint};
use super::http::read_json;
use super::model_list::ModelList;
use super::provider::Protocol;
use super::request_error::RequestError;
use crate::failure::{Failure, FailureKind};
use crate::network::Network;
use crate::text::json_name;

const TIMEOUT: Duration = Duration::from_secs(15);
/// Anthropic's list has pages, and this is the largest one.
const ANTHROPIC_PAGE_QUERY: &str = "limit=1000";

/// A refusal that contains one of these is about the route, and the key may still call the model.
const RESTRICTED_KEY_PHRASES: [&str; 4] = ["scope", "permission", "not allowed", " route"];

/// What the check showed.
#[derive(Debug)]
pub enum Finding {
    /// Nothing speaks against a call. The text says how much is proven.
    Passed(String),
    /// The name looks misspelt, but the server may still take it. The text suggests another.
    Unlisted(String),
    /// The check failed, but a call may work all the same.
    Doubtful(Failure),
    /// A call is certain to fail.
    Refused(Failure),
}

/// Checks the endpoint's URL, key and model. It fails only if the check itself is interrupted.
pub fn check_endpoint(endpoint: &Endpoint, network: &Network) -> Result<Finding> {
    // OpenRouter's list is public, so it proves nothing about the key.
    if endpoint.provider.name == "openrouter"
        && let Err(error) = get(endpoint, &["key"], network)?
    {
        return Ok(judge_error(endpoint, &error));
    }

    let list = match get_list(endpoint, network)? {
        Ok(body) => ModelList::new(body),
        Err(error) => return Ok(judge_error(endpoint, &error)),
    };
    if let Some(entry) = list.find(&endpoint.model) {
        return Ok(judge_entry(endpoint, entry));
    }

    // An alias may be missing from the list, so the provider is asked for the name itself.
    if let Some(path) = lookup_path(endpoint) {
        match get(endpoint, &path, network)? {
            Ok(entry) if is_model_entry(&entry) => return Ok(judge_entry(endpoint, &entry)),
            Err(error) if says_model_is_unknown(endpoint, &error) => {
                return Ok(Finding::Refused(unknown_model(endpoint, &list)));
            }
            _ => {}
        }
    }
    Ok(judge_unlisted_name(endpoint, &list))
}

fn get_list(endpoint: &Endpoint, network: &Network) -> Result<Result<Value, RequestError>> {
    let response = get(endpoint, &["models"], network)?;
    let is_unauthorised = matches!(&response, Err(error) if error.status == Some(401));
    if !is_unauthorised || endpoint.provider.protocol != Protocol::Messages {
        return Ok(response);
    }
    // A gateway's list may be in OpenAI's style, which takes the key only as a bearer token.
    let with_bearer_token = Endpoint {
        anthropic_version: Some(MIN_ANTHROPIC_BEARER_VERSION.into()),
        ..endpoint.clone()
    };
    get(&with_bearer_token, &["models"], network)
}

/// Gets the JSON at `path`, below the endpoint's URL. It is not retried, since a run can do without.
fn get(
    endpoint: &Endpoint,
    path: &[&str],
    network: &Network,
) -> Result<Result<Value, RequestError>> {
    let is_anthropic = endpoint.provider.protocol == Protocol::Messages;
    let mut url = Url::parse(&endpoint.base_url)?;
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty();
        segments.extend(is_anthropic.then_some("v1")).extend(path);
    }
    if is_anthropic && path == ["models"] {
        url.set_query(Some(ANTHROPIC_PAGE_QUERY));
    }

    let request = endpoint.authenticate(network.client()?.get(url));
    network.block_on(async {
        let response = request.timeout(TIMEOUT).send().await;
        read_json(response.map_err(RequestError::from_http)?).await
    })
}

/// Judges an error in answer to a request that names no model.
fn judge_error(endpoint: &Endpoint, error: &RequestError) -> Finding {
    let failure = Failure::from_error(&explain(endpoint, error));
    let is_restricted = error.mentions_any(&RESTRICTED_KEY_PHRASES);
    // A gateway or a server that users run may guard each route in another way, so its status is not
    // enough.
    let is_key_blamed = error.mentions_any(&WRONG_KEY_PHRASES)
        || (error.status == Some(401) && endpoint.is_at_hosted_provider());

    match error.status {
        Some(400) if error.mentions_any(&[ANTHROPIC_WORKSPACE_HEADER]) => Finding::Refused(failure),
        Some(404)
            if endpoint.anthropic_workspace.is_some() && error.mentions_any(&["workspace"]) =>
        {
            Finding::Refused(failure)
        }
        Some(401 | 403) if is_restricted => Finding::Passed(format!(
            "the key may not list models, so {} is not proven",
            endpoint.name()
        )),
        Some(400 | 401 | 403) if is_key_blamed => Finding::Refused(failure),
        None | Some(400..=403 | 500 | 502..) => Finding::Doubtful(failure),
        // A server that works may still lack the route, and answer 404 or 501.
        Some(status) => Finding::Passed(format!(
            "{} answers {status}, so neither that URL nor the key is proven",
            endpoint.base_url
        )),
    }
}

/// Judges what the provider says about the model. Anthropic still describes a model that it has
/// retired, and names the efforts that a model supports.
fn judge_entry(endpoint: &Endpoint, entry: &Value) -> Finding {
    if entry["lifecycle"] == "retired" {
        let problem = format!("{} is retired", endpoint.name());
        let error = FailureKind::External.error(problem, "Choose another model with --model.");
        return Finding::Refused(Failure::from_error(&error));
    }
    if let Some(effort) = endpoint.effort().map(json_name) {
        let support = &entry["capabilities"]["effort"];
        if support["supported"] == false || support[&effort]["supported"] == false {
            let problem = format!("{} does not take the effort {effort}", endpoint.name());
            let error = FailureKind::Usage.error(problem, effort_hint());
            return Finding::Refused(Failure::from_error(&error));
        }
    }
    Finding::Passed(format!("{} answers", endpoint.name()))
}

fn judge_unlisted_name(endpoint: &Endpoint, list: &ModelList) -> Finding {
    let provider = endpoint.provider.name;
    // llama.cpp takes any name.
    if provider != "llamacpp"
        && let Some(listed_name) = list.correction_of(&endpoint.model)
    {
        return Finding::Unlisted(format!(
            "The server does not list {}. Did you mean {provider}/{listed_name}?",
            endpoint.name()
        ));
    }
    Finding::Passed(format!(
        "{} answers, but does not list {}, so that name is not proven",
        endpoint.base_url, endpoint.model
    ))
}

/// Returns the path at which the provider describes the model, if its answer there can be trusted.
fn lookup_path(endpoint: &Endpoint) -> Option<Vec<&str>> {
    let model = endpoint.model.as_str();
    match endpoint.provider.name {
        // These may ignore the name, or pass it on to a service that they do not list.
        "llamacpp" | "local" => None,
        "ollama" if model.ends_with("cloud") => None,
        // A preset is no model.
        "openrouter" if model.contains('@') => None,
        "openrouter" => {
            // A suffix such as `:nitro` only chooses among the model's providers.
            let (author, slug) = model.split(':').next()?.split_once('/')?;
            Some(vec!["model", author, slug])
        }
        _ => Some(vec!["models", model.trim_start_matches("models/")]),
    }
}

fn is_model_entry(body: &Value) -> bool {
    body["id"].is_string() || body["data"]["id"].is_string()
}

/// Returns whether the provider itself says that it has no such model.
///
/// A gateway answers 404 too, if it lacks the route or serves names that it does not list. At any
/// other URL than the provider's, only the exact wording of a provider therefore counts.
fn says_model_is_unknown(endpoint: &Endpoint, error: &RequestError) -> bool {
    let name = endpoint.model.to_lowercase();
    let has_providers_wording = error.mentions_any(&[
        "model_not_found",
        &format!("model: {name}"),
        &format!("model not found: {name}"),
        &format!("model '{name}' not found"),
    ]);
    let is_providers_url = endpoint.provider.base_url == Some(&endpoint.base_url);
    let names_model = error.mentions_any(&[&name]) && !error.mentions_any(&["/models/", "/model/"]);
    error.status == Some(404) && (has_providers_wording || (is_providers_url && names_model))
}

fn unknown_model(endpoint: &Endpoint, list: &ModelList) -> Failure {
    let provider = endpoint.provider.name;
    let mut hint = name_hint(endpoint);
    let near_names = list.names_near(&endpoint.model);
    if !near_names.is_empty() {
        let full_names = near_names.iter().map(|name| format!("{provider}/{name}"));
        hint += &format!(" Did you mean {}?", Vec::from_iter(full_names).join(" or "));
    }
    if provider == "ollama" {
        hint += " A new model has to be fetched with `ollama pull` first.";
    }
    Failure {
        kind: FailureKind::External,
        message: format!("{provider} has no model named {}", endpoint.model),
        hint: Some(hint),
    }
}

#[cfg(test)]
mod tests;
