//! The switches that make the fake model behave as one real service or account does.

use serde_json::{Value, json};

use super::answer::Answer;
use super::errors::groq_output_limit;
use crate::support::http_server::{Request, Response};

/// The API key that the fake model accepts. Tests search for it to prove that it does not leak.
pub const MODEL_API_KEY: &str = "sk-canary-model-key";

/// From this version of its API on, Anthropic takes the key as a bearer token.
const FIRST_ANTHROPIC_VERSION_WITH_BEARER: &str = "2026-10-21";

/// How the service behaves. This stays as it is when a new script is set.
#[derive(Default)]
pub struct Service {
    /// The service lists these models. If there are none, it takes any name.
    pub models: Vec<&'static str>,
    /// The service takes these names too, but does not list them.
    pub aliases: Vec<&'static str>,
    pub listing: Listing,
    /// As with Anthropic's keys that span workspaces, each request must name this one.
    pub required_workspace: Option<&'static str>,
    /// As at Gemini, a wrong key gets 400 and not 401.
    pub answers_wrong_key_with_400: bool,
    /// As some gateways do, the service refuses a request that has one of these fields.
    pub unknown_fields: Vec<&'static str>,
    /// As on Groq's free plan, a request must limit its reply to this many tokens.
    pub output_tokens_per_minute: Option<u64>,
    pub billing: Billing,
}

/// Who may list the models, and look one up.
#[derive(Default, PartialEq)]
pub enum Listing {
    #[default]
    WithKey,
    /// As at OpenRouter, anyone may. Only `/key` checks the key.
    Public,
    /// As with a restricted key of OpenAI's, the key may only call the model.
    NotWithThisKey,
    /// As at some gateways, the key must be a bearer token there, whatever the protocol.
    WithBearerToken,
    /// As at some gateways, those routes answer 401 even to a key that may call the model.
    Unauthorised,
    /// The server lacks those routes.
    Absent,
}

/// What a reply in the Chat Completions protocol says about its tokens and its cost.
#[derive(Default, Clone, Copy)]
pub enum Billing {
    #[default]
    Tokens,
    /// It has no usage at all.
    Nothing,
    /// OpenRouter uses the user's own provider key, and charges only `fee`. Both sums are in USD.
    OwnKey {
        fee: f64,
        upstream_cost: Option<f64>,
    },
}

impl Service {
    /// Returns the response that refuses the request's key or workspace, if either is wrong.
    pub fn refuse_credentials(&self, request: &Request) -> Option<Response> {
        let is_listing = request.method == "GET" && !request.path.ends_with("/key");
        if is_listing && self.listing == Listing::Public {
            return None;
        }

        let key = api_key(
            request,
            is_listing && self.listing == Listing::WithBearerToken,
        );
        if key != MODEL_API_KEY && self.answers_wrong_key_with_400 {
            let message = "API key not valid. Please pass a valid API key.";
            let error = json!({"code": 400, "status": "INVALID_ARGUMENT", "message": message});
            return Some(Response::json(400, &json!([{"error": error}])));
        }
        if key != MODEL_API_KEY {
            // The message repeats the key, so that tests can check that the product hides it.
            let message = format!("Incorrect API key provided: {key}");
            return Some(error_response(401, "authentication_error", &message));
        }

        // A blank header is refused too, even with a key that needs none.
        let workspace = request.headers.get("anthropic-workspace-id");
        let message = "anthropic-workspace-id is required with an identity-linked API key";
        (workspace.map(String::as_str) != self.required_workspace)
            .then(|| error_response(400, "invalid_request_error", message))
    }

    /// Answers a request for the list of models, for one model, or for OpenRouter's `/key`.
    pub fn answer_lookup(&self, path: &str) -> Response {
        if self.listing == Listing::Absent {
            return error_response(404, "not_found_error", &format!("Cannot GET {path}"));
        }
        if self.listing == Listing::Unauthorised {
            return error_response(401, "authentication_error", "Unauthorized");
        }
        if self.listing == Listing::NotWithThisKey {
            let message = "You have insufficient permissions. Missing scopes: api.model.read.";
            return error_response(401, "invalid_request_error", message);
        }

        let lookup = path.split_once("/models/").or(path.split_once("/model/"));
        if let Some((_, name)) = lookup {
            let entry = || Response::json(200, &json!({"id": name}));
            return self.refuse_model(name).unwrap_or_else(entry);
        }
        if path.ends_with("/key") {
            return Response::json(200, &json!({"data": {"limit": null}}));
        }
        let entries: Value = self.models.iter().map(|id| json!({"id": id})).collect();
        Response::json(200, &json!({"data": entries}))
    }

    /// Returns the answer that refuses a call of the model, if a switch says so.
    pub fn refuse_call(&self, body: &Value) -> Option<Answer> {
        if let Some(response) = self.refuse_model(body["model"].as_str()?) {
            return Some(Answer::Raw(response));
        }
        let mut unknown_fields = self.unknown_fields.iter();
        if let Some(field) = unknown_fields.find(|field| body.get(field).is_some()) {
            let message = format!("Unknown parameter: '{field}'.");
            return Some(Answer::Raw(error_response(
                400,
                "invalid_request_error",
                &message,
            )));
        }
        let limit = self.output_tokens_per_minute?;
        let max_tokens = body["max_tokens"].as_u64().unwrap_or(u64::MAX);
        (max_tokens > limit).then(|| groq_output_limit(limit))
    }

    fn refuse_model(&self, name: &str) -> Option<Response> {
        let is_known = self.models.contains(&name) || self.aliases.contains(&name);
        (!is_known && !self.models.is_empty())
            .then(|| error_response(404, "not_found_error", &format!("model: {name}")))
    }
}

/// Reads the API key from the header in which the real service would look for it.
fn api_key(request: &Request, needs_bearer_token: bool) -> &str {
    let version = request.header("anthropic-version");
    let is_anthropic = request.path == "/v1/messages" || !version.is_empty();
    if is_anthropic && version < FIRST_ANTHROPIC_VERSION_WITH_BEARER && !needs_bearer_token {
        return request.header("x-api-key");
    }
    request
        .header("authorization")
        .trim_start_matches("Bearer ")
}

pub fn error_response(status: u16, error_type: &str, message: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": error_type, "message": message}});
    Response::json(status, &body)
}
