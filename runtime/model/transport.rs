//! Sending a request to a model, reading the response, and retrying when that can help.
//!
//! A reply is returned only when it is complete, so a retry never makes a tool run twice.

use anyhow::Result;
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;

use super::anthropic::{self, MessagesAssembler};
use super::assembler::Assembler;
use super::chat::{self, ChatAssembler};
use super::conversation::Conversation;
use super::endpoint::Endpoint;
use super::provider::Protocol;
use super::reply::{Reply, StopReason};
use super::request_error::RequestError;
use super::responses::{self, ResponsesAssembler};
use super::sse;
use crate::network::{Network, Setback, retry, retry_after, root_cause};

const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// The limit on a reply's length to fall back to when a rate limit counts that length too.
const SHORT_REPLY_TOKENS: u32 = 2048;

/// What one request led to. The `anyhow::Result` around it is for errors that are never retried,
/// such as an interrupt.
type Outcome = Result<Reply, RequestError>;

/// Gets the next reply to `conversation`, and calls `warn` with anything the user should know.
///
/// It changes `endpoint.max_tokens` if the provider's answer shows that another limit is needed.
pub fn request_reply(
    endpoint: &mut Endpoint,
    conversation: &Conversation,
    network: &Network,
    warn: &dyn Fn(&str),
) -> Result<Reply> {
    let outcome = retry(
        network,
        || attempt(endpoint, conversation, network),
        |outcome| setback_of(outcome.as_ref().err()?),
        |outcome, delay| {
            let Err(error) = outcome else { return };
            warn(&format!(
                "The model did not answer ({}). Trying again in {:.1} s.",
                error.message,
                delay.as_secs_f64()
            ));
        },
    )?;
    let reply = outcome.map_err(|error| endpoint.describe_error(&error))?;

    // The Messages API has a default limit of ours, which we raise once it proves too low. A limit
    // that is set already stays.
    if reply.stop == StopReason::CutOff && endpoint.provider.protocol == Protocol::Messages {
        endpoint
            .max_tokens
            .get_or_insert(anthropic::RAISED_MAX_TOKENS);
    }
    if endpoint.provider.name == "ollama" && is_prompt_truncated(&reply, conversation) {
        warn(&format!(
            "Ollama read only {} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH for its server.",
            reply.usage.input_tokens
        ));
    }
    Ok(reply)
}

fn setback_of(error: &RequestError) -> Option<Setback> {
    let wait = error.retry_after;
    error.is_transient.then_some(match error.status {
        Some(429) => Setback::RateLimit { wait },
        _ => Setback::Outage { wait },
    })
}

/// Ollama silently truncates a long prompt. The only sign is that it counts far fewer tokens than
/// we sent.
fn is_prompt_truncated(reply: &Reply, conversation: &Conversation) -> bool {
    let counted_tokens = reply.usage.input_tokens;
    counted_tokens > 0 && counted_tokens < conversation.estimated_tokens() * 2 / 3
}

/// Makes one attempt at a reply, and handles the errors that need no waiting.
fn attempt(
    endpoint: &mut Endpoint,
    conversation: &Conversation,
    network: &Network,
) -> Result<Outcome> {
    let mut outcome = send(endpoint, conversation, network)?;

    let needs_shorter_reply = matches!(&outcome, Err(error) if error.needs_shorter_reply);
    let can_be_shorter = endpoint
        .max_tokens
        .is_none_or(|max_tokens| max_tokens > SHORT_REPLY_TOKENS);
    if needs_shorter_reply && can_be_shorter {
        endpoint.max_tokens = Some(SHORT_REPLY_TOKENS);
        outcome = send(endpoint, conversation, network)?;
    }

    Ok(outcome.or_else(|error| error.to_recoverable_reply().ok_or(error)))
}

/// The parts of a request that depend on the wire protocol.
struct ProtocolRequest {
    path: &'static str,
    body: Value,
    assembler: Box<dyn Assembler>,
}

fn build_request(endpoint: &Endpoint, conversation: &Conversation) -> ProtocolRequest {
    match endpoint.provider.protocol {
        Protocol::Messages => ProtocolRequest {
            path: "v1/messages",
            body: anthropic::request_body(endpoint, conversation),
            assembler: Box::<MessagesAssembler>::default(),
        },
        Protocol::Responses => ProtocolRequest {
            path: "responses",
            body: responses::request_body(endpoint, conversation),
            assembler: Box::<ResponsesAssembler>::default(),
        },
        Protocol::ChatCompletions => ProtocolRequest {
            path: "chat/completions",
            body: chat::request_body(endpoint, conversation),
            assembler: Box::<ChatAssembler>::default(),
        },
    }
}

/// Sends one HTTP request, and reads its response to the end.
fn send(endpoint: &Endpoint, conversation: &Conversation, network: &Network) -> Result<Outcome> {
    let ProtocolRequest {
        path,
        body,
        mut assembler,
    } = build_request(endpoint, conversation);
    let url = format!("{}/{path}", endpoint.base_url);
    let request = endpoint
        .authenticate(network.client()?.post(url))
        .header("content-type", "application/json")
        .body(body.to_string());

    network.block_on(async {
        feed_response(request, assembler.as_mut()).await?;
        assembler.finish(&endpoint.facts)
    })
}

/// Sends `request`, and passes the response to `assembler` as it arrives.
async fn feed_response(
    request: RequestBuilder,
    assembler: &mut dyn Assembler,
) -> Result<(), RequestError> {
    let mut response = request.send().await.map_err(classify_http_error)?;
    let status = response.status();
    // We ask for a stream, but errors come as one JSON body, and so do some servers' replies.
    let content_type = header(response.headers(), "content-type").unwrap_or_default();
    let is_stream = status.is_success() && !content_type.contains("json");

    let mut decoder = sse::Decoder::default();
    let mut body = Vec::new();
    let mut received_bytes = 0;
    while let Some(chunk) = response.chunk().await.map_err(classify_http_error)? {
        received_bytes += chunk.len();
        if received_bytes > MAX_RESPONSE_BYTES {
            return Err(RequestError::permanent("the reply does not end"));
        }
        if is_stream {
            for data in decoder.push(&chunk) {
                assembler.push_event(&data)?;
            }
        } else {
            body.extend(chunk);
        }
    }

    if !is_stream {
        assembler.push_body(&parse_body(status, response.headers(), &body)?);
    }
    Ok(())
}

/// Parses a response that was not streamed. It fails if the status or the body reports an error.
fn parse_body(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Result<Value, RequestError> {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    if status.is_success() && json["error"].is_null() {
        return Ok(json);
    }

    let error_status = (!status.is_success()).then_some(status.as_u16());
    let mut error = RequestError::from_body(error_status, &String::from_utf8_lossy(body));
    error.retry_after = retry_after(headers);
    // A provider that says whether to retry knows better than we can guess.
    match header(headers, "x-should-retry") {
        Some("true") => error.is_transient = true,
        Some("false") => error.is_transient = false,
        _ => {}
    }
    Err(error)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn classify_http_error(error: reqwest::Error) -> RequestError {
    // A request that cannot even be built, for example from an invalid key, never will be.
    if error.is_builder() {
        RequestError::permanent(root_cause(&error))
    } else {
        RequestError::transient(root_cause(&error))
    }
}
