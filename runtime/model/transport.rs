//! Getting a reply from a model, with retries and changed requests where those can help.
//!
//! A reply is returned only when it is complete, so a retry never makes a tool run twice.

use anyhow::Result;
use serde_json::Value;

use super::anthropic::{self, MessagesAssembler};
use super::assembler::Assembler;
use super::chat::{self, ChatAssembler};
use super::conversation::Conversation;
use super::endpoint::Endpoint;
use super::explain::{explain, explain_long_wait};
use super::http::feed_response;
use super::provider::Protocol;
use super::rate_limit::LastingLimit;
use super::reply::{Reply, StopReason};
use super::request_error::{CONTENT_TOO_LARGE, RequestError};
use super::responses::{self, ResponsesAssembler};
use super::usage::Usage;
use super::{estimate, prompt_cache};
use crate::network::{Network, retry};

/// The limit on a reply's length to fall back to when a rate limit counts that length too.
const SHORT_REPLY_TOKENS: u32 = 2048;
/// A reply that is shorter than this cannot hold a useful edit.
const MIN_REPLY_TOKENS: u32 = 256;

/// What one request led to. The `anyhow::Result` around it is for errors that are never retried,
/// such as an interrupt.
type Outcome = Result<Reply, RequestError>;

/// What the caller is told while it waits for a reply.
pub struct Callbacks<'a> {
    /// This gets messages for the user, such as why a request is being retried.
    pub warn: &'a dyn Fn(&str),
    /// This gets the estimated usage of each reply that may be billed but did not arrive whole. If
    /// it fails, the request is not retried.
    pub count_lost_reply: &'a mut dyn FnMut(Usage) -> Result<()>,
}

/// Gets the next reply to `conversation`.
///
/// It changes `endpoint` where the provider's answers show that later requests must differ.
pub fn request_reply(
    endpoint: &mut Endpoint,
    conversation: &Conversation,
    network: &Network,
    mut callbacks: Callbacks,
) -> Result<Reply> {
    let warn = callbacks.warn;
    let outcome = retry(
        network,
        || attempt(endpoint, conversation, network, &mut callbacks),
        |outcome| outcome.as_ref().err()?.setback(),
        |outcome, delay| {
            let Err(error) = outcome else { return };
            warn(&format!(
                "The model did not answer ({}). Trying again in {:.1} s.",
                error.message,
                delay.as_secs_f64()
            ));
        },
    )?;
    let mut reply = outcome.map_err(|error| give_up(endpoint, &error, network))?;
    settle_cost(endpoint, conversation, &mut reply, warn);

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

fn give_up(endpoint: &Endpoint, error: &RequestError, network: &Network) -> anyhow::Error {
    match error.retry_after {
        Some(wait) if !wait.is_zero() && error.setback().is_some() => {
            explain_long_wait(endpoint, error, wait, !network.has_time_to_wait(wait))
        }
        _ => explain(endpoint, error),
    }
}

/// Learns from a reply's cost if that is known, and otherwise estimates it.
fn settle_cost(
    endpoint: &mut Endpoint,
    conversation: &Conversation,
    reply: &mut Reply,
    warn: &dyn Fn(&str),
) {
    if let Some(cost) = reply.usage.cost_usd {
        if cost > 0.0 && reply.usage.input_tokens > 0 {
            endpoint.observed.cost_per_token = Some(cost / reply.usage.tokens() as f64);
        }
        return;
    }

    reply.usage.estimated_cost_usd = estimate::cost_of_reply(endpoint, conversation, reply);
    if reply.usage.estimated_cost_usd.is_none() && !endpoint.observed.has_unpriced_reply {
        endpoint.observed.has_unpriced_reply = true;
        // For the other providers, a missing price is known before the first call.
        if endpoint.provider.reports_cost() {
            warn(&endpoint.unknown_price_warning());
        }
    }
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
    callbacks: &mut Callbacks,
) -> Result<Outcome> {
    let mut outcome = send(endpoint, conversation, network, callbacks)?;
    if let Err(error) = &outcome
        && let Some(change) = change_request(endpoint, error)
    {
        (callbacks.warn)(&change);
        outcome = send(endpoint, conversation, network, callbacks)?;
    }
    Ok(outcome.or_else(|error| error.to_recoverable_reply().ok_or(error)))
}

/// Changes the endpoint so that its requests avoid `error`, if that is possible. It returns a
/// sentence for the user on the change.
fn change_request(endpoint: &mut Endpoint, error: &RequestError) -> Option<String> {
    if prompt_cache::are_fields_refused(endpoint, error) {
        endpoint.observed.refuses_cache_fields = true;
        return Some(
            "The server refuses the fields for prompt caching, so they are left out.".into(),
        );
    }

    let reply_tokens = match error.lasting_limit? {
        // A tenth is left over, because the provider's count is not exact.
        LastingLimit::OutputTokens(limit) => limit - limit / 10,
        LastingLimit::RequestSize if error.status == Some(CONTENT_TOO_LARGE) => SHORT_REPLY_TOKENS,
        _ => return None,
    };
    let is_shorter = endpoint.max_tokens.is_none_or(|now| reply_tokens < now);
    if !is_shorter || reply_tokens < MIN_REPLY_TOKENS {
        return None;
    }
    endpoint.max_tokens = Some(reply_tokens);
    Some(format!(
        "To fit the account's rate limit, replies are now limited to {reply_tokens} tokens."
    ))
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

/// Sends one HTTP request, and reads its response to the end. A reply that is lost is counted.
fn send(
    endpoint: &Endpoint,
    conversation: &Conversation,
    network: &Network,
    callbacks: &mut Callbacks,
) -> Result<Outcome> {
    let ProtocolRequest {
        path,
        mut body,
        mut assembler,
    } = build_request(endpoint, conversation);
    prompt_cache::add_fields(&mut body, endpoint, conversation);
    let url = format!("{}/{path}", endpoint.base_url);
    let request = endpoint
        .authenticate(network.client()?.post(url))
        .header("content-type", "application/json")
        .body(body.to_string());

    let result = network.block_on(async {
        feed_response(request, assembler.as_mut()).await?;
        assembler.finish(&endpoint.facts)
    });
    let error = match &result {
        Ok(Ok(_)) => return result,
        Ok(Err(error)) => Some(error),
        // We ended the call ourselves, while the provider was working on it.
        Err(_) => None,
    };

    let reported = assembler.usage(&endpoint.facts);
    let output_bytes = assembler.output_bytes();
    let has_begun = output_bytes > 0 || reported.tokens() > 0;
    if has_begun || error.is_none_or(|error| error.may_be_billed) {
        let usage = estimate::usage_of_lost_reply(endpoint, conversation, reported, output_bytes);
        let permission_to_retry = (callbacks.count_lost_reply)(usage);
        if error.is_some_and(|error| error.setback().is_some()) {
            permission_to_retry?;
        }
    }
    result
}
