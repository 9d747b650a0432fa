//! Sends a request, reads its stream, and tries again when that can help. A reply is returned only
//! whole, so no tool runs twice.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::fault::Fault;
use super::provider::Protocol;
use super::{Conversation, Endpoint, Reply, Stop, anthropic, chat, responses, sse};
use crate::network::{Network, backoff, retry_after, root_cause};

const RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const LARGEST_REPLY: usize = 64 << 20;
/// What to ask for where the reply counts towards an allowance that the request has passed.
const SHORT_REPLY_TOKENS: u32 = 2048;

/// Builds one reply from a protocol's events.
pub trait Assembler {
    fn event(&mut self, data: &str) -> Result<(), Fault>;
    /// Takes the answer of a server that did not stream.
    fn whole(&mut self, body: &Value);
    fn finish(&mut self, endpoint: &Endpoint) -> Result<Reply, Fault>;
}

/// Adjusts the length of reply that `endpoint` asks for to what the provider answers.
pub fn request(
    endpoint: &mut Endpoint,
    conversation: &Conversation,
    network: &Network,
    warn: &dyn Fn(&str),
) -> Result<Reply> {
    let mut attempt = 0;
    loop {
        let fault = match exchange(endpoint, conversation, network)? {
            Ok(reply) => {
                if reply.stop == Stop::CutOff && endpoint.provider.protocol == Protocol::Messages {
                    endpoint
                        .max_tokens
                        .get_or_insert(anthropic::RAISED_MAX_TOKENS);
                }
                // Ollama cuts a long prompt and says nothing.
                let seen = reply.usage.input_tokens;
                if endpoint.provider.name == "ollama"
                    && seen > 0
                    && seen < conversation.estimated_tokens() * 2 / 3
                {
                    warn(&format!(
                        "Ollama read only {seen} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH for its server."
                    ));
                }
                return Ok(reply);
            }
            Err(fault) => fault,
        };
        if fault.wants_shorter_reply
            && endpoint
                .max_tokens
                .is_none_or(|limit| limit > SHORT_REPLY_TOKENS)
        {
            endpoint.max_tokens = Some(SHORT_REPLY_TOKENS);
            continue;
        } else if let Some(reply) = fault.as_reply() {
            return Ok(reply);
        }
        let wait = fault.wait.unwrap_or_else(|| backoff(attempt));
        if !fault.transient || attempt == RETRIES || wait > LONGEST_WAIT {
            return Err(fault.into_error(endpoint));
        }
        warn(&format!(
            "The model did not answer ({}). Trying again in {:.1} s.",
            fault.message,
            wait.as_secs_f64()
        ));
        network.sleep(wait)?;
        attempt += 1;
    }
}

fn exchange(
    endpoint: &Endpoint,
    conversation: &Conversation,
    network: &Network,
) -> Result<Result<Reply, Fault>> {
    let (path, body, mut assembler): (_, _, Box<dyn Assembler>) = match endpoint.provider.protocol {
        Protocol::Messages => (
            "v1/messages",
            anthropic::request(endpoint, conversation),
            Box::<anthropic::Stream>::default(),
        ),
        Protocol::Responses => (
            "responses",
            responses::request(endpoint, conversation),
            Box::<responses::Stream>::default(),
        ),
        Protocol::ChatCompletions => (
            "chat/completions",
            chat::request(endpoint, conversation),
            Box::<chat::Stream>::default(),
        ),
    };
    let request = endpoint.authorised(
        network
            .client()?
            .post(format!("{}/{path}", endpoint.base_url)),
    );
    let request = request
        .header("content-type", "application/json")
        .body(body.to_string());
    Ok(network
        .wait(receive(request, &mut *assembler))?
        .and_then(|()| assembler.finish(endpoint)))
}

async fn receive(
    request: reqwest::RequestBuilder,
    assembler: &mut dyn Assembler,
) -> Result<(), Fault> {
    let broken = |error: reqwest::Error| match error.is_builder() {
        true => Fault::lasting(root_cause(&error)),
        false => Fault::transient(root_cause(&error)),
    };
    let mut response = request.send().await.map_err(broken)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let streamed =
        status.is_success() && !header("content-type").is_some_and(|kind| kind.contains("json"));

    let (mut decoder, mut body, mut size) = (sse::Decoder::default(), Vec::new(), 0);
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        size += chunk.len();
        if size > LARGEST_REPLY {
            return Err(Fault::lasting("the reply does not end"));
        } else if streamed {
            decoder
                .push(&chunk)
                .iter()
                .try_for_each(|data| assembler.event(data))?;
        } else {
            body.extend(chunk);
        }
    }
    if streamed {
        return Ok(());
    }
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    if status.is_success() && json["error"].is_null() {
        assembler.whole(&json);
        return Ok(());
    }
    let mut fault = Fault::from_body(
        (!status.is_success()).then_some(status.as_u16()),
        &String::from_utf8_lossy(&body),
    );
    fault.wait = retry_after(&headers);
    fault.transient = header("x-should-retry")
        .and_then(|advice| advice.parse().ok())
        .unwrap_or(fault.transient);
    Err(fault)
}

/// An event's JSON, unless it is damaged or tells of an error.
pub fn parse_event(data: &str) -> Result<Value, Fault> {
    let event: Value =
        serde_json::from_str(data).map_err(|_| Fault::transient("the stream is garbled"))?;
    if event["error"].is_null() && event["x_groq"]["error"].is_null() {
        Ok(event)
    } else {
        Err(Fault::from_body(None, data))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::PROVIDERS;

    fn assemble(mut assembler: impl Assembler, events: &[String]) -> Result<Reply, Fault> {
        let (model, base_url) = (String::new(), String::new());
        let provider = &PROVIDERS[0];
        let endpoint = Endpoint {
            provider,
            model,
            base_url,
            key: None,
            max_tokens: None,
            anthropic_version: None,
            facts: Default::default(),
        };
        events.iter().try_for_each(|event| assembler.event(event))?;
        assembler.finish(&endpoint)
    }

    /// Replaces one value, anywhere inside `value`, with one of another type.
    fn distort(value: &mut Value, random: &mut fastrand::Rng) {
        let children: Vec<&mut Value> = match value {
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Array(items) => items.iter_mut().collect(),
            _ => Vec::new(),
        };
        match random.choice(children).filter(|_| random.u8(..4) > 0) {
            Some(child) => distort(child, random),
            None => {
                *value = [
                    json!(null),
                    json!(u64::MAX),
                    json!("x"),
                    json!([1]),
                    json!({}),
                ][random.usize(..5)]
                .clone()
            }
        }
    }

    fn check<A: Assembler + Default>(events: &[Value]) {
        let text = |events: &[Value]| events.iter().map(Value::to_string).collect::<Vec<_>>();
        assert_eq!(
            assemble(A::default(), &text(events)).unwrap().calls[0].arguments,
            r#"{"path":"a"}"#
        );
        for length in 0..events.len() {
            assert!(
                assemble(A::default(), &text(&events[..length])).is_err(),
                "cut after {length} events"
            );
        }
        for seed in 0..3000 {
            let (mut random, mut events) = (fastrand::Rng::with_seed(seed), events.to_vec());
            let victim = random.usize(..events.len());
            distort(&mut events[victim], &mut random);
            if let Ok(reply) = assemble(A::default(), &text(&events)) {
                assert!(
                    reply.calls.iter().all(|call| !call.id.is_empty()),
                    "seed {seed}"
                );
            }
        }
    }

    #[test]
    fn a_messages_stream_is_whole_or_an_error() {
        let delta = |json| json!({"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": json}});
        check::<anthropic::Stream>(&[
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 1, "cache_read_input_tokens": 2}}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "t", "name": "read_file"}}),
            delta(r#"{"pa"#),
            delta(r#"th":"a"}"#),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}}),
            json!({"type": "message_stop"}),
        ]);
    }

    #[test]
    fn a_responses_stream_is_whole_or_an_error() {
        let done = |item| json!({"type": "response.output_item.done", "item": item});
        check::<responses::Stream>(&[
            done(json!({"type": "reasoning", "encrypted_content": "x"})),
            done(
                json!({"type": "function_call", "call_id": "t", "name": "read_file", "arguments": r#"{"path":"a"}"#}),
            ),
            json!({"type": "response.completed", "response": {"status": "completed", "usage": {"input_tokens": 1}}}),
        ]);
    }

    #[test]
    fn a_chat_stream_is_whole_or_an_error() {
        let delta = |call| json!({"choices": [{"delta": {"tool_calls": [call]}}]});
        check::<chat::Stream>(&[
            delta(
                json!({"index": 0, "id": "t", "function": {"name": "read_file", "arguments": r#"{"pa"#}}),
            ),
            delta(json!({"index": 0, "function": {"arguments": r#"th":"a"}"#}})),
            json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}], "usage": {"prompt_tokens": 1}}),
        ]);
    }
}
